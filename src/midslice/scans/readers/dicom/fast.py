"""Parses a well-formed little-endian header, many times as fast as pydicom and without it.

At anything unusual it gives up, and pydicom decides.
"""

import struct
from functools import lru_cache
from typing import BinaryIO

from midslice.scans.readers.dicom.elements import Elements, Parsed
from midslice.scans.readers.dicom.tags import (
    FLOAT_PIXEL_DATA,
    PIXEL_DATA,
    TRANSFER_SYNTAX,
    WANTED,
    Form,
)

FIRST_READ_BYTES = 2**14
MAX_HEADER_BYTES = 2**26
MAX_DEPTH = 16
UNDEFINED_LENGTH = 0xFFFFFFFF
ITEM, ITEM_END, SEQUENCE_END = 0xFFFEE000, 0xFFFEE00D, 0xFFFEE0DD

_META_AT = 132
_IMPLICIT = b"1.2.840.10008.1.2"
_EXPLICIT = (b"1.2.840.10008.1.2.1", b"1.2.840.10008.1.2.5")
_JPEG_FAMILY = b"1.2.840.10008.1.2.4."
_LONG_VRS = frozenset(b"OB OD OF OL OV OW SQ SV UC UN UR UT UV".split())
_SHORT_VRS = frozenset(b"AE AS AT CS DA DS DT FD FL IS LO LT PN SH SL SS ST TM UI UL US".split())
_VRS_OF = {
    Form.TEXT: frozenset((b"", b"CS", b"DA", b"DS", b"IS", b"LO", b"LT", b"PN", b"SH", b"UI")),
    Form.SHORT: frozenset((b"", b"US", b"SS")),
    Form.DOUBLE: frozenset((b"", b"FD")),
    Form.SEQUENCE: frozenset((b"", b"SQ")),
}
_WANTED = {tag: (keyword, form, _VRS_OF[form]) for tag, (keyword, form) in WANTED.items()}
_ENCODINGS = {"ISO_IR 100": "latin-1", "ISO_IR 192": "utf-8"}
_TEXT, _SHORT, _SEQUENCE = Form.TEXT, Form.SHORT, Form.SEQUENCE

_with_vr = struct.Struct("<HH2sH").unpack_from
_without_vr = struct.Struct("<HHL").unpack_from
_long = struct.Struct("<L").unpack_from


class _UnusualError(ValueError):
    pass


def parse(file: BinaryIO, size: int) -> Parsed | None:
    """None where pydicom must decide."""
    data = file.read(FIRST_READ_BYTES)
    while True:
        try:
            return _parse(data)
        except struct.error:  # the header goes on past what has been read
            if len(data) >= min(size, MAX_HEADER_BYTES) or not (more := file.read(7 * len(data))):
                return None
            data += more
        except ValueError:
            return None


# Each frame of a multi-frame file is loaded by itself, and their header is long.
@lru_cache(2)
def _parse(data: bytes) -> Parsed:
    if data[128:_META_AT] != b"DICM":
        raise _UnusualError
    at, syntax = _META_AT, b""
    while True:
        group, element, vr, length = _with_vr(data, at)
        if group != 2:
            break
        if vr in _LONG_VRS:
            length, at = _long(data, at + 8)[0], at + 4
        elif vr not in _SHORT_VRS:
            raise _UnusualError
        at += 8 + length
        if group << 16 | element == TRANSFER_SYNTAX:
            syntax = data[at - length : at].rstrip(b"\0 ")
    explicit = syntax in _EXPLICIT or syntax.startswith(_JPEG_FAMILY)
    if not (explicit or syntax == _IMPLICIT) or explicit != (vr in _SHORT_VRS or vr in _LONG_VRS):
        raise _UnusualError
    elements, at = _elements(data, at, explicit, None, 0)
    data_at = at + (12 if explicit else 8)
    group, element, vr, _ = _with_vr(data, at)
    if group << 16 | element != PIXEL_DATA or (explicit and vr not in _LONG_VRS):
        raise _UnusualError
    return Parsed(elements, at, data_at, _long(data, data_at - 4)[0] == UNDEFINED_LENGTH)


def _elements(
    data: bytes, at: int, explicit: bool, end: int | None, depth: int
) -> tuple[Elements, int]:
    """Up to `end`, an item's delimiter or the pixel data; and where that is."""
    found = Elements()
    values, wanted, vr = found.values, _WANTED, b""
    while end is None or at < end:
        start = at
        at += 8
        if explicit:
            group, element, vr, length = _with_vr(data, start)
            if vr not in _SHORT_VRS:
                if vr in _LONG_VRS:
                    length, at = _long(data, at)[0], at + 4
                elif group != 0xFFFE:
                    raise _UnusualError
        else:
            group, element, length = _without_vr(data, start)
        tag = group << 16 | element
        if tag >= FLOAT_PIXEL_DATA:
            if not depth:
                return found, start
            if tag == ITEM_END:
                return found, at
        if tag not in wanted:
            if length == UNDEFINED_LENGTH:
                _, at = _items(data, at, explicit and vr != b"UN", None, depth)
            else:
                at += length
            continue
        keyword, form, allowed = wanted[tag]
        if vr not in allowed:
            raise _UnusualError
        if form is _SEQUENCE:
            stop = None if length == UNDEFINED_LENGTH else at + length
            found.sequences[keyword], at = _items(data, at, explicit, stop, depth)
            continue
        raw = data[at : at + length]
        at += length
        if form is _TEXT:
            if raw := raw.strip(b" \0"):
                plain = raw.isascii() and 27 not in raw
                values[keyword] = raw.decode() if plain else _decoded(raw, found)
        elif length == 2 and form is _SHORT:
            values[keyword] = str(int.from_bytes(raw, "little"))
        elif length == 8 and form is not _SHORT:
            values[keyword] = str(struct.unpack("<d", raw)[0])
        elif length:
            raise _UnusualError
    if at != end:
        raise _UnusualError
    return found, at


def _items(
    data: bytes, at: int, explicit: bool, end: int | None, depth: int
) -> tuple[list[Elements], int]:
    if depth >= MAX_DEPTH:
        raise _UnusualError
    items: list[Elements] = []
    while end is None or at < end:
        group, element, length = _without_vr(data, at)
        at += 8
        if group << 16 | element == SEQUENCE_END and end is None:
            return items, at
        if group << 16 | element != ITEM:
            raise _UnusualError
        stop = None if length == UNDEFINED_LENGTH else at + length
        item, at = _elements(data, at, explicit, stop, depth + 1)
        items.append(item)
    if at != end:
        raise _UnusualError
    return items, at


def _decoded(raw: bytes, found: Elements) -> str:
    encoding = _ENCODINGS.get(found.text("SpecificCharacterSet"))
    if not encoding or 27 in raw:  # an escape changes the character set
        raise _UnusualError
    return raw.decode(encoding).rstrip("=")  # a name may end in an empty group
