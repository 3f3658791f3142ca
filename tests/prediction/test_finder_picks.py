"""From files to picks by the shipped finder, on synthetic patients and on whole real studies."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom.uid import JPEG2000Lossless

import midslice
from midslice.phantom.cohort import write_cohort
from tests.support.dicom_files import compress
from tests.support.projects import made_once, read_rows, run


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """The third patient has a continuous stack."""
    return made_once(tmp_path_factory, "three", lambda f: write_cohort(f, 3, seed=5, movement=8))


@pytest.fixture(scope="module")
def studies(cohort):
    return midslice.read_studies(cohort, workers=1)


@pytest.fixture
def copy(cohort, studies, tmp_path):
    return shutil.copytree(cohort / studies[0].name, tmp_path / "scans")


def picks_of(folder):
    return midslice.pick(*midslice.read_studies(folder, workers=1))


def repaint(files, paint):
    for number, file in enumerate(files):
        dataset = pydicom.dcmread(file)
        dataset.PixelData = paint(number, dataset.pixel_array).astype("<u2").tobytes()
        dataset.save_as(file)


def test_picks_and_discs_are_those_of_the_truth_without_torch(cohort, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "midslice", "predict", cohort]
    output = run(*command, "--out", tmp_path, "--cores", 1)

    assert not any(f" {name}\n" in output for name in ("torch", "SimpleITK", "sklearn", "pandas"))
    labels, rows = (
        read_rows(cohort / "labels-five-levels.csv"),
        read_rows(tmp_path / "selections.csv"),
    )
    exact = [
        row["file"] == ("" if label["slice"] == "none" else str(cohort / label["slice"]))
        for label, row in zip(labels, rows, strict=True)
    ]
    assert sum(exact) >= 13
    assert {row["method"] for row in rows} == {"sagittal"}
    truths, discs = read_rows(cohort / "true-discs.csv"), read_rows(tmp_path / "discs.csv")
    heights = [
        float(disc["z_mm"]) + float(disc["shift_z_mm"]) - float(truth["z_mm"])
        for truth, disc in zip(truths, discs, strict=True)
    ]
    assert np.abs(heights).max() < 3


def test_a_pick_gives_pixels_and_an_affine_that_nibabel_agrees_with(studies):
    picks = midslice.pick(studies[0])
    pick = picks["L4/L5"]
    dataset = pydicom.dcmread(pick.pair.t2.path)

    assert pick == picks[3] and np.array_equal(pick.image, dataset.pixel_array)
    assert nibabel.aff2axcodes(pick.affine) == ("P", "L", "S")
    along_a_row, down_a_column = np.reshape(dataset.ImageOrientationPatient, (2, 3))
    steps = 7 * dataset.PixelSpacing[0] * down_a_column + 3 * dataset.PixelSpacing[1] * along_a_row
    place = (dataset.ImagePositionPatient + steps) * [-1, -1, 1]
    assert nibabel.affines.apply_affine(pick.affine, [7, 3, 0]) == pytest.approx(place, abs=1e-3)
    assert list(picks.to_frame()["level"]) == [pick.level for pick in picks]
    assert picks._repr_html_().count("<img") == sum(pick.image is not None for pick in picks)


def test_a_single_sagittal_image_gives_discs(copy, tmp_path):
    files = sorted(copy.glob("T2_TSE_SAG*/*"))
    done = midslice.predict(files[len(files) // 2], tmp_path / "out")
    assert done.statuses == {"failed": 5}
    assert all(row["z_mm"] for row in read_rows(tmp_path / "out/discs.csv"))


def test_another_patients_sagittal_series_selects_nothing(studies):
    own, other = (
        [s for s in study.series if s.orientation == way]
        for study, way in zip(studies, ("axial", "sagittal"), strict=False)
    )
    picks = midslice.pick(
        replace(studies[0], series=own + [replace(s, reference="") for s in other])
    )
    assert picks.spine and "selected" not in {pick.status for pick in picks}


def test_noise_gets_no_pick(copy):
    rng = np.random.default_rng(0)
    repaint(copy.glob("*SAG*/*"), lambda _, pixels: rng.integers(0, 900, pixels.shape))
    assert {(pick.status, pick.slice) for pick in picks_of(copy)} == {("unfamiliar", None)}


def test_photographs_get_no_pick(copy, real_data):
    photos = sorted((real_data / "source-photos").glob("*/*.jpg"))[::9]
    repaint(
        sorted(copy.glob("*SAG*/*")),
        lambda n, old: np.array(Image.open(photos[n]).convert("L").resize(old.shape[::-1])),
    )
    assert {pick.slice for pick in picks_of(copy)} == {None}


def test_sagittal_files_that_cannot_be_read_are_no_evidence(copy):
    (study,) = midslice.read_studies(copy, workers=1)
    for file in copy.glob("*SAG*/*"):
        file.write_bytes(file.read_bytes()[:3000])
    pick = midslice.pick(study)[-1]
    assert (pick.method, pick.status) == ("geometry", "uncertain")
    assert "No sagittal image could be decoded" in pick.reason


@pytest.mark.parametrize("damage", ["cut short", "empty", "blank", "ends in zeros", "gone"])
def test_damage_at_a_disc_shows_in_that_pick_alone(copy, damage):
    pair = picks_of(copy)["L4/L5"].pair
    for file in (pair.t1.path, pair.t2.path):
        if damage == "blank":
            repaint([file], lambda _, pixels: 0 * pixels)
        elif damage == "ends in zeros":
            whole = file.read_bytes()
            file.write_bytes(whole[: len(whole) // 3].ljust(len(whole), b"\0"))
        elif damage == "gone":
            file.unlink()
        else:
            file.write_bytes(file.read_bytes()[: 9000 * (damage == "cut short")])

    picks = picks_of(copy)

    assert (picks["L4/L5"].status, picks["L4/L5"].doubt) == ("uncertain", "damage")
    assert str(copy) not in picks["L4/L5"].reason
    assert picks["L5/S1"].status == "selected"


def scan_apart(copy, levels, mm_up=0, **headers):
    """Make these levels' slabs a T2 series of their own, in a study with no axial T1."""
    shutil.rmtree(next(copy.glob("T1_TSE_TRA*")))
    picks = picks_of(copy)
    slabs = {picks[level].pair.slab for level in levels}
    for pair in (pair for pair in picks.axial.slices if pair.slab in slabs):
        dataset = pydicom.dcmread(pair.t2.path)
        dataset.update({"SeriesInstanceUID": "1.2.3", "SeriesNumber": 9, **headers})
        dataset.ImagePositionPatient = [
            *np.add(dataset.ImagePositionPatient, (0, 0, mm_up)).round(4)
        ]
        dataset.save_as(pair.t2.path)
    return picks


def test_joined_series_of_a_still_patient_are_picked_as_one(copy):
    whole = scan_apart(copy, ["L5/S1"])
    joined = picks_of(copy)
    assert len(joined.axial.series) == 2 and joined.picks == whole.picks


def test_movement_between_joined_series_selects_no_wrong_slice(copy):
    before = scan_apart(copy, ["L4/L5", "L5/S1"], mm_up=-9)
    after = picks_of(copy)
    assert len(after.axial.series) == 2
    assert ("uncertain", "movement") in {(pick.status, pick.doubt) for pick in after}
    for old, new in zip(before, after, strict=True):
        assert new.status != "selected" or abs(new.slice - old.slice) <= 1


def test_a_disc_in_a_series_that_was_passed_over_is_not_plainly_called_unscanned(copy):
    scan_apart(copy, ["L5/S1"], SeriesDescription="t2_tse_tra_fs")
    picks = picks_of(copy)
    assert (picks["L5/S1"].status, picks["L5/S1"].doubt) == ("not_covered", "slice")
    assert "series 9 was not used" in picks["L5/S1"].reason
    assert picks["L4/L5"].status == "selected"


def test_jpeg_2000_at_reduced_size_gives_the_same_picks_and_shows_a_blank_image(copy):
    repaint([picks_of(copy)["L4/L5"].pair.t1.path], lambda _, pixels: 0 * pixels)
    whole = picks_of(copy)
    compress(copy, JPEG2000Lossless)

    reduced = picks_of(copy)

    assert [(p.slice, p.status) for p in reduced] == [(p.slice, p.status) for p in whole]
    assert reduced["L4/L5"].doubt == "damage"
    assert reduced.movement.agrees
    assert reduced.movement.shift == pytest.approx(whole.movement.shift, abs=0.3)


@pytest.fixture(scope="module")
def real(real_studies):
    return {Path(study.name).name: study for study in midslice.read_studies(real_studies)}


# InstanceNumbers. RSNA's are its radiologists'; those of the GE study are model-labelled.
REAL = [
    ("100206310", "canal", [[20], [28], [37], [46], [55]]),
    ("1002894806", "canal", [[4, 6], [12, 13], [21], [29], [38, 39]]),
    ("Lumbar", "centre", [[], [24], [17], [9], [2]]),
]


@pytest.mark.parametrize(("name", "at", "labels"), REAL)
def test_real_studies_are_picked_within_one_slice(real, name, at, labels):
    for pick, numbers in zip(midslice.pick(real[name], at=at), labels, strict=True):
        if numbers:
            assert min(abs(pick.pair.shown.instance_number - n) for n in numbers) <= 1
        else:
            assert pick.status == "not_covered"


@pytest.mark.parametrize(("name", "at"), [row[:2] for row in REAL])
@pytest.mark.parametrize("shift", [(0, 0, 8), (0, -5.7, -5.7)])
def test_real_picks_stay_when_the_sagittal_positions_are_shifted(real, name, at, shift, tmp_path):
    for number, series in enumerate(real[name].series):
        for image in series.images:
            dataset = pydicom.dcmread(image.path)
            if series.orientation == "sagittal":
                dataset.ImagePositionPatient = [
                    *np.add(dataset.ImagePositionPatient, shift).round(4)
                ]
            dataset.save_as(tmp_path / f"{number}-{image.instance_number}.dcm")
    (shifted,) = midslice.read_studies(tmp_path, workers=1)

    before, after = (midslice.pick(study, at=at) for study in (real[name], shifted))

    for old, new in zip(before, after, strict=True):
        tie_swapped = old.doubt == "slice" and (new.slice, new.candidate) == (
            old.candidate,
            old.slice,
        )
        assert new.status == old.status and (new.slice == old.slice or tie_swapped)
    assert np.subtract(before.movement.shift, after.movement.shift) == pytest.approx(shift, abs=0.5)
