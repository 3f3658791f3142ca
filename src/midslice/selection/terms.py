"""The named terms that speak for or against "slice i is level l", by their source."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.labels.levels import LEVELS
from midslice.selection.calibration import log_probabilities
from midslice.selection.chain import level_pairs
from midslice.selection.evidence import Chooser, Evidence
from midslice.selection.stack import middle

STRONGEST_LOG_ODDS = 8.0
# Offsets count in quarters of a slice, up to one and a half slices.
VOTE_STEP = 0.25
FURTHEST_VOTE = 6.0
# The error of a disc's height: the finder's, and what is left of the patient's movement.
DISC_ERROR_MM = 0.8
DISC_ANGLE_DEGREES = 10.0


class Source(NamedTuple):
    priors: Mapping[str, float]
    """Each term's weight before any training."""
    terms: Callable[[Evidence, Chooser], Arrays]
    """Each term, as an array that broadcasts to levels by slices."""


def _classifier(evidence: Evidence, chooser: Chooser) -> Arrays:
    level, mid_height = level_log_odds(evidence, chooser)
    has_above, has_below = np.r_[False, evidence.stack.joined], np.r_[evidence.stack.joined, False]
    above = np.where(has_above, np.roll(level, 1, 1), 0)
    below = np.where(has_below, np.roll(level, -1, 1), 0)
    return {
        "mid_height": mid_height,
        "mid_height_above": np.where(has_above, np.roll(mid_height, 1), 0),
        "mid_height_below": np.where(has_below, np.roll(mid_height, -1), 0),
        "nothing_above": ~has_above,
        "nothing_below": ~has_below,
        "level": level,
        "level_nearby": (level + above + below) / (1 + has_above + has_below),
    }


def level_log_odds(evidence: Evidence, chooser: Chooser) -> tuple[Array, Array]:
    """Each level's log probability given a mid-height, and the log odds of a mid-height."""
    assert evidence.scores is not None and chooser.calibration is not None
    logs = log_probabilities(chooser.calibration, np.nan_to_num(evidence.scores))
    any_level = np.logaddexp.reduce(logs[:, :-1], axis=1)
    mid_height = np.clip(any_level - logs[:, -1], -STRONGEST_LOG_ODDS, STRONGEST_LOG_ODDS)
    return np.maximum(logs[:, :-1].T - any_level, -STRONGEST_LOG_ODDS), mid_height


def _offset_regressor(evidence: Evidence, chooser: Chooser) -> Arrays:
    assert evidence.offsets is not None
    (offset, likeness), joined = np.nan_to_num(evidence.offsets).T, evidence.stack.joined
    # Each of three slices says where the mid-height lies, in slices from the middle one.
    votes = np.array([np.roll(offset, -step) - step for step in (-1, 0, 1)])
    say = np.array([np.r_[False, joined] / 2, np.ones(len(offset)), np.r_[joined, False] / 2])
    vote = np.average(votes, axis=0, weights=say)
    return {
        "offset": np.minimum(np.abs(vote) / VOTE_STEP, FURTHEST_VOTE),
        "offset_peak": 4 * likeness,
    }


def _slabs(evidence: Evidence, chooser: Chooser) -> Arrays:
    stack = evidence.stack
    rank, offset, even = np.full(len(stack), -1), np.zeros(len(stack)), np.zeros(len(stack), bool)
    for number, run in enumerate(stack.runs):
        if stack.is_disc_slab(run):
            rank[run], offset[run], even[run] = number, run - middle(run), len(run) % 2 == 0
    return {
        "middle_of_odd_slab": (rank >= 0) & ~even & (offset == 0),
        "lower_middle_of_even_slab": even & (offset == 0),
        "upper_middle_of_even_slab": even & (offset == -1),
        "in_disc_slab": rank >= 0,
        "expected_slab": rank == np.array([[slab_rank(level)] for level in chooser.levels]),
    }


def slab_rank(level: str) -> int:
    """How many slabs lie below this level's, if the lowest is L5/S1 and none is left out."""
    return len(LEVELS) - 1 - LEVELS.index(level)


def _tilts(evidence: Evidence, chooser: Chooser) -> Arrays:
    assert chooser.anatomy is not None
    typical, spread = chooser.anatomy.tilts.T[:, :, None]
    return {"unusual_tilt": _penalty(evidence.stack.tilts - typical, spread)}


def _sagittal_discs(evidence: Evidence, chooser: Chooser) -> Arrays:
    assert evidence.sagittal is not None
    crossings = evidence.sagittal.crossings(evidence.stack, chooser.levels, chooser.at)
    return {
        "disc_distance": _penalty(np.nan_to_num(crossings.offsets), DISC_ERROR_MM),
        # Where slabs cross, this favours the one that was angled to the disc.
        "disc_angle": (np.nan_to_num(crossings.angles) / DISC_ANGLE_DEGREES) ** 2,
    }


SOURCES = {
    "classifier": Source(
        {"mid_height": 1.0, "mid_height_above": 0.0, "mid_height_below": 0.0}
        | {"nothing_above": 0.0, "nothing_below": 0.0, "level": 0.3, "level_nearby": 0.7},
        _classifier,
    ),
    "offset regressor": Source({"offset": -2.0, "offset_peak": 1.0}, _offset_regressor),
    "slabs": Source(
        {"middle_of_odd_slab": 0.5, "lower_middle_of_even_slab": 0.5}
        | {"upper_middle_of_even_slab": 0.0, "in_disc_slab": 0.0, "expected_slab": 0.5},
        _slabs,
    ),
    "tilts": Source({"unusual_tilt": -0.5}, _tilts),
    # With this weight, the distance is the log density of Student's t with 4 degrees of freedom.
    "sagittal discs": Source({"disc_distance": -2.5, "disc_angle": -1.5}, _sagittal_discs),
}
# The terms of two levels together. These only ever count against a choice.
PAIR_PRIORS = {"unusual_distance": -1.0, "same_disc_slab": -3.0}


def not_scanned(level: str) -> str:
    """The name of the term for giving this level no slice."""
    return f"not_scanned {level}"


def known_terms(levels: Sequence[str]) -> set[str]:
    of_slices = (name for source in SOURCES.values() for name in source.priors)
    return {*of_slices, *PAIR_PRIORS, *map(not_scanned, levels)}


def choice_terms(evidence: Evidence, chooser: Chooser, rows: Array) -> Arrays:
    """The chooser's terms for these slices: levels by slices, and a last column for no slice."""
    shape, terms = (len(chooser.levels), len(evidence.stack)), {}
    for source in SOURCES.values():
        if source.priors.keys() & chooser.weights.keys():
            for name, term in source.terms(evidence, chooser).items():
                terms[name] = np.c_[np.broadcast_to(term, shape)[:, rows], np.zeros(shape[0])]
    for number, level in enumerate(chooser.levels):
        terms[not_scanned(level)] = np.zeros((shape[0], len(rows) + 1))
        terms[not_scanned(level)][number, -1] = 1
    return {name: term for name, term in terms.items() if name in chooser.weights}


def pair_terms(evidence: Evidence, chooser: Chooser, rows: Array) -> Arrays:
    """The chooser's terms for these slices: level pairs by upper slices by lower slices."""
    if chooser.anatomy is None:
        return {}
    stack, pairs = evidence.stack, level_pairs(len(chooser.levels))
    slabs = stack.slabs[rows]
    of_a_disc = [stack.slabs[run[0]] for run in stack.runs if stack.is_disc_slab(run)]
    together = (slabs[:, None] == slabs) & np.isin(slabs, of_a_disc)
    gaps = np.array([chooser.anatomy.gaps[upper:lower].sum(axis=0) for upper, lower in pairs])
    typical, spread = gaps.reshape(-1, 2).T[:, :, None, None]
    distance = _penalty(stack.distances[np.ix_(rows, rows)] - typical, spread)
    return {
        "unusual_distance": distance,
        "same_disc_slab": np.broadcast_to(together, distance.shape),
    }


def _penalty(deviation: Array, spread: Array | float) -> Array:
    """Grows slowly far out, so that one odd measurement cannot overrule the rest."""
    return np.asarray(np.log1p((deviation / spread) ** 2 / 4))
