"""Where a study's slices lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from midslice.arrays import Array
from midslice.scans.axial import SlicePair

# A longer run of slices spans more than one disc.
LONGEST_DISC_SLAB_MM = 36.0
# A step this much longer than the study's usual one has lost a slice.
MISSING_SLICE_STEPS = 1.5
USUAL_STEP_MM = 4.4


@dataclass(frozen=True, eq=False)
class Stack:
    """A row for each slice, from head to foot."""

    centres: Array
    normals: Array
    slabs: Array
    radii: Array
    """Half of the shorter side of each image, in mm."""

    @classmethod
    def of(cls, slices: Sequence[SlicePair]) -> Self:
        places = [(pair.centre, pair.normal, pair.slab, _radius(pair)) for pair in slices]
        return cls(*map(np.array, zip(*places, strict=True)))

    def __len__(self) -> int:
        return len(self.slabs)

    def take(self, rows: Array) -> "Stack":
        return Stack(self.centres[rows], self.normals[rows], self.slabs[rows], self.radii[rows])

    @cached_property
    def distances(self) -> Array:
        """How far slice j lies below slice i, in mm along their mean normal."""
        normal = self.normals[:, None] + self.normals[None]
        normal = normal / np.linalg.norm(normal, axis=2, keepdims=True)
        return np.asarray(((self.centres[:, None] - self.centres[None]) * normal).sum(axis=2))

    @cached_property
    def tilts(self) -> Array:
        """In degrees, positive where the plane dips towards the front, as at L5/S1."""
        return np.asarray(np.degrees(np.arctan2(-self.normals[:, 1], self.normals[:, 2])))

    @cached_property
    def step(self) -> float:
        """The usual distance from one slice of a slab to the next, in mm."""
        steps = np.diagonal(self.distances, 1)[np.diff(self.slabs) == 0]
        return float(np.median(steps)) if steps.size else USUAL_STEP_MM

    @cached_property
    def joined(self) -> Array:
        """Whether each slice but the last is followed directly by the next."""
        near = np.diagonal(self.distances, 1) <= MISSING_SLICE_STEPS * self.step
        return np.asarray((np.diff(self.slabs) == 0) & near)

    @cached_property
    def runs(self) -> list[Array]:
        """The slices of each slab, from the lowest slab up."""
        return [np.flatnonzero(self.slabs == slab) for slab in np.unique(self.slabs)[::-1]]

    def is_disc_slab(self, run: Array) -> bool:
        return bool(self.distances[run[0], run[-1]] <= LONGEST_DISC_SLAB_MM)

    def with_neighbours(self, marked: Array) -> Array:
        """A mask of slices, grown by the slice above and the slice below each."""
        below, above = marked[:-1] & self.joined, marked[1:] & self.joined
        return np.asarray(marked | np.r_[False, below] | np.r_[above, False])

    def are_neighbours(self, a: int, b: int) -> bool:
        return abs(a - b) == 1 and bool(self.joined[min(a, b)])

    def is_edge(self, row: int) -> bool:
        """Whether a neighbour of this slice was not scanned."""
        return not (0 < row < len(self) - 1 and self.joined[row - 1] and self.joined[row])


def middle(run: Array) -> int:
    """The middle slice of a slab: the lower of the two in an even one."""
    return int(run[len(run) // 2])


def _radius(pair: SlicePair) -> float:
    return min(pair.shown.size_mm) / 2
