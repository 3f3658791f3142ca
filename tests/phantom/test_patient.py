import numpy as np
import pytest

from midslice.phantom.anatomy import draw_anatomy
from midslice.phantom.painter import paint, tabulate
from midslice.phantom.patient import LABELLED_LEVELS, Quirk, draw_patient
from midslice.phantom.shapes import Tube
from midslice.phantom.spine import LEVELS, S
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
def test_geometry_alone_is_often_but_not_always_exact(seed):
    patients = [draw_patient(index, seed) for index in range(50)]
    picks = np.array([geometry_picks(patient.cuts) for patient in patients])
    labels = np.array([list(patient.labels.values()) for patient in patients])
    assert 0.6 <= (picks == labels).mean() <= 0.85


def test_the_asked_share_of_patients_lacks_one_disc():
    patients = [draw_patient(index, 3, missing_share=0.3) for index in range(100)]
    missing = [[name for name, at in p.labels.items() if at is None] for p in patients]
    assert sum(len(names) == 1 for names in missing) == pytest.approx(30, abs=2)
    assert {name for names in missing for name in names} == set(LABELLED_LEVELS)
    for patient, names in zip(patients, missing, strict=True):
        for name in names:
            disc = patient.pose.place(patient.spine.centre(LABELLED_LEVELS[name]))
            assert min(abs((disc - cut.centre) @ cut.normal) for cut in patient.cuts) > 8


def test_slab_counts_and_ambiguity_are_near_the_public_data_set():
    patients = [draw_patient(index, 0) for index in range(515)]
    assert sum(len(patient.cuts) for patient in patients) == pytest.approx(8936, rel=0.05)
    assert sum(Quirk.AMBIGUOUS in patient.quirks for patient in patients) == 10


@pytest.mark.parametrize("index", range(10, 20))
def test_the_labelled_slice_is_the_one_through_the_painted_disc(index):
    patient = draw_patient(index, 5)
    spine, pose = patient.spine, patient.pose
    for name, level in LABELLED_LEVELS.items():
        # A double cone, widest at the disc's mid-height, shows largest in the nearest slice.
        radius = 9 - np.abs(S - spine.disc_s[level == LEVELS])
        cone = Tube(Tissue(1, 1, 0, 0), 0, 0, radius, radius)
        volume = tabulate(spine, [cone], np.random.default_rng(0))
        areas = []
        for cut in patient.cuts:
            steps = [
                cut.pixel * cut.row_direction,
                cut.pixel * cut.column_direction,
                cut.thickness * cut.normal,
            ]
            frame = np.array([cut.origin - pose.shift, *steps]) @ pose.rotation
            areas.append(paint(volume, frame, np.ones(cut.shape, np.float32), 1).sum())
        # Only a disc midway between two slices may tie.
        assert areas[patient.labels[name]] > 0.9 * max(areas) > 0


@pytest.mark.parametrize("seed", range(10))
def test_the_painter_has_room_for_every_tube(seed):
    rng = np.random.default_rng(seed)
    spine = draw_patient(0, seed).spine
    tubes = draw_anatomy(spine, rng)
    cells = tabulate(spine, tubes, rng).cells
    assert len(tubes) <= np.iinfo(cells.dtype).max
    assert cells[..., 0].max() < cells.shape[-1] - 1
