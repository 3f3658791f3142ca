"""A sagittal slice as the network sees it: upright, front to the left, in pixels of one size."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from midslice.arrays import Array
from midslice.errors import InputError
from midslice.imaging.plane import Plane, cross

PIXEL_MM = 1.25
# The longest whole-spine image is about this long.
MAX_SIDE_MM = 1500
# The cosine of the largest angle between a slice and the sagittal plane.
SAGITTAL_COSINE = 0.6


@dataclass(frozen=True)
class View:
    """Positions in a view are (backwards, downwards), in mm from the centre of its first pixel."""

    pixels: Array
    origin: Array
    axes: Array
    """Two rows: backwards and downwards, in patient coordinates."""

    def to_patient(self, positions: Array) -> Array:
        return self.origin + positions @ self.axes

    def from_patient(self, points: Array) -> Array:
        return (points - self.origin) @ self.axes.T

    @property
    def left(self) -> Array:
        """The slice's normal, towards the patient's left."""
        return np.array(cross(self.axes[1], self.axes[0]))

    def around(self, points: Array, margin_mm: Array) -> "View":
        """The part that holds the points and a margin, (backwards, downwards), on each side."""
        positions = self.from_patient(points)
        last = np.array(self.pixels.shape[::-1]) - 1
        low = np.clip((positions.min(0) - margin_mm) / PIXEL_MM, 0, last).round().astype(int)
        high = np.clip((positions.max(0) + margin_mm) / PIXEL_MM, 0, last).round().astype(int)
        pixels = self.pixels[low[1] : high[1] + 1, low[0] : high[0] + 1]
        return replace(self, pixels=pixels, origin=self.to_patient(low * PIXEL_MM))

    def holds(self, point: Array) -> bool:
        """Whether the point lies in the view, and not in an empty margin or corner of it."""
        column, row = (self.from_patient(point) / PIXEL_MM).round().astype(int)
        rows, columns = self.pixels.shape
        if not (0 <= row < rows and 0 <= column < columns):
            return False
        return bool(self.pixels[row, max(column - 8, 0) : column + 9].any())


def upright(plane: Plane, pixel_mm: float = PIXEL_MM) -> View:
    """The whole slice, whatever its pixels' shape and its rotation or mirroring in its plane."""
    stored = np.array([plane.row_direction, plane.column_direction], float)
    spacing = np.array(plane.spacing[::-1], float)
    size = np.array(plane.pixels.shape[::-1])
    extent = size * spacing
    if not (extent.min() >= pixel_mm and extent.max() <= MAX_SIDE_MM):
        raise InputError(
            f"its field of view, {extent[0]:.0f} by {extent[1]:.0f} mm, is too small or too large "
            "for a spine"
        )
    axes = _upright_axes(stored)

    # Averaging comes first, since Pillow's rotation only interpolates.
    counts = (extent / pixel_mm + 1e-6).astype(int)
    trim = np.maximum(extent - counts * pixel_mm, 0) / 2 / spacing
    signal = np.ascontiguousarray(plane.pixels - plane.pixels.min(), np.float32)
    picture = Image.fromarray(signal).resize(
        tuple(counts.tolist()), Image.Resampling.BILINEAR, box=(*trim, *(size - trim))
    )
    turn = stored @ axes.T
    turned = (counts @ np.abs(turn)).round().astype(int)
    picture = picture.transform(
        tuple(turned.tolist()),
        Image.Transform.AFFINE,
        tuple(np.column_stack([turn, (counts - turn @ turned) / 2]).ravel()),
        Image.Resampling.BILINEAR,
    )
    centre = np.array(plane.origin) + (size - 1) / 2 * spacing @ stored
    return View(np.asarray(picture), centre - (turned - 1) / 2 * pixel_mm @ axes, axes)


def _upright_axes(stored: Array) -> Array:
    left = np.array(cross(*stored))
    if not abs(left[0]) >= SAGITTAL_COSINE:
        raise InputError("not a sagittal image")
    left *= np.sign(left[0]) / np.linalg.norm(left)
    down = left[2] * left - (0, 0, 1)
    down /= np.linalg.norm(down)
    return np.array([cross(left, down), down])
