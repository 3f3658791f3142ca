"""Chain the sightings into a column of discs, and weigh each way of numbering it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from midslice.arrays import Array
from midslice.discs.sightings import HIGHER, LUMBOSACRAL, SACRAL, Sighting, average, groups_of
from midslice.imaging.plane import cross

# A chain gains each disc's strength less this, and loses what each step costs.
DISC_COST = 0.1
SKIP_COST = 0.5
# A gap of this many usual spacings hides a disc: one that is fused, or lost beside metal.
HIDDEN_GAP = 1.62


@dataclass(frozen=True)
class Column:
    """Discs from head to foot, with none left out. An unseen one has no strength."""

    discs: Sequence[Sighting]
    left: Array
    """The normal of the slices, towards the patient's left."""

    @property
    def centres(self) -> Array:
        return np.array([disc.centre for disc in self.discs])

    @property
    def strengths(self) -> Array:
        return np.array([disc.strength for disc in self.discs])

    @cached_property
    def spacing(self) -> float:
        return float(np.median(np.linalg.norm(np.diff(self.centres, axis=0), axis=1)))

    def upwards(self, disc: Sighting) -> Array:
        """The disc's normal within the slice."""
        return np.array(cross(self.left, disc.to_back)) / np.linalg.norm(disc.to_back)

    def scores(self, anchors: Array) -> Array:
        """The mean log-probability of the discs' levels, if the disc at each anchor is L5/S1.

        An anchor is an index into `discs`, and may lie beyond them. The discs are averaged, not
        summed, since the network names them all from the same signs.
        """
        places = np.arange(len(self.discs))
        levels = np.clip(LUMBOSACRAL + places - anchors[:, None], HIGHER, SACRAL)
        named = np.array([disc.levels for disc in self.discs])
        # A high disc says little about where the sacrum begins.
        weights = self.strengths * (1.05 - np.exp(named[:, HIGHER]))
        return named[places, levels] @ weights / weights.sum()


def chain_discs(slices: Sequence[Sequence[Sighting]], left: Array) -> Column | None:
    """The best chain through what parallel slices show. None with fewer than two discs."""
    discs = sorted(_merge(slices, left), key=lambda disc: -disc.centre[2])
    if len(discs) < 2:
        return None
    costs = _step_costs(discs, left)
    gains = np.array([disc.strength for disc in discs]) - DISC_COST
    previous = np.full(len(discs), -1)
    for lower in range(1, len(discs)):
        reached = gains[:lower] - costs[:lower, lower]
        if reached.max() > 0:
            previous[lower] = reached.argmax()
            gains[lower] += reached.max()
    chain = [int(gains.argmax())]
    while previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    if len(chain) < 2:
        return None
    return _with_hidden_discs(Column([discs[at] for at in reversed(chain)], left))


def _merge(slices: Sequence[Sequence[Sighting]], left: Array) -> list[Sighting]:
    """One sighting for each place at which any of the slices shows a disc."""
    seen = [sighting for sightings in slices for sighting in sightings]
    centres = np.reshape([sighting.centre for sighting in seen], (-1, 3))
    strengths = np.array([sighting.strength for sighting in seen])
    groups = groups_of(centres - np.outer(centres @ left, left), strengths)
    return [average([seen[at] for at in group], strengths[group] ** 2) for group in groups]


def _step_costs(discs: Sequence[Sighting], left: Array) -> Array:
    """From each disc down to each other. Neighbours lie about one disc's length apart."""
    centres = np.array([disc.centre for disc in discs])
    to_back = np.array([disc.to_back for disc in discs])
    lengths = 2 * np.linalg.norm(to_back, axis=1)
    backwards = to_back[:, None] + to_back
    backwards /= np.linalg.norm(backwards, axis=2, keepdims=True) + 1e-9
    steps = centres - centres[:, None]
    drop = np.maximum((steps * np.cross(backwards, left)).sum(2), 1e-3)
    slip = (steps * backwards).sum(2) / drop
    ratio = np.log(drop / np.maximum(np.maximum.outer(lengths, lengths), 1))
    single, double = (ratio + 0.05) ** 2, (ratio - 0.65) ** 2
    return np.minimum(2 * single, SKIP_COST + 4 * double) + 2 * slip**2


def _with_hidden_discs(column: Column) -> Column:
    discs = [column.discs[0]]
    for upper, lower in zip(column.discs, column.discs[1:], strict=False):
        if np.linalg.norm(lower.centre - upper.centre) > HIDDEN_GAP * column.spacing:
            centre, to_back = (upper.centre + lower.centre) / 2, (upper.to_back + lower.to_back) / 2
            discs.append(Sighting(centre, to_back, 0.0, np.zeros_like(upper.levels)))
        discs.append(lower)
    return Column(discs, column.left)
