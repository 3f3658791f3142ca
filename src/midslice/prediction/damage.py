"""Files that are damaged or missing near a disc, which may have moved its pick."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from midslice.errors import attempt
from midslice.imaging.plane import Plane, Vector
from midslice.prediction.study import StudyPicks
from midslice.scans.axial import Axial, Damage
from midslice.selection.picks import Pick

# A little under half the way to the next disc.
DAMAGE_REACH_MM = 15.0
UNEVEN = (
    "This file's slices are unevenly spaced, which NIfTI cannot record, so their positions may be "
    "wrong. Use the DICOM files."
)


def with_damage_shown(result: StudyPicks, picks: Sequence[Pick]) -> list[Pick]:
    """Only the headers say where a slice lies, so the images around each pick are tried here."""
    if result.axial is None:
        return list(picks)
    damage = [*result.axial.damage, *_undecodable(result, result.axial, picks)]
    places = [_place(pick, result, result.axial) for pick in picks]
    stray = [d for d in damage if not any(at and _is_near(d, at) for at in places)]
    shown = []
    for pick, at in zip(picks, places, strict=True):
        pick = _doubted(pick, [d for d in damage if _is_near(d, at)] if at else stray)
        uneven = pick.slice is not None and result.axial.slices[pick.slice].shown.uneven
        shown.append(pick.doubted("slice", UNEVEN) if uneven else pick)
    return shown


def _undecodable(result: StudyPicks, axial: Axial, picks: Sequence[Pick]) -> list[Damage]:
    reasons = {}
    for row in (pick.slice for pick in picks if pick.slice is not None):
        pair = axial.slices[row]
        beside = [axial.slices[other].shown for other in result.around(row, 1)]
        for image in {*pair.images.values(), *beside}:
            plane = attempt(result.load.glance, image)
            if isinstance(plane, Plane) and (blank := _blank_part(plane)):
                reasons[image] = f"{blank} is blank"
    reasons |= {image: error.cause for image, error in result.load.failures.items()}
    return [
        Damage(reasons[image], image.path, pair.centre, pair.normal)
        for pair in axial.slices
        for image in pair.images.values()
        if image in reasons
    ]


def _blank_part(plane: Plane) -> str:
    """A copy that was cut short may keep its full size, and end in zeros."""
    if np.ptp(plane.pixels) == 0:
        return "the image"
    halves = np.array_split(plane.pixels, 2)
    return "half of the image" if any(h.size and np.ptp(h) == 0 for h in halves) else ""


def _place(pick: Pick, result: StudyPicks, axial: Axial) -> Vector | None:
    if pick.slice is not None:
        return axial.slices[pick.slice].centre
    disc = result.spine and result.spine.discs.get(pick.level)
    return disc.centre if disc else None


def _is_near(damage: Damage, place: Vector) -> bool:
    if damage.centre is None or damage.normal is None:
        return True
    return bool(abs(np.subtract(place, damage.centre) @ damage.normal) < DAMAGE_REACH_MM)


def _doubted(pick: Pick, damage: list[Damage]) -> Pick:
    if not damage:
        return pick
    causes = "; ".join(dict.fromkeys(one.reason for one in damage))
    placed = any(one.centre is not None for one in damage)
    if pick.status == "not_covered" and placed:
        reason = f"This disc may lie in slices that cannot be read: {causes}."
        return replace(pick, status="failed", confidence=None, reason=reason, doubt="damage")
    where = "near this disc" if placed else "of the series, perhaps near this disc,"
    return pick.doubted("damage", f"An image {where} is damaged or missing: {causes}.")
