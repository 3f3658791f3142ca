"""Correct the shading of a T1 and T2 pair, register T2 onto T1, and judge the result."""

from dataclasses import replace
from typing import Literal

import numpy as np

from midslice.arrays import Array
from midslice.imaging import bias
from midslice.imaging.alignment import Alignment
from midslice.imaging.composite import corrected
from midslice.imaging.evolution import evolve
from midslice.imaging.geometry import blur, coarsen, resample, resize
from midslice.imaging.information import MutualInformation
from midslice.imaging.plane import Plane
from midslice.imaging.similarity import band_passed, best_rigid_start, correlation

LEAST_SIMILARITY = 0.5
# Between two scans a patient moves, and breathes, but does not change shape by more than this.
MOST_STRETCH = 0.1
FEWEST_PIXELS_A_SIDE = 16
LEAST_OVERLAP = 0.1

# Coarse to fine: smoothing in mm, samples, evaluations.
PYRAMID = ((1.4, 2500, 12), (0.5, 12000, 15))
BODY_LEVEL = 0.05
MARGIN_MM = 6.0
SEED = 0


def align(t1: Plane | None, t2: Plane, method: Literal["fast", "paper"]) -> Alignment:
    """The same pair always gives the same result. A pair that cannot be registered is flagged."""
    effort = {"fast": bias.FAST, "paper": bias.THOROUGH}[method]
    t2_bias = bias.log_bias(t2, effort)
    if t1 is None:
        return Alignment(bias.flat_field(), t2_bias, np.eye(2, 3), similarity=1.0, failed=False)
    t1_bias = bias.log_bias(t1, effort)
    by_headers = Alignment(t1_bias, t2_bias, np.eye(2, 3), similarity=0.0, failed=True)

    fixed, moving = corrected(t1, t1_bias), corrected(t2, t2_bias)
    details = band_passed(fixed), band_passed(moving)
    if not _comparable(*details):
        return by_headers
    if method == "fast":
        affine = _refine(fixed, moving, best_rigid_start(*details))
    else:
        affine = evolve(fixed, moving)
    if affine is None:
        return by_headers

    similarity = correlation(*details, affine)
    stretch = np.abs(np.linalg.svd(affine[:, :2], compute_uv=False) - 1).max()
    if similarity < LEAST_SIMILARITY or stretch > MOST_STRETCH:
        return replace(by_headers, similarity=similarity)
    return Alignment(t1_bias, t2_bias, affine, similarity, failed=False)


def _comparable(fixed: Plane, moving: Plane) -> bool:
    """Whether two band-passed planes are large enough, not blank, and show the same place."""
    if min(*fixed.pixels.shape, *moving.pixels.shape) < FEWEST_PIXELS_A_SIDE:
        return False
    shared = fixed.pixels * resample(moving, fixed, np.eye(2, 3))
    return bool(np.count_nonzero(shared) >= LEAST_OVERLAP * shared.size)


def _refine(fixed: Plane, moving: Plane, affine: Array) -> Array | None:
    # The samples reach a little beyond the skin, so that both sides of that edge count.
    body = np.flatnonzero(resize(coarsen(fixed, MARGIN_MM).pixels, fixed.pixels.shape) > BODY_LEVEL)
    if len(body) == 0:
        return None
    random = np.random.default_rng(SEED)
    for sigma_mm, samples, evaluations in PYRAMID:
        chosen = np.sort(random.choice(body, min(samples, len(body)), replace=False))
        first, second = (replace(plane, pixels=blur(plane, sigma_mm)) for plane in (fixed, moving))
        affine = MutualInformation(first, second, chosen).maximise(affine, evaluations)
    return affine
