"""Each disc's left-right centre and coronal tilt, from the slices on either side of it.

The canal and the arch behind a disc are symmetric, so two slices at the same distance from the
midline look more alike than the slices between them would lead one to expect.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from midslice.arrays import Array
from midslice.discs.column import Column, chain_discs
from midslice.discs.numbering import likeliest_anchor, lumbar_places
from midslice.discs.sightings import SAME_SIGHTING_MM, Sighting, average
from midslice.discs.survey import Survey
from midslice.discs.view import View

# Thinner slices are passed over, so that those looked at lie about this far apart.
STEP_MM = 4.5
MOST_SLICES = 9
ARCH_MARGIN_MM = np.array([22.0, 18.0])
CLEAR_SYMMETRY = 0.25
# How far from the midline a slice still counts, for the disc's centre and for its tilt.
CENTRE_REACH_MM, TILT_REACH_MM = 4.0, 10.0
# In mm squared: (the error of one height / the usual coronal slope) squared.
TILT_SHRINKAGE = 30.0


def centre_column(survey: Survey, index: int, first: Column) -> Column:
    """The column that slice `index` shows, seen afresh on the slices around each disc's midline."""
    step = _step(survey, index)
    low, high = index - 2 * step, index + 2 * step
    while True:
        window = [at for at in range(low, high + 1, step) if survey.view(at)]
        slices = [survey.sight(at, first) for at in window]
        views = [survey.views[at] for at in window]
        column = chain_discs(slices, first.left) or first
        seen = [[_same_place(disc, each, first.left) for each in slices] for disc in column.discs]
        places = lumbar_places(column, likeliest_anchor(column))
        if len(window) < 3 or not places.size:
            return column
        sides = np.array([_side(view, column) for view in views])
        sizes = np.array([[_size(sighting) for sighting in own] for own in seen])
        midlines, clarity = _midlines(views, sides, column, sizes)
        # Where each midline lies in the window, in slices from its first.
        order = np.argsort(sides)
        within = np.interp(midlines[places], sides[order], order)
        unclear = clarity[places].mean() < CLEAR_SYMMETRY
        leans_low = sizes[places, 0].sum() > sizes[places, -1].sum()
        room_low, room_high = low - step >= 0, high + step < len(survey.loaders)
        if (high - low) // step + 1 >= MOST_SLICES:
            break
        if room_low and (within.min() < 1.2 or (unclear and leans_low)):
            low -= step
        elif room_high and (within.max() > len(window) - 2.2 or unclear):
            high += step
        else:
            break
    discs = [
        _at_midline(disc, [sighting for sighting in own if sighting], midline, column)
        for disc, own, midline in zip(column.discs, seen, midlines, strict=True)
    ]
    return replace(column, discs=discs)


def _step(survey: Survey, index: int) -> int:
    here = survey.views[index]
    for apart in (1, -1, 2, -2):
        if there := survey.view(index + apart):
            spacing = abs((there.origin - here.origin) @ here.left / apart)
            return max(round(STEP_MM / max(spacing, 0.1)), 1)
    return 1


def _side(view: View, column: Column) -> float:
    """How far to the left the slice passes the column."""
    return float(view.to_patient(view.from_patient(column.centres.mean(0))) @ column.left)


def _same_place(disc: Sighting, sightings: Sequence[Sighting], left: Array) -> Sighting | None:
    for sighting in sightings:
        apart = sighting.centre - disc.centre
        if apart @ apart - (apart @ left) ** 2 < SAME_SIGHTING_MM**2:
            return sighting
    return None


def _size(sighting: Sighting | None) -> float:
    """A disc looks shorter and fainter towards its sides."""
    return sighting.strength * float(np.linalg.norm(sighting.to_back)) if sighting else 0.0


def _midlines(
    views: Sequence[View], sides: Array, column: Column, sizes: Array
) -> tuple[Array, Array]:
    """For each disc, how far to the left its midline lies, and how clear the symmetry is there."""
    candidates = np.linspace(sides.min(), sides.max(), 8 * len(sides))
    one, another = np.triu_indices(len(views), 2)
    distance = candidates[:, None] - (sides[one] + sides[another]) / 2
    weights = np.exp(-0.5 * (distance / (0.3 * np.ptp(sides) / (len(sides) - 1) + 1e-6)) ** 2)
    weights /= weights.sum(1, keepdims=True) + 0.5
    symmetry = np.array([weights @ _symmetry(views, disc)[one, another] for disc in column.discs])

    order = np.argsort(sides)
    relative = sizes / (sizes.max(1, keepdims=True) + 1e-6)
    scores = symmetry + 0.5 * np.array(
        [np.interp(candidates, sides[order], r[order]) for r in relative]
    )
    # A spine bends gradually, so neighbouring discs have a say.
    places = np.arange(len(column.discs))
    say = 0.5 ** np.abs(places - places[:, None]) * (column.strengths + 1e-3)
    say /= say.sum(1, keepdims=True)
    best = (say @ scores).argmax(1)
    return candidates[best], (say @ symmetry)[places, best]


def _symmetry(views: Sequence[View], disc: Sighting) -> Array:
    """For two slices, their correlation behind the disc, beyond what the slices between give."""
    arch = (disc.centre + 1.6 * disc.to_back)[None]
    patches = [view.around(arch, ARCH_MARGIN_MM).pixels for view in views]
    rows, columns = np.min([patch.shape for patch in patches], axis=0)
    values = np.sqrt([patch[:rows, :columns].ravel() for patch in patches])
    values -= values.mean(1, keepdims=True)
    values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-9
    likeness = values @ values.T
    decay = np.concatenate([[0], np.log(np.diag(likeness, 1).clip(0.01, 1)).cumsum()])
    expected = np.exp(-np.abs(decay - decay[:, None]))
    return np.asarray((likeness - expected) / (1.05 - expected))


def _at_midline(
    disc: Sighting, sightings: Sequence[Sighting], midline: float, column: Column
) -> Sighting:
    left = column.left
    if not (sightings and disc.strength):
        return replace(disc, centre=disc.centre + (midline - disc.centre @ left) * left)
    centres = np.array([sighting.centre for sighting in sightings])
    strengths = np.array([sighting.strength for sighting in sightings]) ** 2
    sides = centres @ left - midline
    middle = average(sightings, strengths * np.exp(-0.5 * (sides / CENTRE_REACH_MM) ** 2))

    up = column.upwards(middle)
    weights = strengths * np.exp(-0.5 * (sides / TILT_REACH_MM) ** 2)
    sides = sides - np.average(sides, weights=weights)
    slope = (weights * sides) @ (centres @ up) / (weights @ sides**2 + TILT_SHRINKAGE)
    centre = middle.centre + (midline - middle.centre @ left) * (left + slope * up)
    return replace(middle, centre=centre, slope=float(slope))
