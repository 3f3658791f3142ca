"""Reviewed labels in place of a method's picks."""

import math
from collections.abc import Mapping
from dataclasses import replace

from midslice.labels.levels import LEVELS
from midslice.prediction.study import StudyPicks
from midslice.scans.axial import Axial
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack

SAME_PLANE_MM = 1.0


def with_labels(result: StudyPicks, axial: Axial, labels: Mapping[str, int | None]) -> StudyPicks:
    """`labels` count among `axial`'s slices, which may be of another series than the picks."""
    picks = {pick.level: _moved(pick, result.axial, axial) for pick in result.picks}
    result = replace(result, axial=axial, other_picks=())
    for level, pick in picks.items():
        if pick.slice is not None and _contradicted(level, pick.slice, labels):
            picks[level] = pick.doubted("level", "It contradicts another level's reviewed label.")
    picks |= {level: _reviewed(level, row, result) for level, row in labels.items()}
    return replace(result, picks=[picks[level] for level in LEVELS if level in picks])


def _reviewed(level: str, row: int | None, result: StudyPicks) -> Pick:
    if row is None:
        return Pick(level, "not_covered", reason="Reviewed as not scanned.", method="reviewed")
    pick, sagittal = Pick(level, "selected", row, method="reviewed"), result.evidence
    if result.axial is None or sagittal is None:
        return pick
    # The reviewer may have renumbered the discs, so this is whichever one the slice crosses.
    found = sagittal.crossings(Stack.of([result.axial.slices[row]]), list(sagittal.spine.discs))
    if not found.crossed.any():
        return pick
    offset, angle = found.centre_offsets[found.crossed][0], found.angles[found.crossed][0]
    return replace(pick, offset_mm=float(offset), angle_deg=float(angle))


def _moved(pick: Pick, old: Axial | None, new: Axial) -> Pick:
    """To the nearest slice of the labelled series."""
    if old is None or old.slices == new.slices:
        return pick
    if pick.slice is None:
        return replace(pick, candidate=None)
    centre, normal = old.slices[pick.slice].centre, old.slices[pick.slice].normal
    away, row = min(
        (
            abs(
                math.fsum((a - b) * n for a, b, n in zip(pair.centre, centre, normal, strict=True))
            ),
            row,
        )
        for row, pair in enumerate(new.slices)
    )
    pick = replace(pick, slice=row, candidate=None)
    if away <= SAME_PLANE_MM:
        return pick
    reason = f"It was picked in another series than the labelled one, {away:.1f} mm from here."
    return replace(pick, offset_mm=None, angle_deg=None).doubted("slice", reason)


def _contradicted(level: str, row: int, labels: Mapping[str, int | None]) -> bool:
    return any(
        (LEVELS.index(other) - LEVELS.index(level)) * (labelled - row) <= 0
        for other, labelled in labels.items()
        if labelled is not None and other != level
    )
