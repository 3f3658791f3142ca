"""The two simple ways of choosing, which a trained selector has to beat."""

from collections.abc import Sequence

import numpy as np

from midslice.arrays import Array
from midslice.labels.levels import LEVELS
from midslice.selection.picks import Pick, Status
from midslice.selection.stack import Stack, middle

LOWEST_THREE = LEVELS[-3:]
FEWEST_SLABS = 2
# Neighbouring lumbar discs lie about 35 mm apart.
DISC_SPACING_MM = (22.0, 48.0)
# L5/S1 dips more than L4/L5 does, and S1/S2 more than either.
LEAST_TILT_STEP_DEGREES = 6.0
STEEPEST_L5_S1_DEGREES = 55.0
COUNTED = "Levels are counted from the lowest slab."


def each_alone(scores: Array, levels: Sequence[str]) -> list[Pick]:
    """The slice paper's way: classify each slice, and take a level's best if any has its class."""
    answers = scores.argmax(axis=1)
    picks = []
    for column, level in enumerate(levels):
        claimed = np.flatnonzero(answers == column)
        if claimed.size:
            picks.append(Pick(level, "selected", int(claimed[scores[claimed, column].argmax()])))
        else:
            picks.append(Pick(level, "not_covered"))
    return picks


def by_geometry(stack: Stack, levels: Sequence[str] = LOWEST_THREE) -> list[Pick]:
    """The middle slice of each slab, taking the lowest slab for L5/S1."""
    runs = stack.runs
    if len(runs) < FEWEST_SLABS or not all(map(stack.is_disc_slab, runs)):
        reason = "The slices are not in one slab a disc, so geometry cannot tell. Use a model."
        return [Pick(level, "failed", reason=reason) for level in levels]
    ranks = [len(LEVELS) - 1 - LEVELS.index(level) for level in levels]
    doubts = _doubts_about_the_count(stack, max(ranks) + 1)
    picks = []
    for level, rank in zip(levels, ranks, strict=True):
        if rank >= len(runs):
            picks.append(Pick(level, "not_covered", reason=f"Only {len(runs)} slabs. {COUNTED}"))
            continue
        run = runs[rank]
        row, even = middle(run), len(run) % 2 == 0
        reasons = list(doubts)
        if even:
            reasons.append("The slab has two middle slices.")
        if not stack.joined[run[:-1]].all():
            reasons.append("The slab lacks a slice.")
        status: Status = "uncertain" if reasons else "selected"
        reason = " ".join([*reasons, COUNTED])
        picks.append(Pick(level, status, row, row - 1 if even else None, reason=reason))
    return picks


def _doubts_about_the_count(stack: Stack, wanted: int) -> list[str]:
    rows = [middle(run) for run in stack.runs[:wanted]]
    gaps = stack.distances[rows[1:], rows[:-1]]
    lowest, above = stack.tilts[[middle(run) for run in stack.runs[:2]]]
    signs = {
        "There are fewer slabs than levels.": len(rows) < wanted,
        "A wide gap between slabs suggests a missing level.": (gaps > DISC_SPACING_MM[1]).any(),
        "A narrow gap between slabs suggests an extra one.": (gaps < DISC_SPACING_MM[0]).any(),
        "The lowest slab is not tilted like L5/S1.": lowest - above < LEAST_TILT_STEP_DEGREES
        or lowest > STEEPEST_L5_S1_DEGREES,
    }
    return [doubt for doubt, holds in signs.items() if holds]
