"""The paper's three-channel image: T1, registered T2 and their absolute difference."""

from dataclasses import replace

import numpy as np
from PIL import Image

from midslice.arrays import Array
from midslice.imaging.alignment import Alignment
from midslice.imaging.geometry import resample, resize
from midslice.imaging.plane import Plane

# Not the extremes, so that a few bright pixels do not darken a whole slice.
RANGE_PERCENTILES = (0.5, 99.5)
# Those of the public data set. Every composite has them, so that anatomy keeps one scale.
FIELD_OF_VIEW_MM = 220.0
PIXEL_MM = 0.6875


def compose(
    t1: Plane | None, t2: Plane, alignment: Alignment, side_mm: float | None = None
) -> Array:
    """uint8 (rows, columns, 3) on T1's grid. Without a T1, T2 fills all three channels.

    With `side_mm`, it is the middle square of that size, with black past the image's edge.
    """
    moving = corrected(t2, alignment.t2_log_bias)
    if t1 is None:
        composite = np.dstack([_bytes(moving.pixels)] * 3)
    else:
        first = _bytes(corrected(t1, alignment.t1_log_bias).pixels)
        second = _bytes(resample(moving, t1, alignment.affine))
        difference = np.maximum(first, second) - np.minimum(first, second)
        composite = np.dstack([first, second, difference])
    return _middle_square(composite, t1 or t2, side_mm) if side_mm else composite


def _middle_square(composite: Array, grid: Plane, side_mm: float) -> Array:
    (rows, columns), (height, width) = grid.pixels.shape, np.divide(side_mm, grid.spacing)
    corners = np.round([(columns - width) / 2, (rows - height) / 2]).astype(int).tolist()
    square = Image.fromarray(composite).crop((*corners, columns - corners[0], rows - corners[1]))
    side = round(side_mm / PIXEL_MM)
    return np.asarray(square.resize((side, side), Image.Resampling.BILINEAR))


def resample_t2(t1: Plane | None, t2: Plane, alignment: Alignment) -> Array:
    """The registered T2 on T1's grid, as float32 with its original intensities."""
    return t2.pixels.astype(np.float32) if t1 is None else resample(t2, t1, alignment.affine)


def corrected(plane: Plane, log_bias: Array) -> Plane:
    """Without its bias field, and in the range common to T1 and T2: 0 to 1."""
    pixels = finite(plane.pixels) * resize(np.exp(-log_bias), plane.pixels.shape)
    low, high = np.percentile(pixels[::2, ::2], RANGE_PERCENTILES).tolist()
    if high <= low:
        return replace(plane, pixels=np.zeros_like(pixels))
    return replace(plane, pixels=((pixels - low) / (high - low)).clip(0, 1))


def finite(pixels: Array) -> Array:
    """A pixel that holds no number holds no signal."""
    return np.where(np.isfinite(pixels), pixels, 0).astype(np.float32, copy=False)


def _bytes(pixels: Array) -> Array:
    return (pixels * 255 + 0.5).astype(np.uint8)
