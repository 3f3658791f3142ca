"""A two-class SVM by sequential minimal optimisation, with libsvm's choice of pairs and its stop.

The method is that of Fan, Chen and Lin (2005). Unlike libsvm, it reads the kernel where it lies,
and its loops have no branches, so the processor takes many images at once.
"""

import numpy as np
from numba import njit

from midslice.arrays import Array
from midslice.learners.base import FitFailed

ITERATIONS_PER_ROW = 50
FEWEST_ITERATIONS = 20_000
# Stands in for the zero curvature between copies of an image.
LEAST_CURVATURE = 1e-12
# Added to a residual, it puts the image out of the running. Infinity would forbid fast arithmetic.
BARRED = 1e30


def solve_dual(kernel: Array, signs: Array, costs: Array, tolerance: float) -> tuple[Array, float]:
    """Each image's signed coefficient, and the intercept. A sign of 0 leaves an image out."""
    limit = max(FEWEST_ITERATIONS, ITERATIONS_PER_ROW * len(kernel))
    lowest, highest = np.minimum(signs * costs, 0), np.maximum(signs * costs, 0)
    coefficients, residuals = np.zeros(len(signs)), signs.copy()
    if not _optimise(kernel, coefficients, residuals, lowest, highest, tolerance, limit):
        raise FitFailed(f"the SVM did not converge in {limit} iterations")
    can_rise, can_fall = coefficients < highest, coefficients > lowest
    if (on_margin := can_rise & can_fall).any():
        return coefficients, residuals[on_margin].mean()
    return coefficients, (residuals[can_rise].max() + residuals[can_fall].min()) / 2


@njit(cache=True, fastmath=True, error_model="numpy")
def _optimise(
    kernel: Array,
    coefficients: Array,
    residuals: Array,
    lowest: Array,
    highest: Array,
    tolerance: float,
    limit: int,
) -> bool:
    """Move weight from one image to another, in place, until no such move helps. True if so.

    An image's residual is its sign less its margin, without the intercept.
    """
    count, diagonal = len(kernel), np.diag(kernel)
    no_rise = np.where(coefficients < highest, 0, BARRED).astype(np.float32)
    no_fall = np.where(coefficients > lowest, 0, BARRED).astype(np.float32)
    merits = (residuals - no_rise).astype(np.float32)
    for _ in range(limit):
        i = _first_highest(merits)
        top, violations = residuals[i] - no_rise[i], np.int32(0)
        for t in range(count):
            gap = max(np.float32(top - residuals[t]) - no_fall[t], np.float32(0))
            violations = np.int32(violations + (gap >= np.float32(tolerance)))
            merits[t] = gap * gap / _curvature(diagonal[i], diagonal[t], kernel[i, t])
        if not violations:
            return True
        j = _first_highest(merits)

        room_i, room_j = highest[i] - coefficients[i], coefficients[j] - lowest[j]
        best_step = (top - residuals[j]) / _curvature(diagonal[i], diagonal[j], kernel[i, j])
        step = min(best_step, room_i, room_j)
        coefficients[i] = highest[i] if step == room_i else coefficients[i] + step
        coefficients[j] = lowest[j] if step == room_j else coefficients[j] - step
        for t in (i, j):
            no_rise[t] = 0 if coefficients[t] < highest[t] else BARRED
            no_fall[t] = 0 if coefficients[t] > lowest[t] else BARRED
        for t in range(count):
            residuals[t] -= step * (np.float64(kernel[i, t]) - kernel[j, t])
            merits[t] = np.float32(residuals[t]) - no_rise[t]
    return False


@njit(cache=True, fastmath=True)
def _curvature(first: np.float32, second: np.float32, between: np.float32) -> np.float32:
    return max(first + second - between - between, np.float32(LEAST_CURVATURE))


@njit(cache=True)
def _first_highest(values: Array) -> int:
    """`argmax` of float32 values, through whole numbers that sort alike: that loop vectorises."""
    bits, best = values.view(np.int32), np.int64(-(2**63))
    for at in range(len(bits)):
        rank = np.int64(bits[at] ^ ((bits[at] >> 31) & 0x7FFFFFFF))
        best = max(best, (rank << 32) - at)
    return int(-best & 0xFFFFFFFF)
