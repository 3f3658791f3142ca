"""Estimate the coil's smooth shading with N4."""

import numpy as np

from midslice.arrays import Array
from midslice.imaging.composite import finite
from midslice.imaging.geometry import resize
from midslice.imaging.n4 import Effort, log_field
from midslice.imaging.plane import Plane

FIELD_SHAPE = (20, 20)
# Air is darker than this share of the bright tissue, and says nothing about the field.
AIR_SHARE = 0.08
FEWEST_TISSUE_PIXELS = 50

# A few long steps remove nearly as much shading as hundreds of N4's usual short ones.
FAST = Effort(side=32, iterations=(2, 4, 6), bins=64, width=0.4)
THOROUGH = Effort(side=80, iterations=(50, 50, 50, 50))


def log_bias(plane: Plane, effort: Effort) -> Array:
    """The field's logarithm on a coarse grid. It is flat where there is too little to go on."""
    small = resize(finite(plane.pixels), (effort.side, effort.side))
    tissue = small > max(AIR_SHARE * np.percentile(small, 99), 0)
    if tissue.sum() < FEWEST_TISSUE_PIXELS or np.ptp(small[tissue]) < 1e-3 * small.max():
        return flat_field()
    field = log_field(small, tissue, effort)
    # Beyond the body the spline is unconstrained, and would amplify the noise.
    field = field.clip(field[tissue].min(), field[tissue].max()) - field[tissue].mean()
    return resize(field, FIELD_SHAPE)


def flat_field() -> Array:
    return np.zeros(FIELD_SHAPE, np.float32)
