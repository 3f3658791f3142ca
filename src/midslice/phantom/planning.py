"""Where a radiographer puts the slices."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from midslice.arrays import Array
from midslice.phantom.spine import Pose, SyntheticSpine

# How far, in slice steps, the slice meant for a disc's middle typically misses it.
_AIM_DEVIATION = 0.32
# Of an even slab's two central slices, how often the lower one is aimed at the disc.
_LOWER_SHARE = 2 / 3
_FIELDS_OF_VIEW = range(160, 301, 10)

_LEFT, _BACK, _HEAD = np.eye(3)


@dataclass(frozen=True)
class Cut:
    """One planned slice, in patient coordinates."""

    centre: Array
    row_direction: Array
    column_direction: Array
    shape: tuple[int, int]
    pixel: float
    thickness: float

    @property
    def normal(self) -> Array:
        return np.cross(self.row_direction, self.column_direction)

    @property
    def origin(self) -> Array:
        rows, columns = self.shape
        diagonal = (columns - 1) * self.row_direction + (rows - 1) * self.column_direction
        return self.centre - self.pixel * diagonal / 2

    def frame(self, pose: Pose) -> Array:
        """Its origin and its three steps, in the coordinates of a spine that lies at `pose`."""
        steps = self.pixel * self.row_direction, self.pixel * self.column_direction
        vectors = self.origin - pose.shift, *steps, self.thickness * self.normal
        return np.array(vectors) @ pose.rotation


@dataclass(frozen=True)
class Protocol:
    shape: tuple[int, int]
    pixel: float
    step: float


def draw_protocol(rng: np.random.Generator, columns: int, field_of_view: float | None) -> Protocol:
    drawn = _FIELDS_OF_VIEW[int(rng.random() * len(_FIELDS_OF_VIEW))]
    step = rng.choice([4.4, 4.8, 5.2], p=[0.92, 0.06, 0.02])
    return Protocol((320, columns), (field_of_view or drawn) / 320, float(step))


def spread(seed: int, position: int, prime: int) -> float:
    """A uniform draw. Those at successive positions cover 0 to 1 evenly, one sequence a prime.

    With independent draws, the share of well-centred slabs would swing widely in a small cohort.
    """
    start = np.random.default_rng([seed, prime]).random()
    return float((start + position * prime**0.5) % 1)


def plan_slabs(
    spine: SyntheticSpine,
    pose: Pose,
    protocol: Protocol,
    levels: list[int],
    rng: np.random.Generator,
    seed: int,
    index: int,
) -> list[Cut]:
    """One slab per level, each tilted to its disc by eye. Slices run from head to foot."""
    size = (4, 6, 5, 3)[np.searchsorted([0.33, 0.38, 0.98], spread(seed, index, 3))]
    off_centre = np.array([rng.normal(0, 2.5), rng.normal(0, 7), 0])
    cuts = []
    for level in sorted(levels, reverse=True):
        turn = 3 * index + level if level < 3 else -3 * index - level
        aimed = size // 2 - (size % 2 == 0 and spread(seed, turn, 2) > _LOWER_SHARE)
        miss = NormalDist(0, _AIM_DEVIATION).inv_cdf(0.001 + 0.998 * spread(seed, turn, 7))
        normal = pose.rotation @ spine.normal(level) + rng.normal(0, [0.012, 0.04, 0])
        disc = pose.place(spine.centre(level))
        shift = off_centre + rng.normal(0, [0.5, 2.5, 0])
        cuts += _slab(disc, normal, shift, aimed + miss - np.arange(size), protocol)
    return cuts


def plan_stack(
    spine: SyntheticSpine, pose: Pose, protocol: Protocol, highest: int, rng: np.random.Generator
) -> list[Cut]:
    """Parallel slices from above the disc `highest` to below L5/S1.

    Half of such stacks are tilted to about L4/L5, and the others are not tilted at all.
    """
    tilted = pose.rotation @ spine.normal(rng.uniform(0.7, 1.3))
    normal = tilted if rng.random() < 0.5 else _HEAD
    top, bottom = pose.place(spine.centre(highest + 0.3)), pose.place(spine.centre(-0.3))
    count = int((top - bottom) @ normal / protocol.step) + 2
    steps = rng.random() - 0.5 + (count - 1) / 2 - np.arange(count)
    return _slab((top + bottom) / 2, normal, rng.normal(0, [2.5, 7, 0]), steps, protocol)


def plan_sagittal(spine: SyntheticSpine, pose: Pose, rng: np.random.Generator) -> list[Cut]:
    """A stack across the spine, from right to left. Its middle slice may miss the midline."""
    centre = pose.place(spine.centre(1.7)) + 25 * _BACK + rng.normal(0, [2.5, 6, 8])
    turn = pose.moved(rng, degrees=np.array([0, 1, 1.5]), mm=np.zeros(3)).rotation
    left, back, head = turn.T
    count, step = rng.choice([11, 13, 15], p=[0.4, 0.4, 0.2]), rng.choice([4.4, 4.8])
    pixel = float(rng.choice([260, 280, 300, 320])) / 256
    sides = step * (np.arange(count) - count // 2)
    return [Cut(centre + x * left, back, -head, (256, 256), pixel, 4) for x in sides]


def plan_localiser(spine: SyntheticSpine, pose: Pose) -> list[Cut]:
    """A sagittal, a coronal and an untilted axial view."""
    centre = pose.place(spine.centre(1.7))
    axes = (_BACK, -_HEAD), (_LEFT, -_HEAD), (_LEFT, _BACK)
    return [Cut(centre, *directions, (128, 128), 2.5, 8) for directions in axes]


def nearest_cut(cuts: list[Cut], point: Array) -> int:
    return int(np.argmin([abs((point - cut.centre) @ cut.normal) for cut in cuts]))


def _slab(point: Array, normal: Array, shift: Array, steps: Array, protocol: Protocol) -> list[Cut]:
    normal = normal / np.linalg.norm(normal)
    left = np.cross(_BACK, normal)
    left /= np.linalg.norm(left)
    back = np.cross(normal, left)
    middle = point + shift[0] * left + shift[1] * back
    return [
        Cut(middle + step * protocol.step * normal, left, back, protocol.shape, protocol.pixel, 4)
        for step in steps
    ]
