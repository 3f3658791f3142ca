"""From the network's maps of one slice to the discs that it shows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from midslice.arrays import Array
from midslice.discs.view import PIXEL_MM, View

Network = Callable[[Array], Array]
"""From a view's pixels to its maps, which have one cell per STRIDE by STRIDE pixels."""

STRIDE = 4
SIDE_MULTIPLE = 32
# The maps: the log-odds of a disc's middle; the vector from the cell to the disc's centre, and
# from there to its back end; and the logits of its level.
HEAT, TO_CENTRE, TO_BACK, LEVEL = 0, slice(1, 3), slice(3, 5), slice(5, 12)
MAP_COUNT = 12
VECTOR_UNIT_MM = 10.0
# Levels are numbered from the head: any disc above L1/L2, the five lumbar discs, the sacrum.
HIGHER, LUMBOSACRAL, SACRAL = 0, 5, 6

FAINTEST = 0.04
SAME_SIGHTING_MM = 10.0
MAX_SIGHTINGS = 40


@dataclass(frozen=True)
class Sighting:
    """What looks like a disc, in patient coordinates (mm)."""

    centre: Array
    to_back: Array
    strength: float
    """The probability that it is a disc."""
    levels: Array
    """The log-probability of each level, from HIGHER to SACRAL."""
    slope: float = 0.0
    """How much it rises for each mm to the left. One slice cannot tell."""


def average(sightings: Sequence[Sighting], weights: Array) -> Sighting:
    weights = weights / weights.sum()
    return Sighting(
        weights @ [sighting.centre for sighting in sightings],
        weights @ [sighting.to_back for sighting in sightings],
        float(weights @ [sighting.strength for sighting in sightings]),
        weights @ [sighting.levels for sighting in sightings],
    )


def cell_positions(rows: int, columns: int) -> Array:
    """The position in the view of each cell of the maps."""
    cells = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
    return (cells * STRIDE + (STRIDE - 1) / 2) * PIXEL_MM


def sight_discs(view: View, network: Network) -> list[Sighting]:
    """Strongest first. Each cell on a disc votes for its centre, and the votes are averaged."""
    padding = -np.array(view.pixels.shape) % SIDE_MULTIPLE
    before = padding // 2
    maps = network(np.pad(view.pixels, np.column_stack([before, padding - before])))
    lit = maps[HEAT] > np.log(FAINTEST / (1 - FAINTEST))
    cells = maps[:, lit].T.astype(float)
    heat = 1 / (1 + np.exp(-cells[:, HEAT]))
    positions = cell_positions(*lit.shape)[lit] - before[::-1] * PIXEL_MM
    votes = positions + cells[:, TO_CENTRE] * VECTOR_UNIT_MM

    sightings = []
    for group in groups_of(votes, heat):
        weights = heat[group] ** 2 / (heat[group] ** 2).sum()
        mean = weights @ cells[group]
        sightings.append(
            Sighting(
                view.to_patient(weights @ votes[group]),
                mean[TO_BACK] * VECTOR_UNIT_MM @ view.axes,
                float(heat[group].max()),
                mean[LEVEL] - np.logaddexp.reduce(mean[LEVEL]),
            )
        )
    return sightings


def groups_of(positions: Array, strengths: Array) -> Iterator[Array]:
    """The indices of the positions around the strongest, then around the strongest of the rest."""
    rest = np.argsort(-strengths, kind="stable")
    for _ in range(MAX_SIGHTINGS):
        if not rest.size:
            return
        near = np.linalg.norm(positions[rest] - positions[rest[0]], axis=1) < SAME_SIGHTING_MM
        yield rest[near]
        rest = rest[~near]
