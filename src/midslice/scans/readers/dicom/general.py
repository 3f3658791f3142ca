"""Reads, through pydicom, the files that the fast parser leaves."""

import zlib
from typing import BinaryIO

import pydicom
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_dataset
from pydicom.multival import MultiValue
from pydicom.pixels import pixel_array
from pydicom.uid import (
    DeflatedExplicitVRLittleEndian,
    ExplicitVRBigEndian,
    ExplicitVRLittleEndian,
)

from midslice.arrays import Array
from midslice.errors import InputError
from midslice.scans.readers.dicom.elements import Elements, Parsed
from midslice.scans.readers.dicom.fast import UNDEFINED_LENGTH
from midslice.scans.readers.dicom.tags import WANTED, Form

MAX_INFLATED_BYTES = 256 * 2**20

_PIXEL_TAG = b"\xe0\x7f\x10\x00"
_BINARY_VRS = {"US", "SS", "UL", "SL", "FL", "FD"}


def parse(file: BinaryIO) -> Parsed:
    if _is_deflated(file):
        return Parsed(_elements(pydicom.dcmread(file, stop_before_pixels=True)), 0)
    dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    at, start = file.tell(), file.read(12)
    if not start.startswith(_PIXEL_TAG):
        return Parsed(_elements(dataset), at)
    # The file's word on its transfer syntax may be wrong, so look at the element itself.
    size = 12 if start[4:8] in (b"OB\0\0", b"OW\0\0", b"UN\0\0") else 8
    length = int.from_bytes(start[size - 4 : size], "little")
    return Parsed(_elements(dataset), at, at + size, length == UNDEFINED_LENGTH)


def pixels(file: BinaryIO, frame: int) -> Array:
    """Of a deflated, big-endian or floating-point file, none of which has compressed frames."""
    file.seek(0)
    dataset = pydicom.dcmread(file, force=True)
    little = dataset.original_encoding[1]
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian if little else ExplicitVRBigEndian
    return pixel_array(dataset, index=frame)


def _is_deflated(file: BinaryIO) -> bool:
    """pydicom inflates a whole file whatever its size, so that is measured here first."""
    file.seek(128)
    deflated = False
    if file.read(4) == b"DICM":
        meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        deflated = meta.get("TransferSyntaxUID") == DeflatedExplicitVRLittleEndian
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while deflated and (chunk := file.read(2**14)):
        size += len(inflater.decompress(chunk))
        if size > MAX_INFLATED_BYTES:
            raise InputError(f"past the limit of {MAX_INFLATED_BYTES >> 20} MB for a deflated file")
    file.seek(0)
    return deflated


def _elements(dataset: pydicom.Dataset) -> Elements:
    found = Elements()
    for tag in WANTED.keys() & set(map(int, dataset.keys())):
        keyword, form = WANTED[tag]
        if form is Form.SEQUENCE:
            found.sequences[keyword] = list(map(_elements, dataset[tag].value))
        elif text := _text(dataset, tag, form):
            found.values[keyword] = text
    return found


def _text(dataset: pydicom.Dataset, tag: int, form: Form) -> str:
    element = dataset.get_item(tag, keep_deferred=True)
    raw = element.value if isinstance(element, RawDataElement) else None
    # pydicom's conversion refuses some miswritten numbers that can be understood.
    if raw and element.VR not in _BINARY_VRS:
        if form is Form.TEXT and raw.isascii() and b"\x1b" not in raw:
            return str(raw.decode().strip(" \0"))
        if form is Form.SHORT and len(raw) == 2 and element.VR in (None, "UN", "OW", "OB"):
            return str(int.from_bytes(raw, "little"))
    try:
        value = dataset[tag].value
    except Exception:  # one miswritten value must not cost the file
        return ""
    if form is Form.SHORT and isinstance(value, int):
        return str(value % 2**16)
    if isinstance(value, MultiValue | list):
        return "\\".join(map(str, value)).strip(" \0")
    return "" if value is None else str(value).strip(" \0")
