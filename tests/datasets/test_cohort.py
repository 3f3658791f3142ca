from midslice.datasets.cohort import (
    CohortSlice,
    CohortStudy,
    PictureCohort,
    SliceCohort,
    join_groups,
)
from tests.support.stacks import slabs

CLASSES = ["L3/L4", "L4/L5", "L5/S1", "other"]


def study(levels):
    slices = [
        CohortSlice(t1=None, t2=("", 0), centre=centre, normal=(0, 0, 1), slab=0, radius=100)
        for centre in slabs([3] * 3).centres.tolist()
    ]
    return CohortStudy(name="S", patient="S", slices=slices, levels=levels)


def test_an_unlabelled_level_makes_no_negatives():
    assert study({"L4/L5": 4}).labels(CLASSES) == [-1, -1, -1, 3, 1, 3, -1, -1, -1]


def test_a_disc_labelled_as_not_scanned_completes_the_labels():
    levels = {"L3/L4": 1, "L4/L5": 4, "L5/S1": None}
    assert study(levels).labels(CLASSES) == [3, 0, 3, 3, 1, 3, 3, 3, 3]


def test_the_levels_come_from_the_labels():
    cohort = SliceCohort(items=[study({"L5/S1": 7, "L1/L2": 1, "L2/L3": None})])
    assert cohort.classes() == ["L1/L2", "L5/S1", "other"]


def test_grades_keep_their_order():
    pictures = [{"fingerprint": label, "label": label} for label in ("10", "2", "1")]
    cohort = PictureCohort(items=[{"name": "P", "patient": "P", "pictures": pictures}])
    assert cohort.classes() == ["1", "2", "10"]


def test_patients_who_share_an_image_share_a_group():
    groups = join_groups(list("aabbcd"), ["1", "2", "2", "3", "3", "4"])
    assert len(set(groups[:5])) == 1
    assert groups[5] != groups[0]
