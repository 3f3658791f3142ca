"""Find a study's discs on its sagittal series, and how the patient moved before the axial one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from midslice.arrays import Array
from midslice.discs.crossings import REACH_MM
from midslice.discs.finder import find_discs
from midslice.discs.movement import (
    Movement,
    axial_to_compare,
    measure_movement,
    sagittal_to_compare,
)
from midslice.discs.spine import Spine
from midslice.errors import attempt
from midslice.imaging.plane import Geometry, Plane, Vector, as_vector

Slice = TypeVar("Slice", bound=Geometry)

# The coarsest pixels that will do. The finder sees the sagittal slices, and only the search for
# movement the axial ones.
SAGITTAL_MM, AXIAL_MM = 1.25, 1.5
# Once the shift is known: room for a rotation, and for the check 6 mm higher and lower.
SECOND_REACH_MM = 12


def locate_discs(
    axial: Sequence[Slice],
    sagittal: Sequence[Sequence[Slice]],
    load: Callable[[Slice, float], Plane],
    weights: Path | None = None,
) -> tuple[Spine, Movement] | None:
    """None if no lumbar spine is seen. Only a few slices are loaded, each with a pixel size."""
    loaders = [[partial(load, one, SAGITTAL_MM) for one in series] for series in sagittal]
    spine = find_discs(loaders, weights)
    if spine is None:
        return None
    centres = [disc.centre for disc in spine.discs.values()]
    return spine, find_movement(axial, sagittal, spine.series, centres, load)


def find_movement(
    axial: Sequence[Slice],
    sagittal: Sequence[Sequence[Slice]],
    own: int,
    centres: Sequence[Vector],
    load: Callable[[Slice, float], Plane],
) -> Movement:
    """At the discs' `centres`, which were found on the sagittal series numbered `own`."""
    movement = Movement()
    # The discs' own series comes first. But STIR may have too little in common with an axial T1.
    for number in sorted(range(len(sagittal)), key=lambda number: number != own):
        measure = partial(_measure, axial, sagittal[number], centres, load)
        found = measure(np.zeros(3), REACH_MM)
        if found.agrees:
            # The first estimate varies by up to 0.5 mm with where the headers put the crossings.
            again = measure(np.array(found.shift), SECOND_REACH_MM)
            found = again if again.agrees else found
        movement = found if found.measured else movement
        if movement.agrees:
            break
    return movement


def _measure(
    axial: Sequence[Slice],
    sagittal: Sequence[Slice],
    centres: Sequence[Vector],
    load: Callable[[Slice, float], Plane],
    guess: Array,
    across_mm: int,
) -> Movement:
    """The movement, from the slices that cross at the discs if the patient shifted by `guess`."""

    def planes(slices: Sequence[Slice], chosen: list[int], mm: float) -> list[Plane]:
        loaded = (attempt(load, slices[number], mm) for number in chosen)
        return [plane for plane in loaded if isinstance(plane, Plane)]

    rows = axial_to_compare(axial, [as_vector(centre + guess) for centre in centres])
    sides = sagittal_to_compare(sagittal, centres) if rows else []
    shifted = [
        replace(p, origin=as_vector(p.origin + guess)) for p in planes(sagittal, sides, SAGITTAL_MM)
    ]
    rest = measure_movement(planes(axial, rows, AXIAL_MM), shifted, across_mm)
    return replace(rest, shift=as_vector(rest.shift + guess), pivot=as_vector(rest.pivot - guess))
