from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from midslice.imaging.alignment import Alignment
from midslice.imaging.composite import compose
from midslice.imaging.plane import Plane
from midslice.imaging.registration import align
from midslice.phantom.cohort import write_cohort
from midslice.scans.choose import axial_candidates, choose_axial
from midslice.scans.find import read_studies
from midslice.scans.load import load_plane
from midslice.settings.reading import Reading
from tests.support.moves import error_after, error_mm, moved, random_move, real_pairs
from tests.support.slices import synthetic_slice

T1 = synthetic_slice(t2=False)
MOVE = random_move(np.random.default_rng(1), at_limits=True)
OTHER_GRID = {"shape": (150, 200), "spacing": (1.3, 1.0), "off": (9, -6)}
# The real pairs that plainly show one patient, numbered from 1 and model-labelled.
REAL_PATIENTS = ((1, 8, 9, 10), (2, 7, 13), (5, 6, 11, 12, 15, 17), (14, 16, 18))


@pytest.mark.parametrize(("method", "within_mm"), [("fast", 0.2), ("paper", 0.5)])
def test_finds_a_known_move_between_different_grids(method, within_mm):
    alignment = align(T1, synthetic_slice(t2=True, move=MOVE, **OTHER_GRID), method)
    assert not alignment.failed
    assert error_mm(T1, alignment.affine, MOVE) < within_mm
    assert alignment.shift_mm == pytest.approx(5, abs=within_mm)
    assert alignment.rotation_degrees == pytest.approx(np.degrees(np.arcsin(MOVE[1, 0])), abs=0.3)


def test_finds_stretch_and_shear():
    move = np.array([[1.03, 0.02, -8], [0, 0.98, 11], [0, 0, 1]])
    assert error_mm(T1, align(T1, synthetic_slice(t2=True, move=move), "fast").affine, move) < 0.2


@pytest.mark.parametrize("method", ["fast", "paper"])
def test_is_repeatable_and_survives_storage(method, tmp_path):
    small = {"shape": (80, 80), "spacing": (2.0, 2.0)}
    pair = synthetic_slice(t2=False, **small), synthetic_slice(t2=True, move=MOVE, **small)
    np.savez(tmp_path / "pair.npz", **align(*pair, method).to_arrays())
    restored = Alignment.from_arrays(dict(np.load(tmp_path / "pair.npz")))
    np.testing.assert_equal(vars(restored), vars(align(*pair, method)))
    assert restored.failed is False
    assert (tmp_path / "pair.npz").stat().st_size < 6000


def test_another_patient_is_flagged_and_left_where_the_headers_put_it():
    alignment = align(T1, synthetic_slice(t2=True, patient=1), "fast")
    assert alignment.failed
    np.testing.assert_array_equal(alignment.affine, np.eye(2, 3))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["fast", "paper"])
@pytest.mark.parametrize(
    "useless",
    [
        replace(T1, pixels=np.zeros((160, 160), np.float32)),
        replace(T1, pixels=np.full((160, 160), 7, np.float32)),
        replace(T1, pixels=np.full((160, 160), np.nan, np.float32)),
        replace(T1, pixels=np.ones((1, 1), np.float32)),
        replace(T1, pixels=T1.pixels[70:73, :]),
        replace(T1, origin=(900.0, 900.0, 0.0)),
        Plane(
            T1.pixels,
            row_direction=tuple(np.cross(T1.row_direction, T1.column_direction)),
            column_direction=T1.column_direction,
        ),
    ],
    ids=["black", "flat", "not numbers", "one pixel", "strip", "elsewhere", "perpendicular"],
)
def test_useless_images_are_flagged_without_raising(useless, method):
    for t1, t2 in (T1, useless), (useless, T1):
        alignment = align(t1, t2, method)
        assert alignment.failed
        assert compose(t1, t2, alignment).shape == (*t1.pixels.shape, 3)


def test_the_synthetic_cohort_registers_and_its_patients_are_told_apart(tmp_path):
    write_cohort(tmp_path, patients=2, seed=11)
    studies = {
        study.patient: study
        for study in read_studies(tmp_path, Reading())
        if axial_candidates(study)
    }
    first, second = (
        [
            (load_plane(pair.t1.path), load_plane(pair.t2.path))
            for pair in choose_axial(study).slices[:12:3]
        ]
        for study in studies.values()
    )
    for (t1, t2), (_, stranger) in zip(first, second, strict=True):
        assert not align(t1, t2, "fast").failed
        assert align(t1, replace(t1, pixels=stranger.pixels), "fast").failed


def test_real_pairs_register(real_data):
    for t1, t2 in real_pairs(real_data):
        alignment = align(t1, t2, "fast")
        assert not alignment.failed
        assert alignment.shift_mm < 1


@pytest.mark.slow
def test_real_t2_with_another_patients_t1_is_always_flagged(real_data):
    pairs = real_pairs(real_data)
    for ours, theirs in permutations(REAL_PATIENTS, 2):
        for one in ours:
            for other in theirs:
                assert align(pairs[one - 1][0], pairs[other - 1][1], "fast").failed, (one, other)


@pytest.mark.slow
def test_moved_real_pairs_come_back(real_data):
    random, errors = np.random.default_rng(2), []
    for t1, t2 in real_pairs(real_data):
        unmoved = align(t1, t2, "fast").affine
        for index in range(20):
            move = random_move(random, at_limits=index < 10)
            alignment = align(t1, moved(t2, move), "fast")
            assert not alignment.failed
            errors.append(error_after(t1, move, alignment.affine, unmoved))
    print(f"median {np.median(errors):.3f} mm, largest {max(errors):.3f} mm")
    assert len(errors) == 360
    assert np.median(errors) < 0.2
    assert max(errors) < 2
