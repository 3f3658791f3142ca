"""Which disc of a column is L5/S1, and whether that is in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from midslice.arrays import Array
from midslice.discs.column import Column
from midslice.discs.view import View
from midslice.labels.levels import LEVELS

# This much must be in view below L5/S1, as a share of the spacing of the discs: most of S1.
SACRUM_IN_VIEW = 0.7
# Training smooths the labels, so even a plain spine reaches only about 0.97.
SURE_LEVEL = 0.95
FAINT = 0.3

NO_SACRUM = "The sacrum is not in view on the sagittal images, so the discs cannot be counted."
SERIES_DISAGREE = "The sagittal series disagree on which disc is L5/S1."
TRANSITIONAL = "The vertebra at the top of the sacrum may be transitional."
HIDDEN_DISC = "A disc is not clearly seen on the sagittal images, so the count may be one off."


@dataclass(frozen=True)
class Numbering:
    """Anchors are the index of L5/S1 in the column. They may lie beyond its end."""

    anchor: int
    probability: float
    other_anchor: int
    other_probability: float
    doubt: str


def number_column(column: Column, view: View, others: Sequence[Column]) -> Numbering:
    """`view` is a slice of the column's series, and `others` are the columns of other series."""
    anchors = np.arange(len(column.discs) + len(LEVELS))
    shifts = [(other, _shift(column, other)) for other in others]
    votes = [column.scores(anchors)]
    votes += [other.scores(anchors + shift) for other, shift in shifts if shift is not None]
    scores = np.mean(votes, axis=0)
    probabilities = np.exp(scores - np.logaddexp.reduce(scores))
    anchor = int(scores.argmax())
    beside = [at for at in (anchor - 1, anchor + 1) if at in anchors]
    other_anchor = max(beside, key=lambda at: scores[at])

    doubt = ""
    if not shows_sacrum(column, anchor, view):
        doubt = NO_SACRUM
    elif dissent := [int(vote.argmax()) for vote in votes if vote.argmax() != anchor]:
        doubt, other_anchor = SERIES_DISAGREE, dissent[0]
    elif column.strengths[lumbar_places(column, anchor)].min() < FAINT:
        doubt = HIDDEN_DISC
    elif probabilities[anchor] < SURE_LEVEL:
        doubt = TRANSITIONAL
    return Numbering(
        anchor,
        float(probabilities[anchor]),
        other_anchor,
        float(probabilities[other_anchor]),
        doubt,
    )


def likeliest_anchor(column: Column) -> int:
    return int(column.scores(np.arange(len(column.discs) + len(LEVELS))).argmax())


def lumbar_places(column: Column, anchor: int) -> Array:
    """The indices of the column's lumbar discs."""
    return np.arange(max(anchor - len(LEVELS) + 1, 0), min(anchor + 1, len(column.discs)))


def _shift(column: Column, other: Column) -> int | None:
    """What to add to a disc's index to find it in the other column. None if they do not meet."""
    steps = other.centres - column.centres[:, None]
    distances = np.linalg.norm(steps - (steps @ column.left)[..., None] * column.left, axis=2)
    here, there = np.nonzero(distances < column.spacing / 2)
    return int(np.median(there - here)) if here.size else None


def shows_sacrum(column: Column, anchor: int, view: View) -> bool:
    if anchor >= len(column.discs):
        return False
    disc = column.discs[anchor]
    return view.holds(disc.centre - SACRUM_IN_VIEW * column.spacing * column.upwards(disc))
