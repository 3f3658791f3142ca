"""From discs at known places to picks."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from midslice.discs.movement import Movement
from midslice.discs.spine import Disc
from midslice.selection.baselines import by_sagittal
from tests.support.stacks import STEP_MM, discs_at, seen, slabs

FIVE_SLABS, MIDDLES = slabs([5] * 5), [2, 7, 12, 17, 22]


@given(st.floats(-8.7, 8.7).filter(lambda mm: abs(abs(mm) % STEP_MM - STEP_MM / 2) > 0.05))
def test_the_nearest_slice_is_picked_with_its_offset(above):
    picks = by_sagittal(FIVE_SLABS, seen(discs_at(FIVE_SLABS, MIDDLES, above)))

    steps = round(above / STEP_MM)
    assert [(pick.status, pick.slice) for pick in picks] == [
        ("selected", r - steps) for r in MIDDLES
    ]
    assert [pick.offset_mm for pick in picks] == pytest.approx([above - steps * STEP_MM] * 5)


def test_movement_is_added_to_the_discs():
    stack = slabs([45])
    discs = discs_at(replace(stack, centres=stack.centres - [3, 2, 8]), [4, 12, 20, 28, 36])
    assert [p.slice for p in by_sagittal(stack, seen(discs, (3, 2, 8)))] == [4, 12, 20, 28, 36]


def test_a_near_tie_stays_selected_and_offers_the_runner_up():
    clear, tie = (
        by_sagittal(FIVE_SLABS, seen(discs_at(FIVE_SLABS, MIDDLES, mm)))[0] for mm in (0.3, 2.1)
    )
    assert (clear.status, clear.doubt, clear.candidate) == ("selected", "", None)
    assert (tie.status, tie.doubt, tie.slice, tie.candidate) == ("selected", "slice", 2, 1)


def test_a_study_without_its_lowest_slab_keeps_its_levels():
    picks = by_sagittal(FIVE_SLABS.take(np.arange(20)), seen(discs_at(FIVE_SLABS, MIDDLES)))
    assert [pick.slice for pick in picks] == [2, 7, 12, 17, None]
    assert picks[-1].status == "not_covered"


def test_a_mid_height_beyond_the_slab_is_uncertain():
    picks = by_sagittal(FIVE_SLABS, seen(discs_at(FIVE_SLABS, MIDDLES, above=13)))
    assert (picks[0].status, picks[0].doubt, picks[0].slice) == ("uncertain", "slice", 0)


def test_a_plane_that_passes_a_disc_outside_its_image_does_not_cover_it():
    stack = slabs([9], tilts=[0])
    aside = {"L5/S1": Disc((0, -150, 0), (0, -132, 0), (0, 0, 1), 1.0)}
    assert by_sagittal(stack, seen(aside))[-1].status == "not_covered"


def test_where_slabs_cross_the_one_angled_to_the_disc_wins():
    stack = slabs([5, 5], tilts=[5, 30], gaps=[6])
    pick = by_sagittal(stack, seen(discs_at(stack, [7], above=1.6)))[-1]
    assert (pick.slice, pick.angle_deg) == (7, pytest.approx(0, abs=1e-4))


def test_the_canal_of_a_steep_disc_lies_two_slices_above_its_centre():
    stack, tilt = slabs([21], tilts=[0]), np.radians(30)
    back = (0, 18 * np.cos(tilt), 18 * np.sin(tilt))
    sagittal = seen({"L5/S1": Disc((0, 0, 0), back, (0, -np.sin(tilt), np.cos(tilt)), 1.0)})
    centre, canal = (by_sagittal(stack, sagittal, at=at)[-1] for at in ("centre", "canal"))
    assert (centre.slice, canal.slice) == (10, 8)
    assert (canal.offset_mm, canal.angle_deg) == pytest.approx((-2 * STEP_MM, 30))


def test_a_doubtful_level_offers_the_other_numbering():
    discs, other = discs_at(FIVE_SLABS, MIDDLES), discs_at(FIVE_SLABS, MIDDLES[:-1])
    picks = by_sagittal(FIVE_SLABS, seen(discs, other=other, doubt="It may be transitional."))
    assert {(pick.status, pick.doubt) for pick in picks} == {("uncertain", "level")}
    assert [pick.candidate for pick in picks] == [None, 2, 7, 12, 17]


@pytest.mark.parametrize("movement", [Movement(), Movement(measured=True)])
def test_nothing_is_selected_unless_the_series_were_seen_to_agree(movement):
    sagittal = replace(seen(discs_at(FIVE_SLABS, MIDDLES)), movement=movement)
    picks = by_sagittal(FIVE_SLABS, sagittal)
    assert {(pick.status, pick.doubt) for pick in picks} == {("uncertain", "movement")}


def test_slices_that_miss_every_disc_are_doubted_unless_the_series_agree():
    sagittal = seen(discs_at(FIVE_SLABS, MIDDLES), shift=(0, 0, 400))
    unchecked = replace(sagittal, spine=sagittal.movement.move_spine(sagittal.spine))
    for evidence, doubt in ((sagittal, ""), (replace(unchecked, movement=Movement()), "movement")):
        picks = by_sagittal(FIVE_SLABS, evidence)
        assert {(pick.status, pick.doubt) for pick in picks} == {("not_covered", doubt)}


def test_a_scanned_disc_that_the_sagittal_images_miss_is_not_called_unscanned():
    pick = by_sagittal(FIVE_SLABS, seen(discs_at(FIVE_SLABS, MIDDLES[1:])))[0]
    assert (pick.status, pick.slice) == ("uncertain", 2)
