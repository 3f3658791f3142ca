"""Several classes as two-class problems, and their answers as class scores again."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

import numpy as np

from midslice.arrays import Array

Coding = Literal["one_vs_one", "one_vs_all", "joint"]
"""`joint` is the single problem of all classes at once, which an SVM cannot solve."""

LEFT_OUT = -1


def problems(coding: Coding, classes: int) -> Array:
    """One row per problem, giving each class's side in it (from 0), or LEFT_OUT."""
    if coding not in ("one_vs_one", "one_vs_all", "joint"):
        raise ValueError(f"Unknown coding {coding!r}; use one_vs_one, one_vs_all or joint")
    if coding == "joint" or classes == 2:
        return np.arange(classes)[None]
    if coding == "one_vs_all":
        return 1 - np.eye(classes, dtype=int)
    sides = np.full((classes * (classes - 1) // 2, classes), LEFT_OUT)
    for row, pair in zip(sides, combinations(range(classes), 2), strict=True):
        row[list(pair)] = 0, 1
    return sides


def members(sides: Array, labels: Array) -> tuple[Array, Array]:
    """The rows that take part in one problem, and the side of each."""
    rows = np.flatnonzero(sides[labels] != LEFT_OUT)
    return rows, sides[labels[rows]]


def decode_margins(sides: Array, margins: Array) -> Array:
    """Each class's mean hinge loss, negated. A margin, one a problem, is positive for side 0."""
    return -_mean_loss(sides, np.maximum(0, 1 - margins) / 2, np.maximum(0, 1 + margins) / 2)


def decode_probabilities(sides: Array, probabilities: Sequence[Array]) -> Array:
    """Each class's mean quadratic loss, negated, from each problem's probabilities of its sides."""
    if sides.max() > 1:
        return probabilities[0]
    first, second = np.stack(probabilities, axis=2).astype(float).transpose(1, 0, 2)
    # With u = 2p - 1, the loss (1 - u)^2 / 2 is twice the other side's probability squared.
    return -_mean_loss(sides, 2 * second**2, 2 * first**2)


def _mean_loss(sides: Array, if_first: Array, if_second: Array) -> Array:
    total = if_first @ (sides == 0) + if_second @ (sides == 1)
    return np.asarray(total / (sides != LEFT_OUT).sum(axis=0))
