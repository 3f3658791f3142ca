"""Decodes one compressed frame, by what its bytes are: files misstate their transfer syntax."""

import io
import math
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from midslice.arrays import Array
from midslice.errors import InputError
from midslice.scans.readers.dicom.bit_planes import without_noise

_JPEG, _JPEG_2000, _JP2_BOXES = b"\xff\xd8\xff", b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  "
STARTS_OF_FRAMES = (_JPEG, _JPEG_2000, _JP2_BOXES)

_JPEG_END = b"\xff\xd9"
_LOSSLESS_FRAME, _JPEG_LS_FRAME = 0xC3, 0xF7
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2, _LOSSLESS_FRAME, _JPEG_LS_FRAME)
_MOST_HALVINGS = 2
_MOST_SECONDS = 60
_UNDECODABLE = "the compressed pixel data cannot be decoded"


def decode(
    data: bytes, shape: tuple[int, int], kind: np.dtype[Any], most: float | None
) -> tuple[Array, int]:
    """The image sampled at every so many pixels from the first, at `most`; and at how many.

    Only with None are its values sure to be exact.
    """
    try:
        if data.startswith(_JPEG):
            pixels, step = _jpeg(data, shape), 1
        elif data.startswith((_JPEG_2000, _JP2_BOXES)):
            pixels, step = _jpeg_2000(data[data.index(_JPEG_2000) :], shape, most)
        else:
            out = bytearray(shape[0] * shape[1] * kind.itemsize)
            decoded = imagecodecs.dicomrle_decode(data, kind, out=out)
            pixels, step = np.frombuffer(decoded, kind).reshape(shape), 1
    except (
        RuntimeError,
        ValueError,
        IndexError,
        struct.error,
        subprocess.SubprocessError,
    ) as error:
        raise InputError(_UNDECODABLE) from error
    return pixels.astype(kind, copy=False), step


def _jpeg(data: bytes, shape: tuple[int, int]) -> Array:
    at = 2
    while (marker := data[at + 1]) not in _JPEG_FRAMES:
        at += 1 if marker == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4], "big")
    _check_size(struct.unpack_from(">HHB", data, at + 5), shape)
    # libjpeg would fill in a missing end with grey.
    if _JPEG_END not in data[at:]:
        raise InputError(_UNDECODABLE)
    if marker == _JPEG_LS_FRAME:
        return np.asarray(imagecodecs.jpegls_decode(data)).reshape(shape)
    try:
        return np.asarray(imagecodecs.jpeg8_decode(data)).reshape(shape)
    except imagecodecs.Jpeg8Error:
        return _odd_jpeg(data, shape, 16 if data[at + 4] > 8 else 8, marker == _LOSSLESS_FRAME)


def _odd_jpeg(data: bytes, shape: tuple[int, int], bits: int, lossless: bool) -> Array:
    program = Path(__file__).with_name("odd_jpeg.py")
    command = [sys.executable, "-P", str(program), *map(str, (*shape, bits, int(lossless)))]
    done = subprocess.run(
        command, input=data, capture_output=True, timeout=_MOST_SECONDS, check=True
    )
    pixels = np.frombuffer(done.stdout, f"u{bits // 8}").reshape(shape)
    # GDCM's own 16-bit lossy images come back raised by half of their range.
    raised = not lossless and bits == 16 and pixels.min() > 2**14
    return np.maximum(pixels, 2**15) - 2**15 if raised else pixels


def _jpeg_2000(data: bytes, shape: tuple[int, int], most: float | None) -> tuple[Array, int]:
    width, height, left, top, components, depth = struct.unpack_from(">4L16xHB", data, 8)
    _check_size((height - top, width - left, components), shape)
    halvings = min(int(math.log2(max(most or 1, 1))), _MOST_HALVINGS)
    signed, bits = depth >> 7, (depth & 0x7F) + 1
    whole = not (left or top or shape[0] % 2**halvings or shape[1] % 2**halvings)
    if halvings and whole and 8 < bits <= 16:
        from PIL import Image

        try:
            with Image.open(io.BytesIO(data), formats=["JPEG2000"]) as picture:
                picture.reduce = halvings  # type: ignore[method-assign, assignment]
                picture.load()
                # Pillow stretches the values to 16 unsigned bits.
                pixels = (np.asarray(picture, np.int32) >> (16 - bits)) - (signed << (bits - 1))
                return pixels, 2**halvings
        except OSError:  # it was stored with fewer resolutions, or the whole decoding will fail too
            pass
    stream = data if most is None else without_noise(data)
    return np.asarray(imagecodecs.jpeg2k_decode(stream)).reshape(shape), 1


def _check_size(stated: tuple[int, ...], shape: tuple[int, int]) -> None:
    """Rows, columns and components, before a decoder allocates whatever the frame asks for."""
    if stated != (*shape, 1):
        raise InputError("the compressed pixel data is not of the size that the header gives")
