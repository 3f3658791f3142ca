import numpy as np
import pytest

from midslice.selection.baselines import by_geometry, each_alone
from midslice.selection.outcomes import judge
from midslice.selection.picks import Pick
from tests.support.stacks import slabs

LOWEST_THREE = ["L3/L4", "L4/L5", "L5/S1"]
# The public data set's first 11 patients: slabs, slices a slab, and the radiologist's slices.
REAL_PATIENTS = [
    (3, 4, (3, 7, 11)),
    *[(3, 5, (3, 8, 13))] * 6,
    (5, 4, (11, 14, 18)),
    (3, 4, (3, 7, 10)),
    (3, 4, (3, 7, 11)),
    (4, 4, (6, 11, 14)),
]


def test_geometry_is_exact_for_28_of_33_real_discs_and_within_one_for_all():
    outcomes = []
    for count, size, labels in REAL_PATIENTS:
        stack = slabs([size] * count)
        for pick, number in zip(by_geometry(stack, LOWEST_THREE), labels, strict=True):
            outcomes.append(judge(pick, number - 1, stack, "S-0", 0))

    assert (sum(o.exact for o in outcomes), sum(o.within_one for o in outcomes)) == (28, 33)
    assert sum(o.error_mm for o in outcomes) == pytest.approx(5 * 4.4)


def test_a_level_that_was_only_counted_is_never_selected():
    picks = by_geometry(slabs([5, 4, 5]))

    assert [(p.status, p.slice, p.candidate) for p in picks] == [
        *[("not_covered", None, None)] * 2,
        ("uncertain", 2, None),
        ("uncertain", 7, 6),
        ("uncertain", 11, None),
    ]
    assert all("counted from the lowest slab" in p.reason and p.doubt == "level" for p in picks)


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ({"gaps": [35, 70]}, "missing level"),
        ({"gaps": [35, 18]}, "extra"),
        ({"tilts": [-4, 0, 3]}, "not tilted like L5/S1"),
    ],
)
def test_geometry_doubts_its_count(layout, cause):
    for pick in by_geometry(slabs([3, 3, 3], **layout), LOWEST_THREE):
        assert cause in pick.reason


@pytest.mark.parametrize("stack", [slabs([25]), slabs([3] * 4, gaps=[18] * 3)], ids=["one", "neck"])
def test_geometry_declines_slices_that_are_not_lumbar_slabs(stack):
    assert {(pick.status, pick.slice) for pick in by_geometry(stack)} == {("failed", None)}


def test_the_papers_way_leaves_a_level_that_no_slice_claims():
    scores = np.array([[0.6, 0, 0.4], [0.9, 0, 0.1], [0, 0.4, 0.6]])
    assert [pick.slice for pick in each_alone(scores, ["L4/L5", "L5/S1"])] == [1, None]


def test_no_pick_is_a_miss_and_the_next_slab_is_not_within_one():
    none, far = (
        judge(Pick("L4/L5", "selected", row), 2, slabs([3, 3]), "", 0) for row in (None, 3)
    )
    assert (none.exact, none.within_one, none.error_mm) == (False, False, None)
    assert (far.within_one, far.wrong_level) == (False, True)
