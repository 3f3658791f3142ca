"""How slices lie to one another. Plain Python, which is faster than numpy on three numbers."""

import math
from dataclasses import replace
from typing import NamedTuple, TypeVar

from midslice.imaging.plane import Geometry, Plane, Vector
from midslice.scans.study import Image

# A slab along a steep L5/S1 disc leans past 45 degrees, so the nearest axis is not the test.
MAX_AXIAL_TILT_DEGREES = 55.0
MAX_SAGITTAL_TILT_DEGREES = 35.0
USUAL_THICKNESS_MM = 4.0

Placed = TypeVar("Placed", bound=Geometry)


class Reorientation(NamedTuple):
    """What brings stored pixels to the standard orientation, in this order."""

    transpose: bool = False
    flip_columns: bool = False
    flip_rows: bool = False


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def moved(point: Vector, direction: Vector, distance: float) -> Vector:
    x, y, z = direction
    return (point[0] + distance * x, point[1] + distance * y, point[2] + distance * z)


def scaled(vector: Vector, factor: float) -> Vector:
    return moved((0.0, 0.0, 0.0), vector, factor)


def thickness(image: Image) -> float:
    return image.thickness_mm or USUAL_THICKNESS_MM


def height_above(image: Geometry, reference: Geometry) -> float:
    """How far the image's centre lies on the head's side of the reference's plane."""
    (x, y, z), (a, b, c), normal = image.centre, reference.origin, reference.normal
    return (x - a) * normal[0] + (y - b) * normal[1] + (z - c) * normal[2]


def sideways(a: Geometry, b: Geometry) -> float:
    """The distance between the centres, within the plane."""
    return math.sqrt(max(math.dist(a.centre, b.centre) ** 2 - height_above(a, b) ** 2, 0))


def tilt_between(a: Geometry, b: Geometry) -> float:
    """In degrees."""
    return math.degrees(math.acos(min(abs(dot(a.normal, b.normal)), 1)))


def is_axial(image: Geometry) -> bool:
    x, _, z = image.normal
    return abs(z) > max(abs(x), math.cos(math.radians(MAX_AXIAL_TILT_DEGREES)))


def is_sagittal(image: Geometry) -> bool:
    return abs(image.normal[0]) > math.cos(math.radians(MAX_SAGITTAL_TILT_DEGREES))


def standardise(image: Placed) -> tuple[Placed, Reorientation]:
    """An axial image as seen from the feet, with the back at the bottom. Others are unchanged."""
    if not is_axial(image):
        return image, Reorientation()
    transpose = abs(image.column_direction[0]) > abs(image.row_direction[0])
    if transpose:
        image = replace(
            image,
            row_direction=image.column_direction,
            column_direction=image.row_direction,
            spacing=image.spacing[::-1],
            shape=image.shape[::-1],
        )
    flip_columns = image.row_direction[0] < 0
    if flip_columns:
        origin = image.position(0, image.shape[1] - 1)
        image = replace(image, origin=origin, row_direction=scaled(image.row_direction, -1))
    flip_rows = image.normal[2] < 0
    if flip_rows:
        origin = image.position(image.shape[0] - 1, 0)
        image = replace(image, origin=origin, column_direction=scaled(image.column_direction, -1))
    return image, Reorientation(transpose, flip_columns, flip_rows)


def standard_plane(plane: Plane) -> Plane:
    """`standardise`, with the pixels turned to match."""
    grid, reorientation = standardise(Geometry(*plane.placement, shape=plane.shape))
    pixels = plane.pixels.T if reorientation.transpose else plane.pixels
    return grid.with_pixels(
        pixels[:: -1 if reorientation.flip_rows else 1, :: -1 if reorientation.flip_columns else 1]
    )
