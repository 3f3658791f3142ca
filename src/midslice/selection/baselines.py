"""The ways of choosing that need no training, and the slice paper's own."""

from collections.abc import Sequence

import numpy as np

from midslice.arrays import Array
from midslice.labels.levels import LEVELS
from midslice.selection.choice import choose
from midslice.selection.crossings import Target
from midslice.selection.evidence import Chooser, Evidence, Sagittal
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack
from midslice.selection.terms import SOURCES, not_scanned

# The middle of the expected slab outweighs no slice, which outweighs any slice of another slab.
GEOMETRY_WEIGHTS = {
    "expected_slab": 40.0,
    "middle_of_odd_slab": 10.0,
    "lower_middle_of_even_slab": 10.0,
} | {not_scanned(level): 25.0 for level in LEVELS}


def by_geometry(stack: Stack, levels: Sequence[str] = LEVELS) -> list[Pick]:
    """The middle slice of each slab, taking the lowest slab for L5/S1."""
    return choose(Evidence(stack), Chooser("geometry", levels, GEOMETRY_WEIGHTS))


def by_sagittal(
    stack: Stack, sagittal: Sagittal, levels: Sequence[str] = LEVELS, at: Target = "centre"
) -> list[Pick]:
    """The slice nearest to each disc that was found on the sagittal series."""
    chooser = Chooser("sagittal", levels, SOURCES["sagittal discs"].priors, at=at)
    return choose(Evidence(stack, sagittal=sagittal), chooser)


def each_alone(scores: Array, levels: Sequence[str]) -> list[Pick]:
    """The slice paper's way: classify each slice, and take a level's best if any has its class."""
    answers = scores.argmax(axis=1)
    picks = []
    for column, level in enumerate(levels):
        claimed = np.flatnonzero(answers == column)
        row = int(claimed[scores[claimed, column].argmax()]) if claimed.size else None
        picks.append(Pick(level, "not_covered" if row is None else "selected", row, method="model"))
    return picks
