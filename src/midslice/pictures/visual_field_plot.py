"""Humphrey test patterns, and a field's greyscale plot as a clinic prints it."""

import hashlib
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from midslice.arrays import Array

Eye: TypeAlias = Literal["right", "left"]

PLOT_PIXELS = 240
CELLS = 10
"""Both patterns fit a grid of 10 by 10 points, with fixation at its centre."""
BRIGHTEST_DB = 38.0
BLUR_CELLS = 0.4


@dataclass(frozen=True)
class Pattern:
    """Points are numbered row by row from the top, left to right, as for a right eye."""

    name: str
    spacing_degrees: int
    rows: tuple[range, ...]
    """The grid columns that each row of the grid tests."""
    blind_spot: tuple[int, ...] = ()
    """Counted from 0."""

    @property
    def tested(self) -> Array:
        return np.array([[column in row for column in range(CELLS)] for row in self.rows])

    @property
    def points(self) -> int:
        return sum(map(len, self.rows))

    @property
    def degrees(self) -> tuple[Array, Array]:
        """Each point's distance from fixation, towards the temple and upwards."""
        row, column = np.nonzero(self.tested)
        centre = (CELLS - 1) / 2
        return (column - centre) * self.spacing_degrees, (centre - row) * self.spacing_degrees

    def mirror(self, values: Array) -> Array:
        """Turns a left eye's values from printed order to right-eye order, and back."""
        ends = np.cumsum([len(row) for row in self.rows])
        return np.concatenate([row[::-1] for row in np.split(values, ends)])


_UPPER_24 = (range(0), range(3, 7), range(2, 8), range(1, 9), range(9))
_UPPER_10 = (range(4, 6), range(2, 8), range(1, 9), range(1, 9), range(10))
HUMPHREY_24_2 = Pattern("24-2", 6, _UPPER_24 + _UPPER_24[::-1], blind_spot=(25, 34))
HUMPHREY_10_2 = Pattern("10-2", 2, _UPPER_10 + _UPPER_10[::-1])


@dataclass(frozen=True)
class VisualField:
    pattern: Pattern
    eye: Eye
    decibels: Array
    """Sensitivities in right-eye order, whichever the eye."""

    def fingerprint(self) -> str:
        shown = self.decibels.astype(float).clip(0, BRIGHTEST_DB) + 0.0
        return hashlib.sha256(self.eye.encode() + shown.tobytes()).hexdigest()

    def plot(self) -> Array:
        """uint8 RGB, as the patient sees it: black is blind, and the blind spot is temporal."""
        tested = self.pattern.tested
        grid = np.zeros(tested.shape)
        grid[tested] = self.decibels.clip(0, BRIGHTEST_DB)
        cell = (np.arange(PLOT_PIXELS) + 0.5) * CELLS / PLOT_PIXELS
        nearness = np.exp(-0.5 * ((cell[:, None] - np.arange(CELLS) - 0.5) / BLUR_CELLS) ** 2)
        smooth = (nearness @ grid @ nearness.T) / (nearness @ tested @ nearness.T)
        inside = tested[np.ix_(cell.astype(int), cell.astype(int))]
        grey = np.where(inside, np.rint(smooth / BRIGHTEST_DB * 240), 255).astype(np.uint8)
        axis = slice(PLOT_PIXELS // 2 - 1, PLOT_PIXELS // 2 + 1)
        grey[axis] = grey[:, axis] = 0
        return np.dstack([grey if self.eye == "right" else grey[:, ::-1]] * 3)
