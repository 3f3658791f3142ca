"""Splits a series into slabs: runs of parallel, evenly spaced slices. It is never one volume."""

from itertools import pairwise
from statistics import fmean, median_low

from midslice.scans.geometry import height_above, sideways, thickness, tilt_between
from midslice.scans.study import Image

PARALLEL_DEGREES = 0.5
SAME_PLACE_MM = 0.2
IN_LINE_MM = 0.5
NEIGHBOUR_SHIFT_MM = 3.0
NEIGHBOUR_GAP_STEPS = (0.7, 1.4)
MAX_STEP_THICKNESSES = 2.5
# A longer gap is a new slab, even where two slabs happen to share a tilt and a line.
MAX_MISSING_IN_A_ROW = 2
LATTICE_TOLERANCE_STEPS = 0.05


def same_place(a: Image, b: Image) -> bool:
    return abs(height_above(a, b)) < SAME_PLACE_MM and tilt_between(a, b) < PARALLEL_DEGREES


def parallel_stacks(images: list[Image]) -> list[list[Image]]:
    """The images by tilt, each group from head to foot."""
    stacks: list[list[Image]] = []
    for image in sorted(images, key=lambda image: (image.centre[::-1], image.column_direction)):
        stack = next((s for s in stacks if tilt_between(image, s[0]) < PARALLEL_DEGREES), None)
        if stack is None:
            stacks.append([image])
        else:
            stack.append(image)
    return [sorted(stack, key=lambda image: -height_above(image, stack[0])) for stack in stacks]


def into_slabs(images: list[Image]) -> list[list[Image]]:
    """Head to foot, within and between slabs. No two images may be at the same place."""
    stacks = parallel_stacks(images)
    step = usual_step(stacks)
    slabs = [slab for stack in stacks for slab in _runs(stack, step)]
    return sorted(slabs, key=lambda slab: -middle_height(slab))


def middle_height(slab: list[Image]) -> float:
    return fmean(image.centre[2] for image in slab)


def missing_slices(slabs: list[list[Image]]) -> int:
    step = usual_step(slabs)
    gaps = [height_above(a, b) for slab in slabs for a, b in pairwise(slab)]
    return sum(max(round(gap / step) - 1, 0) for gap in gaps)


def usual_step(stacks: list[list[Image]]) -> float:
    usual = thickness(stacks[0][0])
    # Where parallel slabs overlap, a slice's neighbour in its own slab is the next but one.
    gaps = []
    for stack in stacks:
        for i, image in enumerate(stack):
            in_line = [b for b in stack[i + 1 : i + 3] if sideways(image, b) < IN_LINE_MM]
            gaps += [height_above(image, below) for below in in_line[:1]]
    gaps = gaps or [height_above(a, b) for stack in stacks for a, b in pairwise(stack)]
    gaps = [gap for gap in gaps if SAME_PLACE_MM <= gap <= MAX_STEP_THICKNESSES * usual]
    if not gaps:
        return usual
    # Missing slices make double gaps, which may outnumber the single ones.
    single = [gap for gap in gaps if abs(2 * gap / median_low(gaps) - 1) < LATTICE_TOLERANCE_STEPS]
    return median_low(single or gaps)


def _runs(stack: list[Image], step: float) -> list[list[Image]]:
    runs: list[list[Image]] = []
    for image in stack:
        fitting = [run for run in runs if _continues(run[-1], image, step)]
        if fitting:
            min(fitting, key=lambda run: sideways(run[-1], image)).append(image)
        else:
            runs.append([image])
    return runs


def _continues(above: Image, image: Image, step: float) -> bool:
    steps, shift = height_above(above, image) / step, sideways(above, image)
    if NEIGHBOUR_GAP_STEPS[0] <= steps <= NEIGHBOUR_GAP_STEPS[1]:
        return shift < NEIGHBOUR_SHIFT_MM
    on_lattice = abs(steps - round(steps)) < LATTICE_TOLERANCE_STEPS
    return on_lattice and shift < IN_LINE_MM and 2 <= round(steps) <= MAX_MISSING_IN_A_ROW + 1
