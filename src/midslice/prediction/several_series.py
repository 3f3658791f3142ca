"""Doubts that arise where a study's axial slices were scanned in several series."""

from collections.abc import Sequence

import numpy as np

from midslice.discs.locate import find_movement
from midslice.prediction.study import StudyPicks
from midslice.scans.axial import Axial
from midslice.scans.choose import axial_candidates
from midslice.scans.joining import comparable
from midslice.scans.pairing import unpaired
from midslice.scans.study import Series
from midslice.selection.evidence import Sagittal
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack

# In three real patients, one slab alone gave a disc's height within 1.6 mm of what all slabs gave.
MOST_MOVEMENT_BETWEEN_MM = 2.5
MOVED_BETWEEN = "The patient seems to have moved between the axial series that were joined."


def with_series_doubts(result: StudyPicks, picks: Sequence[Pick]) -> list[Pick]:
    axial, sagittal = result.axial, result.evidence
    if not (axial and sagittal):
        return list(picks)
    main = [series for series in axial.series if series.weighting == axial.series[0].weighting]
    moved: list[Pick] = []
    for series in main if len(main) > 1 and sagittal.agrees else ():
        own = [p for p in picks if p.slice is not None and _holds(series, axial, p.slice)]
        if _moved_apart(series, [pick.level for pick in own], result, sagittal):
            moved += [*own, *(pick for pick in picks if pick.slice is None)]
    picks = [pick.doubted("movement", MOVED_BETWEEN) if pick in moved else pick for pick in picks]
    passed_over = [
        series
        for series in axial_candidates(result.study, axial.need)
        if series.weighting == main[0].weighting
        and not (series in main or series.non_lumbar or main[0].named)
    ]
    return [_if_scanned_elsewhere(pick, passed_over, main[0], sagittal) for pick in picks]


def _holds(series: Series, axial: Axial, row: int) -> bool:
    return axial.slices[row].shown in series.images


def _moved_apart(series: Series, levels: list[str], result: StudyPicks, sagittal: Sagittal) -> bool:
    """One movement is fitted to all the series, so each must show that movement by itself."""
    spine = sagittal.spine
    discs = [spine.discs[level] for level in levels if level in spine.discs]
    images = [one.images for one in result.sagittal]
    own = find_movement(series.images, images, spine.series, [d.centre for d in discs], result.load)
    if not own.agrees:
        return own.measured
    heights = (
        np.subtract(own.move_point(d.centre), sagittal.movement.move_point(d.centre)) @ d.normal
        for d in discs
    )
    return any(abs(height) > MOST_MOVEMENT_BETWEEN_MM for height in heights)


def _if_scanned_elsewhere(
    pick: Pick, passed_over: list[Series], main: Series, sagittal: Sagittal
) -> Pick:
    for series in passed_over if pick.status == "not_covered" else ():
        stack = Stack.of(unpaired(series.slabs, is_t1=False))
        if sagittal.crossings(stack, [pick.level]).crossed.any() or not comparable(series, main):
            return pick.doubted(
                "slice",
                f"Axial series {series} was not used, and may show it. To use both, join them "
                "in a sample sheet.",
            )
    return pick
