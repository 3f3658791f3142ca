"""A slice with its place in the patient."""

from dataclasses import dataclass

from midslice.arrays import Array

Vector = tuple[float, float, float]

# The public data set's usual pixel, for pictures that carry no geometry.
PICTURE_PIXEL_MM = 0.6875


@dataclass(frozen=True)
class Plane:
    """Pixels in DICOM patient coordinates (mm; x to the left, y to the back, z to the head)."""

    pixels: Array
    """float32, rows by columns, brighter for more signal."""
    spacing: tuple[float, float] = (PICTURE_PIXEL_MM, PICTURE_PIXEL_MM)
    """Between rows, then between columns."""
    origin: Vector = (0.0, 0.0, 0.0)
    """The centre of the first pixel."""
    row_direction: Vector = (1.0, 0.0, 0.0)
    """The direction of increasing column."""
    column_direction: Vector = (0.0, 1.0, 0.0)
    """The direction of increasing row."""
