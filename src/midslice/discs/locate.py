"""Find a study's discs on its sagittal series, and how the patient moved before the axial one."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from midslice.discs.finder import find_discs
from midslice.discs.movement import Movement, measure_movement, slices_to_compare
from midslice.discs.spine import Spine
from midslice.errors import attempt
from midslice.imaging.plane import Geometry, Plane

Slice = TypeVar("Slice", bound=Geometry)

# Neither the finder nor the search for movement needs finer pixels.
COARSEST_MM = 1.25


def locate_discs(
    axial: Sequence[Slice],
    sagittal: Sequence[Sequence[Slice]],
    load: Callable[[Slice], Plane],
    weights: Path | None = None,
) -> tuple[Spine, Movement] | None:
    """None if no lumbar spine is seen. Only the few slices that are needed are loaded."""
    spine = find_discs([[partial(load, one) for one in series] for series in sagittal], weights)
    if spine is None:
        return None

    def planes(slices: Sequence[Slice], chosen: list[int]) -> list[Plane]:
        loaded = (attempt(load, slices[number]) for number in chosen)
        return [plane for plane in loaded if isinstance(plane, Plane)]

    centres, movement = [disc.centre for disc in spine.discs.values()], Movement()
    # The discs' own series comes first. But STIR may have too little in common with an axial T1.
    for number in sorted(range(len(sagittal)), key=lambda number: number != spine.series):
        rows, sides = slices_to_compare(axial, sagittal[number], centres)
        found = measure_movement(planes(axial, rows), planes(sagittal[number], sides))
        movement = found if found.measured else movement
        if movement.agrees:
            break
    return spine, movement
