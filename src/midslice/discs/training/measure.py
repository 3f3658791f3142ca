"""How well a finder names and places the discs of labelled slices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from midslice.arrays import Array
from midslice.discs.finder import find_with
from midslice.discs.sightings import Network
from midslice.discs.spine import Spine
from midslice.discs.training.examples import Example, as_large_as_a_spine
from midslice.imaging.plane import Plane
from midslice.labels.levels import LEVELS

RESAMPLES = 2000


@dataclass(frozen=True)
class Measurement:
    """A count is `value` of `of`, and its 95% interval is that of the share. For an error, `of`
    is the number of discs."""

    name: str
    value: float
    of: int
    low: float
    high: float


def measure_examples(network: Network, examples: Sequence[Example]) -> list[Measurement]:
    """On the middle slices that have all five discs labelled, and that did not move."""
    patients: dict[str, list[Example]] = {}
    for example in examples:
        if example.middle and not example.moved and np.isfinite(example.ends[:, 1]).all():
            patients.setdefault(example.patient, []).append(example)
    if not patients:
        return []
    wrong, flagged, cropped_sure, slices_wrong, errors = [], [], [], [], []
    for slices in patients.values():
        spine = find_with(network, [[example.load] for example in slices])
        wrong.append(spine is None or not named_right(spine, slices[spine.series]).all())
        flagged.append(spine is None or bool(spine.doubt))
        cropped = find_with(network, [[partial(_above_sacrum, example)] for example in slices])
        cropped_sure.append(cropped is not None and not cropped.doubt)
        alone = [(find_with(network, [[example.load]]), example) for example in slices]
        slices_wrong.append(any(not (s and named_right(s, example).all()) for s, example in alone))
        errors.append([e for s, example in alone if s for e in plane_errors(s, example)])
    return [
        _count("patients with all five discs named right", np.logical_not(wrong)),
        _count("patients flagged for their level", flagged),
        _count("patients wrong and not flagged", np.greater(wrong, flagged)),
        _count("patients wrong on any one slice alone", slices_wrong),
        _count("patients not flagged when cropped above the sacrum", cropped_sure),
        *_percentiles([np.array(own) for own in errors if own]),
    ]


def measure_negatives(network: Network, pictures: Sequence[Path]) -> list[Measurement]:
    found = [find_with(network, [[partial(as_large_as_a_spine, path)]]) for path in pictures]
    return [_count("pictures taken for a spine", [s is not None for s in found])] if found else []


def named_right(spine: Spine, example: Example) -> Array:
    """For each level, whether its back end is nearer to the label than half the discs' spacing."""
    backs = example.ends[:, 1]
    reach = np.linalg.norm(np.diff(backs, axis=0), axis=1).min() / 2
    return np.array(
        [
            level in spine.discs
            and np.linalg.norm(_in_picture(spine.discs[level].back) - back) < reach
            for level, back in zip(LEVELS, backs, strict=True)
        ]
    )


def plane_errors(spine: Spine, example: Example) -> Iterator[tuple[float, float]]:
    """For each disc named right, its centre's height above the labelled line, and their angle."""
    if not example.has_lines:
        return
    for level, (front, back), right in zip(
        LEVELS, example.ends, named_right(spine, example), strict=True
    ):
        if right:
            along = (back - front) / np.linalg.norm(back - front)
            disc = spine.discs[level]
            height = (_in_picture(disc.centre) - front) @ (along[1], -along[0])
            yield height, np.degrees(np.arcsin(np.clip(_in_picture(disc.normal) @ along, -1, 1)))


def _in_picture(vector: Sequence[float]) -> Array:
    return np.array([vector[1], -vector[2]])


def _above_sacrum(example: Example) -> Plane:
    """Cut through the middle of L5."""
    plane = example.load()
    rows = round(example.ends[-2:, 1, 1].mean() / example.pixel_mm)
    return replace(plane, pixels=plane.pixels[:rows])


def _count(name: str, hits: Sequence[bool] | Array) -> Measurement:
    count = int(np.sum(hits))
    low, high = stats.binomtest(count, len(hits)).proportion_ci(method="wilson")
    return Measurement(name, count, len(hits), round(float(low), 4), round(float(high), 4))


def _percentiles(errors: Sequence[Array]) -> Iterator[Measurement]:
    """The intervals resample patients, since one patient's discs are alike."""
    if not errors:
        return

    def percentiles(patients: Sequence[int] | Array) -> Array:
        return np.percentile(np.abs(np.concatenate([errors[at] for at in patients])), (50, 95), 0)

    draws = np.random.default_rng(0).integers(len(errors), size=(RESAMPLES, len(errors)))
    low, high = np.percentile([percentiles(draw) for draw in draws], (2.5, 97.5), axis=0)
    values, discs = percentiles(range(len(errors))), sum(map(len, errors))
    for column, (error, unit) in enumerate([("height error", "mm"), ("tilt error", "degrees")]):
        for row, statistic in enumerate(["median", "95th percentile"]):
            value, *bounds = (round(float(table[row, column]), 3) for table in (values, low, high))
            yield Measurement(f"{error}, {statistic} ({unit})", value, discs, *bounds)
