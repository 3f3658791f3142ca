"""Find and name the lumbar discs on a study's sagittal series."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from midslice.discs.column import Column, chain_discs
from midslice.discs.midline import centre_column
from midslice.discs.numbering import likeliest_anchor, lumbar_places, number_column, shows_sacrum
from midslice.discs.sightings import Network
from midslice.discs.spine import Disc, Spine
from midslice.discs.survey import Loader, Survey
from midslice.discs.weights import load_network
from midslice.labels.levels import LEVELS


def find_discs(series: Sequence[Sequence[Loader]], weights: Path | None = None) -> Spine | None:
    """The discs from L1/L2 to L5/S1 that are in view, or None if no lumbar spine is seen.

    Each series is its slices from side to side, best series first. Only a few slices are loaded,
    and one that raises InputError is passed over. `weights` replaces the shipped network.
    """
    return find_with(load_network(weights), series)


def find_with(network: Network, series: Sequence[Sequence[Loader]]) -> Spine | None:
    """One series gives the positions, since patients move between series. All give the count."""
    surveys = [Survey(loaders, network) for loaders in series]
    hits = {at: hit for at, survey in enumerate(surveys) if (hit := survey.search())}
    if not hits:
        return None

    def coverage(at: int) -> tuple[bool, int]:
        index, column = hits[at]
        anchor = likeliest_anchor(column)
        sacrum = shows_sacrum(column, anchor, surveys[at].views[index])
        return sacrum, lumbar_places(column, anchor).size

    main = max(hits, key=coverage)
    index, first = hits[main]
    column = centre_column(surveys[main], index, first)
    others = [
        _near_midline(surveys[at], *hits[at], column)
        for at in hits
        if at != main and coverage(at)[0]
    ]
    numbering = number_column(column, surveys[main].views[index], others)
    discs = _named(column, numbering.anchor, numbering.probability)
    if not discs:
        return None
    other = _named(column, numbering.other_anchor, numbering.other_probability)
    return Spine(discs, other if other and numbering.doubt else None, numbering.doubt, main)


def _near_midline(survey: Survey, index: int, column: Column, main: Column) -> Column:
    """The column of another series, from its slice nearest to the main series' lowest discs."""
    lowest = main.centres[lumbar_places(main, likeliest_anchor(main))[-2:]]
    nearest = survey.nearest(lowest.mean(0), index) if lowest.size else index
    return chain_discs([survey.sight(nearest, column)], column.left) or column


def _named(column: Column, anchor: int, probability: float) -> dict[str, Disc]:
    discs = {}
    for place in lumbar_places(column, anchor):
        disc = column.discs[place]
        normal = (column.upwards(disc) - disc.slope * column.left) / np.hypot(1, disc.slope)
        centre, back, normal = np.array([disc.centre, disc.centre + disc.to_back, normal]).tolist()
        level = LEVELS[place - anchor - 1]
        discs[level] = Disc(tuple(centre), tuple(back), tuple(normal), disc.strength * probability)
    return discs
