"""Slab layouts with no pixels."""

import numpy as np

from midslice.discs.movement import Movement
from midslice.discs.spine import Disc, Spine
from midslice.labels.levels import LEVELS
from midslice.selection.evidence import Sagittal
from midslice.selection.stack import Stack

STEP_MM = 4.4


def slabs(sizes, tilts=None, gaps=None):
    """One slab a disc, from head to foot."""
    tilts = tilts or [-6, -3, 0, 8, 25][-len(sizes) :]
    heights = -np.cumsum([0, *(gaps or [35] * (len(sizes) - 1))])
    centres, normals = [], []
    for size, tilt, height in zip(sizes, np.radians(tilts), heights, strict=True):
        normal = np.array([0, -np.sin(tilt), np.cos(tilt)])
        centres += [[0, 0, height] + normal * STEP_MM * (size // 2 - n) for n in range(size)]
        normals += [normal] * size
    numbers = np.repeat(range(len(sizes)), sizes)
    return Stack(np.array(centres), np.array(normals), numbers, np.full(len(numbers), 110.0))


def discs_at(stack, rows, above=0.0, levels=LEVELS):
    """Discs that lie in the planes of these slices, or so many mm above, for the lowest levels."""
    discs = {}
    for level, row in zip(levels[-len(rows) :], rows, strict=True):
        normal = stack.normals[row]
        centre = stack.centres[row] + above * normal
        back = centre + 18 * np.cross(normal, [1, 0, 0])
        discs[level] = Disc(tuple(centre), tuple(back), tuple(normal), 1.0)
    return discs


def seen(discs, shift=(0.0, 0.0, 0.0), **doubt):
    return Sagittal(Spine(discs, **doubt), Movement(shift, agrees=True, measured=True))
