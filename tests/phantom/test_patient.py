import numpy as np
import pytest

from midslice.phantom.anatomy import draw_anatomy
from midslice.phantom.painter import paint, tabulate
from midslice.phantom.patient import LUMBAR_LEVELS, PUBLIC_LEVELS, Quirk, draw_patient
from midslice.phantom.shapes import Tube
from midslice.phantom.spine import TABULATED_LEVELS, S
from midslice.phantom.tissues import Tissue


def geometry_picks(cuts):
    """The middle slice of each of the three lowest slabs; the lower of two."""
    starts = [
        i
        for i, cut in enumerate(cuts)
        if i == 0 or any(cut.column_direction != cuts[i - 1].column_direction)
    ]
    slabs = np.split(np.arange(len(cuts)), starts[1:])
    return [slab[len(slab) // 2] for slab in slabs[-3:]] if len(slabs) >= 3 else [None] * 3


@pytest.mark.parametrize("seed", range(8))
def test_the_middle_of_a_slab_is_often_but_not_always_exact(seed):
    patients = [draw_patient(index, seed) for index in range(60) if index % 3 != 2]
    picks = np.array([geometry_picks(patient.cuts) for patient in patients])
    labels = np.array([[patient.labels[name] for name in PUBLIC_LEVELS] for patient in patients])
    assert 0.6 <= (picks == labels).mean() <= 0.85


def test_the_asked_share_of_patients_lacks_one_disc():
    patients = [draw_patient(index, 3, missing_share=0.3) for index in range(100)]
    missing = [[name for name in PUBLIC_LEVELS if p.labels[name] is None] for p in patients]
    assert sum(len(names) == 1 for names in missing) == pytest.approx(30, abs=2)
    assert {name for names in missing for name in names} == set(PUBLIC_LEVELS)
    for patient, names in zip(patients, missing, strict=True):
        for name in names:
            disc = patient.pose.place(patient.spine.centre(LUMBAR_LEVELS[name]))
            assert min(abs((disc - cut.centre) @ cut.normal) for cut in patient.cuts) > 8


def test_protocols_vary_as_they_do_between_hospitals():
    patients = [draw_patient(index, 0) for index in range(120)]
    stacks = [p for p in patients if len({tuple(cut.normal) for cut in p.cuts}) == 1]
    assert len(stacks) == 40
    assert 10 < sum(p.cuts[0].normal[2] == 1 for p in stacks) < 30
    in_slabs = [len(p.cuts) for p in patients if Quirk.CONTINUOUS not in p.quirks]
    assert np.mean(in_slabs) == pytest.approx(8936 / 515, rel=0.07)  # As in the public data set.
    assert {320 * p.cuts[0].pixel for p in patients} == set(range(160, 301, 10))
    for patient in patients:
        first, *_, last = patient.sagittal_cuts
        assert np.linalg.norm(last.centre - first.centre) > 43


@pytest.mark.parametrize("movement", [0, 3, 10])
def test_movement_reaches_its_limit_and_changes_no_label(movement):
    distances, gaps = [], []
    for index in range(30):
        patient = draw_patient(index, 2, movement=movement)
        assert patient.labels == draw_patient(index, 2, field_of_view=250).labels
        middle = patient.spine.centre(2)
        t2, t1 = (
            pose.place(middle) - patient.pose.place(middle) for pose in patient.sagittal_poses
        )
        distances += [np.linalg.norm(t2), np.linalg.norm(t1)]
        gaps.append(np.linalg.norm(t2 - t1))
    assert 0.9 * movement <= max(distances) <= movement + 1e-9
    assert max(gaps) <= 2


@pytest.mark.parametrize("index", range(10, 16))
def test_the_labelled_slice_is_the_one_through_the_painted_disc(index):
    patient = draw_patient(index, 5)
    spine, pose = patient.spine, patient.pose
    for name, level in LUMBAR_LEVELS.items():
        if patient.labels[name] is None:
            continue
        # A double cone, widest at the disc's mid-height, shows largest in the nearest slice.
        radius = 9 - np.abs(S - spine.disc_s[level == TABULATED_LEVELS])
        cone = Tube(Tissue(1, 1, 0, 0), 0, 0, radius, radius)
        volume = tabulate(spine, [cone], np.random.default_rng(0))
        areas = [
            paint(volume, cut.frame(pose), np.ones(cut.shape, np.float32), 1).sum()
            for cut in patient.cuts
        ]
        # Only a disc midway between two slices may tie.
        assert areas[patient.labels[name]] > 0.9 * max(areas) > 0


@pytest.mark.parametrize("seed", range(10))
def test_the_painter_has_room_for_every_tube(seed):
    rng = np.random.default_rng(seed)
    spine = draw_patient(0, seed).spine
    tubes = draw_anatomy(spine, rng).tubes
    cells = tabulate(spine, tubes, rng).cells
    assert len(tubes) <= np.iinfo(cells.dtype).max
    assert cells[..., 0].max() < cells.shape[-1] - 1
