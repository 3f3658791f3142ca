"""Planes as upright grey tiles, stacked on JPEG sheets so that a study is a few files."""

import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from midslice.imaging.plane import Plane, Vector

WINDOW_PERCENTILES = (0.5, 99.7)
WINDOW_SAMPLES_PER_SIDE = 48
# Fat near the coil sets the white point, and would leave the discs nearly black.
GAMMA = [round(255 * (grey / 255) ** 0.8) for grey in range(256)]
# A tablet decodes a sheet of this height quickly, and holds it as one texture.
MOST_SHEET_ROWS = 8192
JPEG_QUALITIES = (85, 75, 60, 45, 30, 20, 10)

LEFT: Vector = (1.0, 0.0, 0.0)
BACK: Vector = (0.0, 1.0, 0.0)
FOOT: Vector = (0.0, 0.0, -1.0)


def upright(plane: Plane, right: Vector, down: Vector) -> Plane:
    """Turned so that its rows run nearest to `right`. No pixel changes place in the patient."""
    if abs(np.dot(plane.column_direction, right)) > abs(np.dot(plane.row_direction, right)):
        plane = _transposed(plane)
    if np.dot(plane.row_direction, right) < 0:
        plane = _mirrored(plane)
    if np.dot(plane.column_direction, down) < 0:
        plane = _transposed(_mirrored(_transposed(plane)))
    return plane


def sheet_places(planes: Sequence[Plane]) -> list[tuple[int, int]]:
    """Each plane's sheet, and its top row there."""
    places, sheet, top = [], 0, 0
    for plane in planes:
        if top and top + plane.shape[0] > MOST_SHEET_ROWS:
            sheet, top = sheet + 1, 0
        places.append((sheet, top))
        top += plane.shape[0]
    return places


def draw_sheet(planes: Sequence[Plane]) -> Image.Image:
    """The planes that `windowed` gave, one below the other, pixel for pixel."""
    heights, widths = zip(*(plane.shape for plane in planes), strict=True)
    sheet, top = np.zeros((sum(heights), max(widths)), np.uint8), 0
    for plane, rows, columns in zip(planes, heights, widths, strict=True):
        sheet[top : top + rows, :columns] = plane.pixels
        top += rows
    return Image.fromarray(sheet).point(GAMMA)


def encode(sheet: Image.Image, most_bytes: float, best_quality: int) -> tuple[bytes, int]:
    """A JPEG file and its quality: the best, up to `best_quality`, that is small enough."""
    for quality in JPEG_QUALITIES[JPEG_QUALITIES.index(best_quality) :]:
        file = io.BytesIO()
        sheet.save(file, "JPEG", quality=quality)
        if file.tell() <= most_bytes:
            break
    return file.getvalue(), quality


def windowed(plane: Plane) -> Plane:
    """In 256 shades of grey, between its own black and white points."""
    pixels = plane.pixels
    step = max(1, min(pixels.shape) // WINDOW_SAMPLES_PER_SIDE)
    sample = np.sort(pixels[::step, ::step], axis=None)
    low, high = (float(sample[round((sample.size - 1) * p / 100)]) for p in WINDOW_PERCENTILES)
    shade = pixels - low
    shade *= 255 / ((high - low) or 1)
    return replace(plane, pixels=shade.clip(0, 255, out=shade).astype(np.uint8))


def _transposed(plane: Plane) -> Plane:
    return Plane(
        plane.pixels.T,
        plane.spacing[::-1],
        plane.origin,
        plane.column_direction,
        plane.row_direction,
    )


def _mirrored(plane: Plane) -> Plane:
    x, y, z = plane.row_direction
    origin = plane.position(0, plane.shape[1] - 1)
    return Plane(plane.pixels[:, ::-1], plane.spacing, origin, (-x, -y, -z), plane.column_direction)
