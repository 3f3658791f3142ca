"""Why a pick needs a second look."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from midslice.arrays import Array
from midslice.selection.evidence import Chooser, Evidence, Sagittal
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack, middle
from midslice.selection.terms import slab_rank

FEWEST_SLABS = 2
# Neighbouring lumbar discs lie about 35 mm apart, and those of the neck about 18 mm.
DISC_SPACING_MM = (22.0, 48.0)
# L5/S1 dips more than L4/L5 does, and S1/S2 more than either.
LEAST_TILT_STEP_DEGREES = 6.0
STEEPEST_L5_S1_DEGREES = 55.0
# The nearest slice is at most half a step from a mid-height that was scanned.
HEIGHT_TOLERANCE_MM = 1.0
LEAST_LEVEL_SUPPORT = math.log(0.1)

NEAR_TIE = "The candidate is almost as near to the mid-height."
COUNTED = "The level was only counted from the lowest slab."


def of_choice(
    pick: Pick, rivals: Mapping[int | None, float], evidence: Evidence, chooser: Chooser
) -> Pick:
    """`rivals` are the level's other choices with their probabilities, the likeliest first."""
    runner_up = next((row for row in rivals if row is not None), None)
    if evidence.sagittal:
        return _at_a_disc(pick, runner_up, evidence.sagittal, evidence.stack, chooser)
    if chooser.method == "geometry":
        return replace(pick, confidence=None)
    confidence = pick.confidence or 0.0
    sure, reviewed = confidence >= chooser.confidence, replace(pick, candidate=runner_up)
    if pick.slice is None:
        if sure:
            return replace(pick, reason="No slice lies at this disc.")
        return reviewed.doubted("level", "Probably no slice lies at this disc.")
    if not sure:
        if runner_up is None or next(iter(rivals)) is None:
            return reviewed.doubted("level", "This disc may not have been scanned.")
        if not evidence.stack.are_neighbours(pick.slice, runner_up):
            return reviewed.doubted("level", "The candidate may be the right slice.")
        if not chooser.selects_near_ties or confidence + rivals[runner_up] < chooser.confidence:
            return reviewed.doubted("slice", "The candidate may be the right slice.")
    if evidence.stack.is_edge(pick.slice):
        reason = "A neighbouring slice was not scanned, and may have been the better one."
        return reviewed.doubted("slice", reason)
    return pick if sure else replace(reviewed, doubt="slice", reason=NEAR_TIE)


def _at_a_disc(
    pick: Pick, runner_up: int | None, sagittal: Sagittal, stack: Stack, chooser: Chooser
) -> Pick:
    disc, of_slice = sagittal.spine.discs.get(pick.level), pick.confidence or 0.0
    pick = replace(pick, confidence=of_slice * disc.confidence if disc else None)
    if pick.slice is None:
        unseen = "The sagittal images do not show this disc, and no axial slice seems to lie there."
        return replace(pick, reason="No axial slice passes through this disc." if disc else unseen)
    if disc is None:
        reason = "The sagittal images do not show this disc, so its place is only estimated."
        return replace(pick, candidate=runner_up).doubted("slice", reason)
    crossings, place = sagittal.crossings(stack, [pick.level], chooser.at), (0, pick.slice)
    pick = replace(
        pick,
        offset_mm=float(crossings.centre_offsets[place]),
        angle_deg=float(crossings.angles[place]),
    )
    away = np.abs(crossings.offsets[crossings.crossed]).min()
    if away > stack.step / 2 + HEIGHT_TOLERANCE_MM:
        reason = f"The mid-height was not scanned: the nearest slice is {away:.1f} mm from it."
        return replace(pick, candidate=runner_up).doubted("slice", reason)
    if of_slice < chooser.confidence:
        return replace(pick, candidate=runner_up, doubt="slice", reason=NEAR_TIE)
    return pick


def of_sagittal(
    picks: list[Pick], others: list[Pick] | None, sagittal: Sagittal, support: float | None
) -> list[Pick]:
    """`others` are the picks by the other numbering. `support` is a classifier's for the levels."""
    spine, movement = sagittal.spine, sagittal.movement
    if spine.doubt:
        picks = [pick.doubted("level", spine.doubt) for pick in picks]
    if others:
        picks = [_offering(pick, other.slice) for pick, other in zip(picks, others, strict=True)]
    picked = any(pick.slice is not None for pick in picks)
    if picked and support is not None and support < LEAST_LEVEL_SUPPORT:
        reason = "The axial model and the sagittal images name the levels differently."
        picks = [pick.doubted("level", reason) for pick in picks]
    # Also with no pick: slices that miss every disc may only have wrong positions.
    if not sagittal.agrees:
        reason = (
            "The axial and sagittal images do not agree where they cross. The patient may have "
            "moved far between them, or they may be of two people."
            if movement.measured
            else "Movement between the axial and sagittal images could not be measured."
        )
        picks = [pick.doubted("movement", reason) for pick in picks]
    return picks


def _offering(pick: Pick, other: int | None) -> Pick:
    reason = pick.reason.replace(NEAR_TIE, "").strip()
    offer = (
        "By the other numbering, this disc was not scanned."
        if other is None
        else "By the other numbering, the candidate is this level's slice."
    )
    return (
        pick if pick.slice == other else replace(pick, candidate=other, reason=f"{reason} {offer}")
    )


def against_geometry(stack: Stack) -> str:
    """Why the slabs alone cannot give any level, or nothing."""
    if len(stack.runs) < FEWEST_SLABS or not all(map(stack.is_disc_slab, stack.runs)):
        return "The axial slices are not in one slab per disc, so their positions tell no level."
    if np.median(_gaps(stack, len(stack.runs))) < DISC_SPACING_MM[0]:
        return "The axial slabs lie too close together to be those of an adult's lumbar discs."
    return ""


def of_counting(picks: list[Pick], stack: Stack) -> list[Pick]:
    """Nothing but the slabs' order names these levels, so none is ever `selected`."""
    gaps = _gaps(stack, max(slab_rank(pick.level) for pick in picks) + 1)
    lowest, above = stack.tilts[[middle(run) for run in stack.runs[:2]]]
    signs = {
        "A wide gap between slabs suggests a missing level.": (gaps > DISC_SPACING_MM[1]).any(),
        "A narrow gap between slabs suggests an extra one.": (gaps < DISC_SPACING_MM[0]).any(),
        "The lowest slab is not tilted like L5/S1.": lowest - above < LEAST_TILT_STEP_DEGREES
        or lowest > STEEPEST_L5_S1_DEGREES,
    }
    reason = " ".join([COUNTED, *(sign for sign, holds in signs.items() if holds)])
    return [_counted(pick.doubted("level", reason), stack) for pick in picks]


def _counted(pick: Pick, stack: Stack) -> Pick:
    if pick.slice is None:
        return replace(pick, reason=f"There are only {len(stack.runs)} slabs. {COUNTED}")
    run = stack.runs[slab_rank(pick.level)]
    if len(run) % 2 == 0:
        pick = replace(pick, candidate=pick.slice - 1)
        pick = pick.doubted("slice", "The slab has two middle slices.")
    whole = stack.joined[run[:-1]].all()
    return pick if whole else pick.doubted("slice", "The slab lacks a slice.")


def _gaps(stack: Stack, slabs: int) -> Array:
    rows = [middle(run) for run in stack.runs[:slabs]]
    return np.asarray(stack.distances[rows[1:], rows[:-1]])
