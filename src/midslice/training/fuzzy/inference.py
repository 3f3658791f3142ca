"""A type-1 Mamdani system: minimum for AND and for implication, maximum to aggregate, centroid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from midslice.arrays import Array

CENTROID_CELLS = 2000


def membership(x: ArrayLike, corners: Sequence[float]) -> Array:
    """A trapezoid's height at x. Two equal corners make an upright side."""
    a, b, c, d = corners
    x = np.asarray(x, dtype=float)
    rising = (x - a) / (b - a) if b > a else x >= a
    falling = (d - x) / (d - c) if d > c else x <= d
    return np.clip(np.minimum(rising, falling), 0.0, 1.0)


@dataclass(frozen=True)
class System:
    """From an accuracy and a layer's size to its next size. All three run from 0 to 1."""

    accuracy_terms: Mapping[str, Sequence[float]]
    size_terms: Mapping[str, Sequence[float]]
    rules: Sequence[Sequence[str]]
    """Each names a term of accuracy, of the old size and of the new size."""

    def strengths(self, accuracy: float, size: float) -> Array:
        """How far each rule applies."""
        return np.minimum(
            [membership(accuracy, self.accuracy_terms[term]) for term, _, _ in self.rules],
            [membership(size, self.size_terms[old]) for _, old, _ in self.rules],
        )

    def infer(self, accuracy: float, size: float) -> float:
        places = (np.arange(CENTROID_CELLS) + 0.5) / CENTROID_CELLS
        shapes = {term: membership(places, corners) for term, corners in self.size_terms.items()}
        conclusions = np.array([shapes[new] for _, _, new in self.rules])
        memberships = np.minimum(conclusions, self.strengths(accuracy, size)[:, None]).max(axis=0)
        return float(np.average(places, weights=memberships))
