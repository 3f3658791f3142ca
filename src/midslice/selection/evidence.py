"""The terms that speak for or against each choice. Their weights are learned."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import logsumexp

from midslice.arrays import Array
from midslice.labels.levels import LEVELS
from midslice.selection.stack import Stack, middle

# Each term of "slice i is level l", with the weight that it has before any training.
SLICE_TERMS = {
    "mid_height": 1.0,
    "mid_height_above": 0.0,
    "mid_height_below": 0.0,
    "nothing_above": 0.0,
    "nothing_below": 0.0,
    "height_offset": -2.0,
    "height_peak": 1.0,
    "level": 0.3,
    "level_nearby": 0.7,
    "middle_of_odd_slab": 0.5,
    "lower_middle_of_even_slab": 0.5,
    "upper_middle_of_even_slab": 0.0,
    "in_disc_slab": 0.0,
    "expected_slab": 0.5,
    "unusual_tilt": -0.5,
}
# The same for two levels together. These only ever count against a choice.
PAIR_TERMS = {"unusual_distance": -1.0, "same_disc_slab": -3.0}
STRONGEST_LOG_ODDS = 8.0
# Offsets count in quarters of a slice, up to one and a half slices.
VOTE_STEP = 0.25
FURTHEST_VOTE = 6.0


@dataclass(frozen=True)
class Anatomy:
    """Rows of typical value and spread, from the training patients."""

    tilts: Array
    """Of each level, in degrees."""
    gaps: Array
    """From each level to the next, in mm."""


def level_pairs(levels: int) -> list[tuple[int, int]]:
    return list(combinations(range(levels), 2))


def slice_terms(
    log_chances: Array, heights: Array, stack: Stack, levels: Sequence[str], anatomy: Anatomy
) -> Array:
    """Levels by slices by SLICE_TERMS. `log_chances` has a column a level, then one for other."""
    any_level = logsumexp(log_chances[:, :-1], axis=1)
    mid_height = np.clip(any_level - log_chances[:, -1], -STRONGEST_LOG_ODDS, STRONGEST_LOG_ODDS)
    level = np.maximum(log_chances[:, :-1].T - any_level, -STRONGEST_LOG_ODDS)

    has_above, has_below = np.r_[False, stack.joined], np.r_[stack.joined, False]
    above, below = np.roll(mid_height, 1), np.roll(mid_height, -1)
    nearby = level + has_above * np.roll(level, 1, 1) + has_below * np.roll(level, -1, 1)

    # Each of three slices says where the mid-height lies, in slices from the middle one.
    votes = np.array([np.roll(heights[:, 0], -step) - step for step in (-1, 0, 1)])
    say = np.array([has_above / 2, np.ones(len(stack)), has_below / 2])
    vote = np.average(votes, axis=0, weights=say)

    rank, offset, even = np.full(len(stack), -1), np.zeros(len(stack)), np.zeros(len(stack), bool)
    for number, run in enumerate(stack.runs):
        if stack.is_disc_slab(run):
            rank[run], offset[run], even[run] = number, run - middle(run), len(run) % 2 == 0
    expected = np.array([len(LEVELS) - 1 - LEVELS.index(name) for name in levels])
    in_slab = rank >= 0

    terms = {
        "mid_height": mid_height,
        "mid_height_above": has_above * above,
        "mid_height_below": has_below * below,
        "nothing_above": ~has_above,
        "nothing_below": ~has_below,
        "height_offset": np.minimum(np.abs(vote) / VOTE_STEP, FURTHEST_VOTE),
        "height_peak": 4 * heights[:, 1],
        "level": level,
        "level_nearby": nearby / (1 + has_above + has_below),
        "middle_of_odd_slab": in_slab & ~even & (offset == 0),
        "lower_middle_of_even_slab": even & (offset == 0),
        "upper_middle_of_even_slab": even & (offset == -1),
        "in_disc_slab": in_slab,
        "expected_slab": rank == expected[:, None],
        "unusual_tilt": _surprise(stack.tilts, anatomy.tilts[:, :1], anatomy.tilts[:, 1:]),
    }
    return np.stack([np.broadcast_to(terms[name], level.shape) for name in SLICE_TERMS], axis=-1)


def pair_terms(stack: Stack, anatomy: Anatomy) -> Array:
    """Level pairs by upper slices by lower slices by PAIR_TERMS."""
    together = np.zeros((len(stack), len(stack)))
    for run in filter(stack.is_disc_slab, stack.runs):
        together[np.ix_(run, run)] = 1
    pairs = level_pairs(len(anatomy.tilts))
    terms = np.empty((len(pairs), *together.shape, len(PAIR_TERMS)))
    for number, (upper, lower) in enumerate(pairs):
        typical, spread = anatomy.gaps[upper:lower].sum(axis=0)
        terms[number] = np.stack([_surprise(stack.distances, typical, spread), together], axis=-1)
    return terms


def _surprise(value: Array, typical: Array, spread: Array) -> Array:
    """Grows slowly far out, so that one odd measurement cannot overrule the pictures."""
    return np.asarray(np.log1p(((value - typical) / spread) ** 2 / 4))
