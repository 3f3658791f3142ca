"""How the patient moved between the sagittal and the axial series.

One rigid movement must suit all the lines in which the slices cross. Their fine detail, such as
the streaks of fat in muscle, lines up only at the true movement, and only if both series show the
same person. A search over every shift finds the peak, and Newton's method adds the rotation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from midslice.arrays import Array
from midslice.discs.crossings import REACH_MM, STEPS_MM, Correlations, correlate
from midslice.discs.spine import Disc, Spine
from midslice.imaging.plane import Geometry, Plane, Vector, as_vector, cross

# Slices that graze the end plates show the height best. The later offsets serve short series.
_AXIAL_OFFSETS_MM = ((-4, 4), (0,), (8,), (-8,))
_ENOUGH_AXIAL_SLICES = 6
_NEAR_A_DISC_MM = 12
# The canal looks alike in everyone. Facet joints and muscles tell people apart.
_SAGITTAL_OFFSETS_MM = (-18, -5, 5, 18)

_LEAST_CROSSINGS, _USUAL_CROSSINGS = 6, 24
# Two people of one build correlate at any height, and one person only at the right one. Real pairs
# of series gave at least 0.16 with STIR and 0.27 without; series of two real people, at most 0.05.
_OTHER_HEIGHTS_MM = [(0, back, up) for back in range(-3, 4) for up in (-6, 6)]
_LEAST_AGREEMENT = 0.10

_CORNERS = np.indices((2, 2, 2)).reshape(3, 1, 1, 8)
_NEWTON_STEPS = 6
# What a square degree of rotation costs, in agreement. It holds rotations that no crossing shows.
_ROTATION_PENALTY = 1e-3


@dataclass(frozen=True)
class Movement:
    """What takes a position in the sagittal series to the same tissue in the axial series.

    Unless the series agree, it moves nothing.
    """

    shift: Vector = (0.0, 0.0, 0.0)
    """In mm, at `pivot`."""
    rotation: Vector = (0.0, 0.0, 0.0)
    """Degrees about the x, y and z axes through `pivot`. They are few, so in any order."""
    pivot: Vector = (0.0, 0.0, 0.0)
    """The middle of the crossings, in the sagittal series."""
    agreement: float = 0.0
    """How much better the fine detail correlates than it does 6 mm higher or lower."""
    agrees: bool = False
    """Whether the series show the same anatomy, within `REACH_MM` of the same place."""
    measured: bool = False
    """False if too few slices cross, and then nothing is known."""

    def move_point(self, point: Vector) -> Vector:
        return as_vector(self._turn(np.subtract(point, self.pivot)) + self.pivot + self.shift)

    def move_disc(self, disc: Disc) -> Disc:
        normal = self._turn(np.array(disc.normal))
        return replace(
            disc,
            centre=self.move_point(disc.centre),
            back=self.move_point(disc.back),
            normal=as_vector(normal / np.linalg.norm(normal)),
        )

    def move_spine(self, spine: Spine) -> Spine:
        discs, other = (
            {level: self.move_disc(disc) for level, disc in (numbering or {}).items()}
            for numbering in (spine.discs, spine.other)
        )
        return replace(spine, discs=discs, other=other or spine.other)

    def _turn(self, vector: Array) -> Array:
        return vector + cross(np.radians(self.rotation), vector)


def axial_to_compare(axial: Sequence[Geometry], centres: Sequence[Vector]) -> list[int]:
    """The indices of the axial slices that `measure_movement` needs: two at each disc's centre."""
    if not (axial and centres):
        return []
    heights = _heights(axial, np.array(centres))
    distances = np.abs(heights).min(axis=1)
    heights = heights[distances <= max(_NEAR_A_DISC_MM, distances.min())]
    chosen: set[int] = set()
    for offsets in _AXIAL_OFFSETS_MM:
        if len(chosen) < _ENOUGH_AXIAL_SLICES:
            chosen |= _nearest(heights, offsets)
    return sorted(chosen)


def sagittal_to_compare(sagittal: Sequence[Geometry], centres: Sequence[Vector]) -> list[int]:
    """The indices of the four slices of one sagittal series that `measure_movement` needs."""
    if not (sagittal and centres):
        return []
    sides = _heights(sagittal, np.mean(centres, axis=0, keepdims=True))
    return sorted(_nearest(sides, _SAGITTAL_OFFSETS_MM))


def measure_movement(
    axial: Sequence[Plane], sagittal: Sequence[Plane], across_mm: int = REACH_MM
) -> Movement:
    """The movement that best lines up the slices where they cross. Their weightings may differ."""
    correlations = correlate(axial, sagittal, across_mm)
    if correlations is None or len(correlations.table) < _LEAST_CROSSINGS:
        return Movement()
    fit = _RigidFit(correlations)
    motion = fit.climb(_best_coarse_shift(correlations))

    nearby = np.pad([(0, 0, 0), *_OTHER_HEIGHTS_MM], [(0, 0), (0, 3)])
    peak, *others = fit.correlations(motion + nearby)
    agreement = float(peak - max(others))
    # With fewer crossings, chance alone finds a higher peak.
    least = _LEAST_AGREEMENT * max(_USUAL_CROSSINGS / len(correlations.table), 1) ** 0.35
    shift, rotation = motion[:3], motion[3:]
    if agreement < least or np.linalg.norm(shift) > REACH_MM:
        return Movement(agreement=agreement, measured=True)
    vectors = as_vector(shift), as_vector(rotation), as_vector(fit.pivot - shift)
    return Movement(*vectors, agreement, agrees=True, measured=True)


def _best_coarse_shift(correlations: Correlations) -> Array:
    # The crossings of one slab take the same steps, so they are added up first.
    to_steps, slabs = np.unique(correlations.to_steps.round(2), axis=0, return_inverse=True)
    whole_lines = correlations.table.sum(axis=1)
    tables = np.stack([whole_lines[slabs == slab].sum(axis=0) for slab in range(len(to_steps))])
    shifts = _coarse_shifts()
    steps = np.rint(to_steps.astype(np.float32) @ shifts.T).swapaxes(0, 1)
    return np.asarray(shifts[_look_up(tables, steps).sum(axis=0).argmax()])


class _RigidFit:
    """The correlation for any motion: three shifts in mm, and then three rotations in degrees."""

    def __init__(self, correlations: Correlations) -> None:
        _, segments, *steps = correlations.table.shape
        self.table = correlations.table.reshape(-1, *steps)
        self.pivot = correlations.places.mean(axis=(0, 1))
        arms = (correlations.places - self.pivot).reshape(-1, 1, 3)
        turning = np.cross(np.radians(np.eye(3)), arms).swapaxes(1, 2)
        to_shift = np.concatenate([np.broadcast_to(np.eye(3), turning.shape), turning], axis=2)
        self.to_steps = np.repeat(correlations.to_steps, segments, axis=0) @ to_shift

    def correlations(self, motions: Array) -> Array:
        steps = (self.to_steps @ motions.T).swapaxes(0, 1)
        return np.asarray(_interpolate(self.table, steps).mean(axis=0))

    def climb(self, shift: Array) -> Array:
        motion = np.concatenate([shift, np.zeros(3)])
        penalty = np.diag([1e-9] * 3 + [_ROTATION_PENALTY] * 3) * len(self.table)
        around = np.concatenate([-np.eye(3), np.zeros((3, 1)), np.eye(3)], axis=1)[:, None]
        for _ in range(_NEWTON_STEPS):
            values = _interpolate(self.table, (self.to_steps @ motion).T[..., None] + around)
            before, here, after = np.split(values, [3, 4], axis=1)
            slope, bend = (after - before) / 2, np.maximum(2 * here - before - after, 0)
            gradient = np.einsum("ns,nsm->m", slope, self.to_steps) - penalty @ motion
            hessian = np.einsum("ns,nsm,nsk->mk", bend, self.to_steps, self.to_steps) + penalty
            motion += np.clip(np.linalg.solve(hessian, gradient), -1, 1)
        return motion


def _look_up(tables: Array, steps: Array) -> Array:
    """Each item's table at whole `steps` from its middle. These are by axis, item and query."""
    middle = np.array(tables.shape[1:])[:, None, None] // 2
    indices = np.arange(steps.shape[1])[:, None], *(steps.astype(np.intp) + middle)
    return np.asarray(tables.take(np.ravel_multi_index(indices, tables.shape, mode="clip")))


def _interpolate(tables: Array, steps: Array) -> Array:
    corners = np.floor(steps)[..., None] + _CORNERS
    weights = (1 - np.abs(corners - steps[..., None])).prod(axis=0)
    values = _look_up(tables, corners.reshape(3, len(tables), -1))
    return np.asarray((values.reshape(weights.shape) * weights).sum(axis=-1))


@cache
def _coarse_shifts() -> Array:
    # The lines run from front to back, where the peak is narrowest.
    y, x, z = np.meshgrid(*(np.arange(-REACH_MM, REACH_MM + 1, step) for step in STEPS_MM))
    shifts = np.stack([x, y, z], axis=-1).reshape(-1, 3).astype(np.float32)
    return np.asarray(shifts[np.linalg.norm(shifts, axis=1) <= REACH_MM])


def _heights(slices: Sequence[Geometry], points: Array) -> Array:
    """By point and slice, how far the slice's plane lies from the point, along its normal."""
    origins = np.array([image.origin for image in slices])
    return np.asarray(((origins - points[:, None]) * [image.normal for image in slices]).sum(-1))


def _nearest(heights: Array, offsets: Sequence[float]) -> set[int]:
    return {int(np.abs(row - offset).argmin()) for row in heights for offset in offsets}
