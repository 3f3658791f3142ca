"""Compare T1 and T2 by their fine structure, which the two contrasts share."""

from dataclasses import replace

import numpy as np

from midslice.arrays import Array
from midslice.imaging.geometry import blur, coarsen, resample, rigid
from midslice.imaging.plane import Plane

PIXEL_MM = 2.0
BACKGROUND_MM = 2.0
NEIGHBOURHOOD_MM = 6.0
# Detail fainter than this share of the common range is noise, and is not amplified.
NOISE_LEVEL = 0.02
START_DEGREES = (0, -3, 3, -6, 6)
START_SHIFT_MM = 25.0


def band_passed(plane: Plane) -> Plane:
    """Without noise, which coarsening averages away, and without broad shapes.

    Contrast is then evened out, or the skin line, which any two patients share, would dominate.
    """
    coarse = coarsen(plane, PIXEL_MM)
    detail = coarse.pixels - blur(coarse, BACKGROUND_MM)
    contrast = np.sqrt(blur(replace(coarse, pixels=detail**2), NEIGHBOURHOOD_MM))
    return replace(coarse, pixels=detail / (contrast + NOISE_LEVEL))


def correlation(fixed: Plane, moving: Plane, affine: Array) -> float:
    """Of two band-passed planes, whose means are 0. It is 0 if either is blank."""
    first, second = fixed.pixels.ravel(), resample(moving, fixed, affine).ravel()
    covered = first[second != 0]
    norm = np.linalg.norm(covered) * np.linalg.norm(second)
    return float(first @ second / norm) if norm > 0 else 0.0


def best_rigid_start(fixed: Plane, moving: Plane) -> Array:
    """The best of a few turns and all whole-pixel shifts of two band-passed planes."""
    shape = fixed.pixels.shape
    turned = np.stack([resample(moving, fixed, rigid(degrees)) for degrees in START_DEGREES])
    scores = np.fft.irfft2(np.fft.rfft2(turned) * np.fft.rfft2(fixed.pixels).conj(), shape)
    row_shifts, column_shifts = (
        np.fft.fftfreq(count) * count * mm for count, mm in zip(shape, fixed.spacing, strict=True)
    )
    scores[:, np.hypot(row_shifts[:, None], column_shifts) > START_SHIFT_MM] = -np.inf
    turn, row, column = np.unravel_index(scores.argmax(), scores.shape)
    start = rigid(START_DEGREES[turn])
    start[:, 2] = start[:, :2] @ (column_shifts[column], row_shifts[row])
    return start
