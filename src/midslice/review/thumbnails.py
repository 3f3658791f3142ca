"""Planes as small upright pictures, and where an axial slice cuts the sagittal one."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from midslice.imaging.plane import Plane, Vector
from midslice.scans.axial import SlicePair

TILE_PIXELS = 320
SAGITTAL_PIXELS = 640
WINDOW_PERCENTILES = (0.5, 99.7)
# Fat near the coil sets the white point, and would leave the discs nearly black.
GAMMA = 0.8
# Planes closer to parallel than this sine meet in no line worth drawing.
MIN_CROSSING = 0.2

BACK: Vector = (0.0, 1.0, 0.0)
FOOT: Vector = (0.0, 0.0, -1.0)


def upright(plane: Plane) -> Plane:
    """A sagittal plane turned head up and back to the right. No pixel changes place."""
    if abs(np.dot(plane.column_direction, BACK)) > abs(np.dot(plane.row_direction, BACK)):
        plane = _transposed(plane)
    if np.dot(plane.row_direction, BACK) < 0:
        plane = _mirrored(plane)
    if np.dot(plane.column_direction, FOOT) < 0:
        plane = _transposed(_mirrored(_transposed(plane)))
    return plane


def size_mm(plane: Plane) -> tuple[float, float]:
    """Width, then height."""
    rows, columns = plane.pixels.shape
    return columns * plane.spacing[1], rows * plane.spacing[0]


def picture(plane: Plane, longest: int) -> Image.Image:
    """Eight bits, with square pixels."""
    low, high = np.percentile(plane.pixels[::3, ::3], WINDOW_PERCENTILES).tolist()
    shade = np.clip((plane.pixels - low) / ((high - low) or 1), 0, 1)
    grey = (255 * shade**GAMMA).astype(np.uint8)
    width, height = (max(1, round(longest * mm / max(size_mm(plane)))) for mm in size_mm(plane))
    return Image.fromarray(grey).resize((width, height), Image.Resampling.BICUBIC)


def sheet_columns(slices: int) -> int:
    return math.ceil(math.sqrt(slices))


def sheet(planes: Sequence[Plane | None]) -> Image.Image:
    """All slices on one grid, row by row, so that a study is one file. None leaves a black tile."""
    columns = sheet_columns(len(planes))
    grid = Image.new("L", (columns * TILE_PIXELS, math.ceil(len(planes) / columns) * TILE_PIXELS))
    for index, plane in enumerate(planes):
        if plane is not None:
            tile = picture(plane, TILE_PIXELS)
            row, column = divmod(index, columns)
            left = column * TILE_PIXELS + (TILE_PIXELS - tile.width) // 2
            top = row * TILE_PIXELS + (TILE_PIXELS - tile.height) // 2
            grid.paste(tile, (left, top))
    return grid


def cut_line(sagittal: Plane, pair: SlicePair, length_mm: float) -> list[float] | None:
    """x1, y1, x2, y2 from front to back, in mm from the picture's top left corner."""
    axes = np.array([sagittal.row_direction, sagittal.column_direction])
    offset = np.subtract(pair.centre, sagittal.origin)
    normal = axes @ pair.normal
    crossing = float(np.linalg.norm(normal))
    if crossing < MIN_CROSSING:
        return None
    # The slice's centre, dropped onto the picture, leaves the slice if that is tilted sideways.
    dropped = axes @ offset
    middle = dropped + normal * (offset @ pair.normal - dropped @ normal) / crossing**2
    middle += np.array(sagittal.spacing[::-1]) / 2
    half = np.array([-normal[1], normal[0]]) / crossing * length_mm / 2
    front, back = sorted([(middle - half).tolist(), (middle + half).tolist()])
    return [round(mm, 1) for mm in front + back]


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
    reach = (plane.pixels.shape[1] - 1) * plane.spacing[1]
    left, back, head = plane.origin
    origin = (left + reach * x, back + reach * y, head + reach * z)
    return replace(plane, pixels=plane.pixels[:, ::-1], origin=origin, row_direction=(-x, -y, -z))
