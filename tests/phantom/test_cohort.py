import csv
import shutil
import subprocess

import numpy as np
import pydicom
import pytest
from scipy.ndimage import map_coordinates

from midslice.errors import InputError
from midslice.phantom.cohort import write_cohort, write_patient
from midslice.phantom.patient import Quirk
from midslice.phantom.truth import write_labels


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """A plain patient, then the first with each quirk."""
    root = tmp_path_factory.mktemp("cohort")
    indices = [0, *(quirk.value[0] for quirk in Quirk)]
    truths = [write_patient(root, index, seed=4) for index in indices]
    write_labels(root, truths)
    return root, truths


def rows(path):
    return list(csv.reader(path.read_text().splitlines()))


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*.ima")}


def series_of(cohort, quirk, pattern):
    root, truths = cohort
    truth = next(
        truth for truth in truths if (quirk.name in truth.quirks if quirk else not truth.quirks)
    )
    (folder,) = root.glob(f"01_MRI_Data/{truth.number:04d}/*/{pattern}")
    return [pydicom.dcmread(path) for path in sorted(folder.iterdir())]


def axes(image):
    across, down = np.reshape(image.ImageOrientationPatient, (2, 3)).astype(float)
    return np.array(image.ImagePositionPatient, float), across, down, float(image.PixelSpacing[0])


def test_the_three_label_files_name_the_same_slices_as_the_plain_table(cohort):
    root, truths = cohort
    plain = {(int(patient), level): file for patient, level, file in rows(root / "labels.csv")[1:]}
    tables = [rows(root / f"{n}.csv") for n in ("Slices Numbers", "T1_Subfolders", "T2_Subfolders")]
    for truth, (number, *positions), (t1,), (t2,) in zip(truths, *tables, strict=True):
        patient = root / "01_MRI_Data" / number.zfill(4)
        t1_folders, t2_folders = (list(patient.glob(f"*/{entry}*")) for entry in (t1, t2))
        assert len(t1_folders) == len(t2_folders) == (2 if "AMBIGUOUS" in truth.quirks else 1)
        if len(t2_folders) == 1:
            for level, position in zip(("L3/L4", "L4/L5", "L5/S1"), positions, strict=True):
                t1_file, t2_file = (
                    sorted(folder.iterdir())[int(position) - 1]
                    for folder in t1_folders + t2_folders
                )
                assert t2_file == root / plain[int(number), level]
                places = [pydicom.dcmread(f).ImagePositionPatient for f in (t1_file, t2_file)]
                assert places[0] == places[1]


def test_every_file_says_that_it_is_synthetic_and_has_its_own_uid(cohort):
    headers = [pydicom.dcmread(path, stop_before_pixels=True) for path in cohort[0].rglob("*.ima")]
    assert all("SYNTHETIC" in h.ImageComments and "SYNTHETIC" in h.Manufacturer for h in headers)
    assert len({header.SOPInstanceUID for header in headers}) == len(headers) > 500
    assert {header.PatientID for header in headers} == {""}


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="needs dciodvfy, from dicom3tools")
def test_each_kind_of_series_is_a_conformant_mr_image(cohort):
    for path in cohort[0].glob("01_MRI_Data/0013/*/*/*_001.ima"):
        report = subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr
        assert "MRImage" in report
        assert "Error" not in report


def test_quirks_reach_the_files(cohort):
    assert series_of(cohort, Quirk.NARROW, "T2_TSE_TRA*")[0].pixel_array.shape == (320, 310)
    assert series_of(cohort, Quirk.FEET_FIRST, "T1_TSE_TRA*")[0].PatientPosition == "FFS"
    box = series_of(cohort, Quirk.CONTINUOUS, "T2_TSE_TRA*")
    assert len({tuple(image.ImageOrientationPatient) for image in box}) == 1
    twice = series_of(cohort, Quirk.DUPLICATES, "T2_TSE_TRA*")
    assert len({image.PixelData for image in twice}) == len(twice) / 2
    assert [truth.number for truth in cohort[1][-3:]] == [14, 23, 35]


def test_sagittal_and_axial_images_agree_where_they_cross_after_the_true_shift(cohort):
    series = series_of(cohort, None, "T2_TSE_SAG*")
    sagittal, moved = series[len(series) // 2], cohort[1][0].discs["L4/L5"].shift
    corner, back, foot, size = axes(sagittal)
    corner, left = corner + moved, np.cross(back, foot)
    seen_axially, points = [], []
    for image in series_of(cohort, None, "T2_TSE_TRA*"):
        origin, across, down, pixel = axes(image)
        row = np.arange(130, 200)
        column = ((corner - origin) @ left - row * pixel * (down @ left)) / (pixel * across @ left)
        seen_axially += [*map_coordinates(image.pixel_array, [row, column], order=1)]
        points += [*(origin + pixel * (np.outer(row, down) + np.outer(column, across)))]

    def agreement(shift):
        at = (np.array(points) + shift - corner) @ np.array([foot, back]).T / size
        return np.corrcoef(seen_axially, map_coordinates(sagittal.pixel_array, at.T, order=1))[0, 1]

    assert agreement(0) > 0.85
    assert all(agreement(0) > agreement(mm * axis) for mm in (-2, 2) for axis in (foot, back))


def test_the_true_back_edge_is_where_the_painted_disc_meets_the_canal(cohort):
    root, truths = cohort
    steps, profiles = np.arange(-6, 6, 0.5), []
    for disc in (disc for truth in truths for disc in truth.discs.values() if disc.file):
        image = pydicom.dcmread(root / disc.file)
        origin, across, down, pixel = axes(image)
        at = np.array([down, across]) @ (disc.back + np.outer(steps, down) - origin).T / pixel
        profile = map_coordinates(image.pixel_array.astype(float), at, order=1)
        profiles.append(profile / profile.max())
    # On T2 the annulus is dark, and within 2 mm behind it come the dura and the bright fluid.
    assert 0 <= steps[np.argmax(np.median(profiles, axis=0) > 0.4)] <= 2


def test_a_larger_cohort_holds_a_smaller_one_and_seeds_share_no_uid(tmp_path):
    write_cohort(tmp_path / "two", 2, seed=1)
    write_patient(tmp_path / "second", 1, seed=1)
    write_patient(tmp_path / "other", 1, seed=2)
    assert contents(tmp_path / "second").items() < contents(tmp_path / "two").items()
    uids = [
        {
            element.value
            for path in (tmp_path / name).rglob("*.ima")
            for element in pydicom.dcmread(path)
            if element.VR == "UI" and element.keyword != "SOPClassUID"
        }
        for name in ("second", "other")
    ]
    assert uids[0].isdisjoint(uids[1])


def test_a_disc_that_was_not_scanned_is_zero_and_none(tmp_path):
    write_cohort(tmp_path, 1, seed=0, missing_share=1)
    zeros = [position == "0" for position in rows(tmp_path / "Slices Numbers.csv")[0][1:]]
    assert zeros == [row[2] == "none" for row in rows(tmp_path / "labels.csv")[1:]]
    assert sum(zeros) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 0), "one patient"),
        ((1, -1), "seed"),
        ((1, 0, 1.5), "share"),
        ((1, 0, 0, 1, -1), "movement"),
    ],
)
def test_bad_arguments_are_named(tmp_path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        write_cohort(tmp_path, *arguments)
