"""One frame's pixels, as the scanner meant them."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from midslice.arrays import Array
from midslice.errors import InputError
from midslice.imaging.plane import Geometry, Plane
from midslice.scans.readers.dicom.codecs import STARTS_OF_FRAMES, decode
from midslice.scans.readers.dicom.elements import (
    Elements,
    Parsed,
    image_size,
    pixel_spacing,
    stored_geometry,
)
from midslice.scans.readers.dicom.file import open_dicom, parse

CUT_SHORT = "the pixel data is missing or cut short"

_ITEM = b"\xfe\xff\x00\xe0"
_AIR_SHARE = 0.08
_MAX_FRAGMENTS = 100_000


def read_plane(path: Path, frame: int, coarsest_mm: float | None) -> Plane:
    with open_dicom(path) as file:
        parsed, size = parse(file)
        frames, rows, columns = image_size(parsed.elements)
        if not 0 <= frame < frames:
            raise InputError(f"has {frames} frames, so no frame {frame + 1}")
        elements = parsed.elements.of_frame(frame)
        if (elements.integer("SamplesPerPixel") or 1) != 1:
            raise InputError("not a grey image")
        geometry = stored_geometry(elements, (rows, columns))
        geometry = geometry or Geometry(pixel_spacing(elements) or Geometry.spacing)
        most = None
        if coarsest_mm is not None and not _must_be_exact(elements):
            most = coarsest_mm / max(geometry.spacing)
        stored, step = _stored(file, parsed, size, frame, most)
        spacing = geometry.spacing[0] * step, geometry.spacing[1] * step
        return replace(geometry, spacing=spacing).with_pixels(_signal(stored, elements))


def frame_bytes(elements: Elements) -> int:
    _, rows, columns = image_size(elements)
    return rows * columns * (elements.integer("BitsAllocated") or 8) // 8


def fragments(file: BinaryIO, parsed: Parsed, size: int) -> list[tuple[int, int]]:
    """Where each piece of compressed pixel data starts, and its length."""
    found: list[tuple[int, int]] = []
    at = parsed.data_at or size
    while at + 8 <= size and len(found) < _MAX_FRAGMENTS:
        file.seek(at)
        tag, length = struct.unpack("<4sL", file.read(8))
        if tag != _ITEM:
            break
        found.append((at + 8, length))
        at += 8 + length
    # The first piece is a table of offsets.
    if at > size or len(found) <= image_size(parsed.elements)[0]:
        raise InputError(CUT_SHORT)
    return found[1:]


def _must_be_exact(elements: Elements) -> bool:
    """Padding would be smeared into the image, and a sign in a lower bit could flip."""
    spare_bits = elements.integer("BitsStored") != elements.integer("BitsAllocated")
    signed = elements.integer("PixelRepresentation")
    return bool(elements.integer("PixelPaddingValue") or (signed and spare_bits))


def _stored(
    file: BinaryIO, parsed: Parsed, size: int, frame: int, most: float | None
) -> tuple[Array, int]:
    """The stored values at every so many pixels, at `most`; and at how many."""
    elements = parsed.elements
    frames, rows, columns = image_size(elements)
    bits = elements.integer("BitsAllocated")
    if parsed.data_at is None or bits not in (8, 16, 32):
        from midslice.scans.readers.dicom import general

        return general.pixels(file, frame), 1
    kind = np.dtype(f"<{'i' if elements.integer('PixelRepresentation') else 'u'}{bits // 8}")
    if parsed.encapsulated:
        data = _compressed_frame(file, fragments(file, parsed, size), frame, frames)
        pixels, step = decode(data, (rows, columns), kind, most)
    else:
        file.seek(parsed.data_at + frame * frame_bytes(elements))
        data = file.read(frame_bytes(elements))
        if len(data) < frame_bytes(elements):
            raise InputError(CUT_SHORT)
        pixels, step = np.frombuffer(data, kind).reshape(rows, columns), 1
    used = elements.integer("BitsStored") or bits
    if not 0 < used < bits:
        return pixels, step
    if parsed.encapsulated and kind.kind == "u":  # lossy compression may overshoot
        return np.minimum(pixels, 2**used - 1), step
    # The bits above those stored may hold anything, and a sign must be carried through them.
    return pixels << (bits - used) >> (bits - used), step


def _compressed_frame(
    file: BinaryIO, pieces: list[tuple[int, int]], frame: int, frames: int
) -> bytes:
    def read(at: int, length: int) -> bytes:
        file.seek(at)
        return file.read(length)

    if len(pieces) == frames:
        pieces = [pieces[frame]]
    elif frames > 1:
        starts = [i for i, (at, _) in enumerate(pieces) if read(at, 8).startswith(STARTS_OF_FRAMES)]
        pieces = pieces[starts[frame] : [*starts, len(pieces)][frame + 1]]
    return b"".join(read(*piece) for piece in pieces)


def _signal(stored: Array, elements: Elements) -> Array:
    """Rescaled, brighter for more signal, and with any padding as dark as the air."""
    pixels = stored.astype(np.float32)
    padding = _padding(stored, elements)
    inverted = elements.text("PhotometricInterpretation").upper() == "MONOCHROME1"
    if padding is not None and padding.any() and not padding.all():
        sign = -1 if inverted else 1
        pixels[padding] = sign * _air(sign * pixels[~padding])
    slope, intercept = elements.number("RescaleSlope") or 1, elements.number("RescaleIntercept")
    if slope != 1 or intercept:
        pixels = pixels * np.float32(slope) + np.float32(intercept or 0)
    return pixels.max() - pixels if inverted else pixels


def _air(values: Array) -> float:
    """Noise lifts air above the darkest pixel, so a darker fill would shift the image's window."""
    darkest, bright = np.percentile(values, [0, 99])
    air = values[values <= darkest + _AIR_SHARE * (bright - darkest)]
    return float(np.percentile(air, 50, method="lower"))


def _padding(stored: Array, elements: Elements) -> Array | None:
    value, limit = map(elements.integer, ("PixelPaddingValue", "PixelPaddingRangeLimit"))
    # GE pads with zero, which is black already.
    if value is None or not (value or limit):
        return None
    bounds = np.array([value, value if limit is None else limit]).astype(stored.dtype)
    return np.asarray((stored >= bounds.min()) & (stored <= bounds.max()))
