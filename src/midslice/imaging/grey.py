"""An MR image's values as 8-bit grey, for small pictures."""

import numpy as np

from midslice.arrays import Array

WINDOW_PERCENTILES = (0.5, 99.5)


def as_grey(pixels: Array) -> Array:
    window = np.percentile(pixels, WINDOW_PERCENTILES)
    return np.asarray(np.interp(pixels, window, (0, 255)), np.uint8)
