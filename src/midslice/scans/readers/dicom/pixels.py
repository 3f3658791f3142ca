"""One slice's pixels, from DICOM or from a picture file."""

import faulthandler
import io
import os
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pydicom
from pydicom.pixels import get_decoder, pixel_array
from pydicom.uid import (
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
    JPEG2000TransferSyntaxes,
    JPEGLSTransferSyntaxes,
    JPEGTransferSyntaxes,
    RLELossless,
)

from midslice.arrays import Array
from midslice.errors import InputError
from midslice.imaging.plane import Geometry, Plane
from midslice.scans.readers.dicom.elements import (
    frame_elements,
    image_size,
    open_dicom,
    pixel_spacing,
    placed,
)
from midslice.scans.study import Image

# GDCM, pydicom's first choice, aborts the process on some damaged files.
_PLUGINS = {
    RLELossless: "pydicom",
    **dict.fromkeys(JPEGLSTransferSyntaxes, "pyjpegls"),
    **dict.fromkeys(JPEG2000TransferSyntaxes, "pillow"),
}


def read_plane(path: Path, frame: int, coarsest_mm: float | None) -> Plane:
    with open_dicom(path) as file:
        dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        frames, rows, columns = image_size(dataset)
        if not 0 <= frame < frames:
            raise InputError(f"has {frames} frames, so no frame {frame + 1}")
        pixels = _decode(file, dataset, frame).astype(np.float32)
        if pixels.shape != (rows, columns):
            raise InputError("not a grey image")
        elements = frame_elements(dataset, frame)
        pixels *= elements.number("RescaleSlope") or 1
        pixels += elements.number("RescaleIntercept") or 0
        if elements.text("PhotometricInterpretation") == "MONOCHROME1":
            pixels = pixels.max() - pixels
        stored = placed(Image(path=path, shape=(rows, columns)), elements)
        return (stored or Geometry(pixel_spacing(elements) or Geometry.spacing)).with_pixels(pixels)


def _decode(file: BinaryIO, header: pydicom.Dataset, frame: int) -> Array:
    syntax = header.file_meta.get("TransferSyntaxUID")
    file.seek(0)
    if syntax is None:
        dataset = pydicom.dcmread(file, force=True)
        implicit = dataset.original_encoding[0]
        syntax = ImplicitVRLittleEndian if implicit else ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntax
        return pixel_array(dataset, index=frame)
    if not get_decoder(syntax).is_available:
        raise InputError(f"no decoder is installed for {syntax.name}")
    if syntax in JPEGTransferSyntaxes:
        return _decode_in_child(file, frame)
    # Given a file, pydicom reads only the frame that is asked for.
    return pixel_array(file, index=frame, decoding_plugin=_PLUGINS.get(syntax, ""))


def _decode_in_child(file: BinaryIO, frame: int) -> Array:
    """Lossless JPEG needs GDCM, so a damaged file must cost only a child process."""
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as incoming, os.fdopen(writer, "wb") as outgoing:
        if (child := os.fork()) == 0:
            try:
                faulthandler.disable()
                encoded = io.BytesIO()
                np.save(encoded, pixel_array(file, index=frame), allow_pickle=False)
                outgoing.write(encoded.getvalue())
                outgoing.flush()
                os._exit(0)
            finally:
                os._exit(1)
        outgoing.close()
        received = incoming.read()
    if os.waitpid(child, 0)[1]:
        raise InputError("the JPEG pixel data cannot be decoded")
    return np.asarray(np.load(io.BytesIO(received)))
