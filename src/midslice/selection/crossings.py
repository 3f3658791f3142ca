"""How the discs that were found on the sagittal series lie against the axial slices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from midslice.arrays import Array
from midslice.discs.spine import Disc
from midslice.labels.levels import LEVELS
from midslice.selection.stack import Stack

Target = Literal["centre", "canal"]

# A slice passes through a disc if it reaches within this of the mid-height.
HALF_A_DISC_MM = 3.5


@dataclass(frozen=True)
class Crossings:
    """Each array is levels by slices. A level with no disc is NaN, and crosses nothing."""

    offsets: Array
    """From the slice's plane to the point aimed at, in mm towards the head."""
    centre_offsets: Array
    angles: Array
    """Between the slice's plane and the disc's, in degrees."""
    crossed: Array
    """Whether the slice passes through the disc, and shows it."""

    @classmethod
    def of(
        cls,
        discs: Mapping[str, Disc],
        stack: Stack,
        levels: Sequence[str],
        at: Target = "centre",
    ) -> Self:
        """The discs have been moved to where the axial series saw them."""
        discs, nowhere = _with_next_discs(discs), [(np.nan,) * 3] * 3
        found = [discs.get(level) for level in levels]
        places = np.array([(d.centre, d.back, d.normal) if d else nowhere for d in found])
        to_centre, to_back = (places[:, n, None] - stack.centres for n in (0, 1))
        to_target = to_back if at == "canal" else to_centre
        offsets = (to_target * stack.normals).sum(axis=2)
        # Slabs overlap, so a plane that is extended can pass a disc that its image does not show.
        shown = np.linalg.norm(to_target, axis=2) <= stack.radii
        return cls(
            offsets,
            (to_centre * stack.normals).sum(axis=2),
            np.degrees(np.arccos(np.abs(places[:, 2] @ stack.normals.T).clip(0, 1))),
            shown & (np.abs(offsets) <= HALF_A_DISC_MM + stack.step / 2),
        )


def _with_next_discs(discs: Mapping[str, Disc]) -> dict[str, Disc]:
    """With a guess at each disc that is out of view, so that it is not taken for unscanned."""
    every = dict(discs)
    for order in (LEVELS, LEVELS[::-1]):
        for far, near, level in zip(order, order[1:], order[2:], strict=False):
            if level not in every and far in every and near in every:
                step = np.subtract(every[near].centre, every[far].centre)
                centre, back = (tuple(step + end) for end in (every[near].centre, every[near].back))
                every[level] = replace(every[near], centre=centre, back=back, confidence=0.0)
    return every
