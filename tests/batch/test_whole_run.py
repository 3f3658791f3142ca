"""One synthetic patient through the commands, with the shipped finder."""

import json
import sys

import nibabel
import numpy as np
import pydicom
import pytest

import midslice
from midslice.export.catalogue import EXPORTS
from midslice.phantom.cohort import write_cohort
from tests.support.projects import read_rows, run
from tests.support.review import reading

pytestmark = pytest.mark.slow

WITHOUT_FORK = "import os; from midslice.cli import main; del os.fork; main()"


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    root = tmp_path_factory.mktemp("scans")
    write_cohort(root, 2, seed=0)
    return root


def height(point, path):
    """Of a point in DICOM's coordinates, in mm above a NIfTI file's slice."""
    affine = np.diag([-1, -1, 1, 1]) @ nibabel.load(path).affine
    return (point - affine[:3, 3]) @ affine[:3, 2] / np.linalg.norm(affine[:3, 2])


def test_a_pick_corrected_on_the_review_page_is_the_one_in_each_export(scans, tmp_path):
    root = scans / "01_MRI_Data/0001"
    before = midslice.predict(root, tmp_path, exports=EXPORTS, workers=1).rows[0]
    with reading(tmp_path / "review.html") as reader:
        _, table = reader.press("ArrowRight 1").download()
        (labels := scans.parent / "corrected.csv").write_bytes(table.read_bytes())

    row, *others = midslice.predict(root, tmp_path, labels=labels, workers=1).rows

    t1, t2 = (pydicom.dcmread(row[f"{weighting}_file"]) for weighting in ("t1", "t2"))
    assert t2.InstanceNumber == t1.InstanceNumber == before["instance_number"] + 1
    assert (row["method"], {other["method"] for other in others}) == ("reviewed", {"sagittal"})
    listed = {name: read_rows(tmp_path / name / "manifest.csv")[0] for name in EXPORTS}
    assert {(one["level"], one["method"]) for one in listed.values()} == {("L1/L2", "reviewed")}

    def exported(name, column):
        return tmp_path / name / listed[name][column]

    assert pydicom.dcmread(exported("files", "t1_file")) == t1
    assert pydicom.dcmread(exported("files", "t2_file")) == t2
    nifti = exported("nifti", "t1_file")
    assert np.array_equal(nibabel.load(nifti).dataobj[:, :, 0].T, t1.pixel_array)
    assert height(np.array(t1.ImagePositionPatient), nifti) == pytest.approx(0, abs=0.01)
    document = pydicom.dcmread(exported("key-objects", "file"))
    references = [item.ReferencedSOPSequence[0] for item in document.ContentSequence[1:]]
    assert [r.ReferencedSOPInstanceUID for r in references] == [d.SOPInstanceUID for d in (t1, t2)]
    # The disc's plane leans a little against the slice, and meets it at the disc's centre.
    planes, disc = exported("disc-planes", "t2_file"), read_rows(tmp_path / "discs.csv")[0]
    centre = [float(disc[f"{axis}_mm"]) + float(disc[f"shift_{axis}_mm"]) for axis in "xyz"]
    assert height(centre, planes) == pytest.approx(height(centre, nifti), abs=0.2)

    version = midslice.__version__
    for table in (*tmp_path.glob("*.csv"), *tmp_path.glob("*/manifest.csv")):
        assert {one["midslice_version"] for one in read_rows(table)} == {version}
    for volume in (nifti, planes):
        assert nibabel.load(volume).header["descrip"] == f"midslice {version}".encode()
    assert document.SoftwareVersions == version
    assert f"midslice {version}" in (tmp_path / "review.html").read_text()


def test_inspect_predict_and_score_run_where_processes_are_spawned(scans, tmp_path):
    def spawning(*arguments):
        return run(sys.executable, "-c", WITHOUT_FORK, *arguments, "--cores", 2)

    studies = json.loads(spawning("inspect", scans, "--json"))
    assert [(one["status"], one["midslice"]) for one in studies] == [
        ("ok", midslice.__version__)
    ] * 2
    spawning("predict", scans, "--out", tmp_path / "spawned")
    forked = midslice.predict(scans, tmp_path / "forked", review=False, workers=2)
    assert read_rows(tmp_path / "spawned/selections.csv") == read_rows(forked.table)
    scored = spawning("score", tmp_path / "spawned", "--labels", scans / "labels.csv", "--json")
    assert json.loads(scored)["rows"][0]["discs"] == 6
