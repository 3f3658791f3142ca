"""Move between pixels and millimetres, and between two planes' grids.

In-plane positions are (x, y) in mm from a plane's centre, along its row and its column direction.
Maps are 3 by 3 matrices on homogeneous coordinates; an `affine` is the top two rows of one.
"""

from dataclasses import replace

import numpy as np
from PIL import Image

from midslice.arrays import Array
from midslice.imaging.plane import Plane


def pixel_to_mm(plane: Plane) -> Array:
    """From (row, column) to the in-plane position."""
    (rows, columns), (height, width) = plane.pixels.shape, plane.spacing
    return np.array(
        [[0, width, -width * (columns - 1) / 2], [height, 0, -height * (rows - 1) / 2], [0, 0, 1]]
    )


def mm_to_pixel(fixed: Plane, moving: Plane) -> Array:
    """From a position in `fixed` to the nearest (row, column) of `moving`, by their headers."""
    axes = np.array([fixed.row_direction, fixed.column_direction]).T
    centre = np.array(fixed.origin) - axes @ pixel_to_mm(fixed)[:2, 2]
    onto = (
        np.array([moving.column_direction, moving.row_direction])
        / np.array(moving.spacing)[:, None]
    )
    return homogeneous(onto @ np.column_stack([axes, centre - moving.origin]))


def homogeneous(affine: Array) -> Array:
    return np.vstack([affine, [0, 0, 1]])


def rigid(degrees: float, x: float = 0.0, y: float = 0.0) -> Array:
    """The affine that turns clockwise about the centre, then shifts."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, x], [sin, cos, y]])


def resample(moving: Plane, fixed: Plane, affine: Array) -> Array:
    """`moving` on the grid of `fixed`, interpolated linearly, and 0 beyond its edge."""
    matrix = mm_to_pixel(fixed, moving) @ homogeneous(affine) @ pixel_to_mm(fixed)
    # Pillow puts the column first, and counts from a pixel's corner.
    to_pillow = np.array([[0, 1, 0.5], [1, 0, 0.5], [0, 0, 1]])
    coefficients = (to_pillow @ matrix @ np.linalg.inv(to_pillow))[:2].ravel()
    moved = _picture(moving.pixels).transform(
        fixed.pixels.shape[::-1],
        Image.Transform.AFFINE,
        tuple(coefficients),
        Image.Resampling.BILINEAR,
    )
    return np.array(moved)


def resize(pixels: Array, shape: tuple[int, ...]) -> Array:
    """The same field of view with another number of pixels, averaging where they are fewer."""
    return np.array(_picture(pixels).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def coarsen(plane: Plane, pixel_mm: float) -> Plane:
    """The same field of view with pixels of about this size, unless they are larger already."""
    shape, spacing = np.array(plane.pixels.shape), np.array(plane.spacing)
    new_shape = np.clip(np.round(shape * spacing / pixel_mm), 1, shape).astype(int)
    new_spacing = spacing * shape / new_shape
    origin = plane.origin + (new_spacing - spacing) / 2 @ np.array(
        [plane.column_direction, plane.row_direction]
    )
    return replace(
        plane,
        pixels=resize(plane.pixels, tuple(new_shape.tolist())),
        spacing=tuple(new_spacing),
        origin=tuple(origin),
    )


def blur(plane: Plane, sigma_mm: float) -> Array:
    from scipy import ndimage  # slow to import, and only registration needs it

    return ndimage.gaussian_filter(plane.pixels, sigma_mm / np.array(plane.spacing), truncate=3)


def _picture(pixels: Array) -> Image.Image:
    return Image.fromarray(np.ascontiguousarray(pixels, np.float32))
