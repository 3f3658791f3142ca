"""Where an image lies in the patient. Plain Python, which is faster than numpy on three numbers."""

import math
from dataclasses import dataclass, replace

from midslice.imaging.plane import Vector
from midslice.scans.study import Image

# A slab along a steep L5/S1 disc leans past 45 degrees, so the nearest axis is not the test.
MAX_AXIAL_TILT_DEGREES = 55.0
MAX_SAGITTAL_TILT_DEGREES = 35.0
USUAL_THICKNESS_MM = 4.0


@dataclass(frozen=True)
class Reorientation:
    """What brings stored pixels to the standard orientation, in this order."""

    transpose: bool = False
    flip_columns: bool = False
    flip_rows: bool = False


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def moved(point: Vector, direction: Vector, distance: float) -> Vector:
    x, y, z = direction
    return (point[0] + distance * x, point[1] + distance * y, point[2] + distance * z)


def scaled(vector: Vector, factor: float) -> Vector:
    return moved((0.0, 0.0, 0.0), vector, factor)


def normal(image: Image) -> Vector:
    """Points to the head in an axial image that has been through `standardise`."""
    return cross(image.row_direction, image.column_direction)


def centre(image: Image) -> Vector:
    half_height, half_width = _extent(image, 0) / 2, _extent(image, 1) / 2
    return moved(
        moved(image.origin, image.row_direction, half_width), image.column_direction, half_height
    )


def thickness(image: Image) -> float:
    return image.thickness_mm or USUAL_THICKNESS_MM


def height_above(image: Image, reference: Image) -> float:
    """How far the image's centre lies on the head's side of the reference's plane."""
    return dot(moved(centre(image), reference.origin, -1), normal(reference))


def sideways(a: Image, b: Image) -> float:
    """The distance between the centres, within the plane."""
    return math.sqrt(max(math.dist(centre(a), centre(b)) ** 2 - height_above(a, b) ** 2, 0))


def tilt_between(a: Image, b: Image) -> float:
    """In degrees."""
    return math.degrees(math.acos(min(abs(dot(normal(a), normal(b))), 1)))


def is_axial(image: Image) -> bool:
    x, _, z = map(abs, normal(image))
    return z > max(x, math.cos(math.radians(MAX_AXIAL_TILT_DEGREES)))


def is_sagittal(image: Image) -> bool:
    return abs(normal(image)[0]) > math.cos(math.radians(MAX_SAGITTAL_TILT_DEGREES))


def standardise(image: Image) -> tuple[Image, Reorientation]:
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
        origin = moved(image.origin, image.row_direction, _extent(image, 1))
        image = replace(image, origin=origin, row_direction=scaled(image.row_direction, -1))
    flip_rows = normal(image)[2] < 0
    if flip_rows:
        origin = moved(image.origin, image.column_direction, _extent(image, 0))
        image = replace(image, origin=origin, column_direction=scaled(image.column_direction, -1))
    return image, Reorientation(transpose, flip_columns, flip_rows)


def _extent(image: Image, axis: int) -> float:
    return (image.shape[axis] - 1) * image.spacing[axis]
