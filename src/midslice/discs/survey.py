"""Look through one sagittal series for the spine, decoding as few of its slices as will do."""

from collections.abc import Callable, Sequence

import numpy as np

from midslice.arrays import Array
from midslice.discs.column import Column, chain_discs
from midslice.discs.numbering import likeliest_anchor, lumbar_places
from midslice.discs.sightings import Network, Sighting, sight_discs
from midslice.discs.view import View, upright
from midslice.errors import InputError, TransientError
from midslice.imaging.plane import Plane

Loader = Callable[[], Plane]

# Where to look for the spine, as shares of the series' width.
SEARCH_ORDER = (0.5, 0.35, 0.65, 0.2, 0.8)
# A lumbar spine shows at least this many discs this clearly.
FEWEST_DISCS, CLEAR = 3, 0.7
# The discs of a neck, and of the chest just below it, lie closer than this.
NARROWEST_SPACING_MM = 23.0
NEAR_ENOUGH_MM = 4.0
MARGIN_MM = np.array([60.0, 70.0])


class Survey:
    """A series' slices and what the network sees on them, each worked out at most once."""

    def __init__(self, loaders: Sequence[Loader], network: Network) -> None:
        self.loaders, self.network = loaders, network
        self.views: dict[int, View] = {}
        self.errors: dict[int, InputError] = {}
        self.sightings: dict[int, list[Sighting]] = {}

    def view(self, index: int) -> View | None:
        """None for a damaged slice, and beyond the series."""
        if 0 <= index < len(self.loaders) and index not in self.views | self.errors:
            try:
                self.views[index] = upright(self.loaders[index]())
            except TransientError:
                raise
            except InputError as error:
                self.errors[index] = error
        return self.views.get(index)

    def sight(self, index: int, near: Column | None = None) -> list[Sighting]:
        """Once the column is known, only its surroundings need to be looked at."""
        if index not in self.sightings and (view := self.view(index)):
            part = view.around(near.centres, MARGIN_MM) if near else view
            self.sightings[index] = sight_discs(part, self.network)
        return self.sightings.get(index, [])

    def search(self) -> tuple[int, Column] | None:
        """The first slice that shows a lumbar spine, from the middle outwards, and its column."""
        count = len(self.loaders)
        for share in SEARCH_ORDER:
            nearest = sorted(range(count), key=lambda index: abs(index - share * (count - 1)))
            index = next((index for index in nearest if self.view(index)), None)
            if index is None:
                return None
            column = chain_discs([self.sight(index)], self.views[index].left)
            if column and is_lumbar(column):
                return index, column
        return None

    def nearest(self, point: Array, start: int) -> int:
        """The slice nearest to the point, as far as `start` and one neighbour tell."""
        here = self.views[start]
        distance = (point - here.origin) @ here.left
        if abs(distance) < NEAR_ENOUGH_MM or not (beside := self.view(start + 1)):
            return start
        spacing = (beside.origin - here.origin) @ here.left
        index = start + round(distance / spacing) if spacing else start
        return index if self.view(index) else start


def is_lumbar(column: Column) -> bool:
    places = lumbar_places(column, likeliest_anchor(column))
    return (
        places.size > 0
        and (column.strengths > CLEAR).sum() >= FEWEST_DISCS
        and column.spacing >= NARROWEST_SPACING_MM
    )
