"""Where a slice lies in the patient, and a slice with its pixels."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from midslice.arrays import Array

Vector = tuple[float, float, float]

# The public data set's usual pixel, for pictures that carry no geometry.
PICTURE_PIXEL_MM = 0.6875


def as_vector(values: Iterable[float]) -> Vector:
    x, y, z = map(float, values)
    return x, y, z


def cross(one: Iterable[float], other: Iterable[float]) -> Vector:
    """For two vectors, np.cross takes ten times as long."""
    (a, b, c), (x, y, z) = one, other
    return b * z - c * y, c * x - a * z, a * y - b * x


@dataclass(frozen=True)
class Geometry:
    """A grid in DICOM patient coordinates (mm; x to the left, y to the back, z to the head)."""

    spacing: tuple[float, float] = (PICTURE_PIXEL_MM, PICTURE_PIXEL_MM)
    """Between rows, then between columns."""
    origin: Vector = (0.0, 0.0, 0.0)
    """The centre of the first pixel."""
    row_direction: Vector = (1.0, 0.0, 0.0)
    """The direction of increasing column."""
    column_direction: Vector = (0.0, 1.0, 0.0)
    """The direction of increasing row."""
    shape: tuple[int, int] = field(default=(0, 0), kw_only=True)
    """Rows, then columns."""

    @cached_property
    def normal(self) -> Vector:
        """It points to the head in an axial slice that midslice has read."""
        return cross(self.row_direction, self.column_direction)

    @cached_property
    def centre(self) -> Vector:
        return self.position((self.shape[0] - 1) / 2, (self.shape[1] - 1) / 2)

    @property
    def size_mm(self) -> tuple[float, float]:
        """The field of view: height, then width."""
        return self.shape[0] * self.spacing[0], self.shape[1] * self.spacing[1]

    @property
    def placement(self) -> tuple[tuple[float, float], Vector, Vector, Vector]:
        """The first arguments of another Geometry in the same place."""
        return self.spacing, self.origin, self.row_direction, self.column_direction

    def position(self, row: float, column: float) -> Vector:
        """The patient coordinates of a pixel's centre."""
        height, width = row * self.spacing[0], column * self.spacing[1]
        (x, y, z), r, c = self.origin, self.row_direction, self.column_direction
        return (
            x + width * r[0] + height * c[0],
            y + width * r[1] + height * c[1],
            z + width * r[2] + height * c[2],
        )

    def with_pixels(self, pixels: Array) -> "Plane":
        pixels = np.ascontiguousarray(pixels, np.float32)
        return Plane(pixels, *self.placement)


@dataclass(frozen=True)
class _Pixels:
    """A base class of its own, so that the pixels are a Plane's first argument."""

    pixels: Array
    """float32, rows by columns, brighter for more signal."""


@dataclass(frozen=True)
class Plane(Geometry, _Pixels):
    """Pixels with their place in the patient."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", self.pixels.shape[:2])
