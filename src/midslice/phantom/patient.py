"""Who a synthetic patient is and how they are to be scanned: everything but the pixels."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from midslice.arrays import Array
from midslice.phantom.planning import (
    Cut,
    Protocol,
    draw_protocol,
    nearest_cut,
    plan_sagittal,
    plan_slabs,
    plan_stack,
    spread,
)
from midslice.phantom.spine import Pose, SyntheticSpine, draw_spine

LUMBAR_LEVELS = {"L1/L2": 4, "L2/L3": 3, "L3/L4": 2, "L4/L5": 1, "L5/S1": 0}
"""Each disc's height on the synthetic spine."""
PUBLIC_LEVELS = ("L3/L4", "L4/L5", "L5/S1")
"""Those that the public data set labels."""
USUAL_MOVEMENT_MM = 3.0

# The sagittal T1 and T2 follow each other closely, so they lie at most this far apart.
_BETWEEN_SAGITTALS_MM = 2.0
_DEGREES_PER_MM = 0.1


class Quirk(Enum):
    """An oddity of a study: the first index that has it, and how often it recurs."""

    CONTINUOUS = 2, 3
    REPEATED_T2 = 6, 14
    SECOND_STUDY = 7, 18
    DUPLICATES = 9, 27
    EXTRA_BOX = 10, 24
    SCREEN_COPY = 12, 40
    FEET_FIRST = 13, 41
    NARROW = 21, 172
    AMBIGUOUS = 32, 50


@dataclass(frozen=True)
class SyntheticPatient:
    quirks: frozenset[Quirk]
    spine: SyntheticSpine
    pose: Pose
    """How they lie during the labelled T2 series."""
    protocol: Protocol
    cuts: list[Cut]
    """The labelled axial series, from head to foot."""
    labels: dict[str, int | None]
    """By level, an index into `cuts`, or None for a disc that is not scanned."""
    sagittal_cuts: list[Cut]
    sagittal_poses: tuple[Pose, Pose]
    """How they lie during the sagittal T2, and then the sagittal T1."""


def draw_patient(
    index: int,
    seed: int,
    missing_share: float = 0.0,
    movement: float = USUAL_MOVEMENT_MM,
    field_of_view: float | None = None,
) -> SyntheticPatient:
    rng = np.random.default_rng([seed, index, 0, 1])
    quirks = {quirk for quirk in Quirk if index % quirk.value[1] == quirk.value[0]}
    spine = draw_spine(rng)
    upright = Pose(np.eye(3), np.array([0.0, 20.0, -60.0]))
    pose = upright.moved(rng, degrees=np.array([1, 1.5, 2]), mm=np.array([6, 10, 20]))
    protocol = draw_protocol(rng, 310 if Quirk.NARROW in quirks else 320, field_of_view)
    levels = list(range(rng.choice([3, 4, 5, 6], p=[0.548, 0.272, 0.176, 0.004])))
    if spread(seed, index, 13) < missing_share:
        quirks.discard(Quirk.CONTINUOUS)
        # Half the time another disc is scanned instead, so counting slabs does not tell.
        if len(levels) == 3 and rng.random() < 0.5:
            levels.append(3)
        levels.remove(int(rng.integers(3)))
    if Quirk.CONTINUOUS in quirks:
        levels = levels[:5]
        cuts = plan_stack(spine, pose, protocol, levels[-1], rng)
    else:
        cuts = plan_slabs(spine, pose, protocol, levels, rng, seed, index)
    labels = {
        name: nearest_cut(cuts, pose.place(spine.centre(level))) if level in levels else None
        for name, level in LUMBAR_LEVELS.items()
    }
    sagittal = plan_sagittal(spine, pose, rng)
    poses = _sagittal_poses(spine, pose, movement, rng)
    return SyntheticPatient(frozenset(quirks), spine, pose, protocol, cuts, labels, sagittal, poses)


def _sagittal_poses(
    spine: SyntheticSpine, pose: Pose, movement: float, rng: np.random.Generator
) -> tuple[Pose, Pose]:
    """Two poses in which the middle of the spine is at most `movement` mm from its place."""
    first, other = (movement * _within_unit_ball(rng) for _ in range(2))
    share = _BETWEEN_SAGITTALS_MM / (2 * max(movement, USUAL_MOVEMENT_MM))
    degrees = np.full(3, _DEGREES_PER_MM * movement)
    turned, pivot = pose.moved(rng, degrees, mm=np.zeros(3)), spine.centre(2)
    back_in_place = turned.shift + pose.place(pivot) - turned.place(pivot)
    return (
        Pose(turned.rotation, back_in_place + first),
        Pose(turned.rotation, back_in_place + first + share * (other - first)),
    )


def _within_unit_ball(rng: np.random.Generator) -> Array:
    direction = rng.standard_normal(3)
    return direction / np.linalg.norm(direction) * np.cbrt(rng.random())
