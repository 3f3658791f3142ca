import gzip
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import highdicom
import nibabel
import numpy as np
import pydicom
import pytest

from midslice.errors import InputError
from midslice.export.catalogue import export_study
from midslice.prediction.study import StudyPicks
from midslice.scans.choose import choose_axial
from midslice.scans.find import read_studies
from midslice.selection.picks import Pick
from midslice.settings.reading import Reading
from tests.support.dicom_files import noise, write_study
from tests.support.slices import synthetic_slice

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")

PICKS = [
    Pick("L3/L4", "not_covered", candidate=0),
    Pick("L4/L5", "uncertain", 4, 5, 0.5),
    Pick("L5/S1", "selected", 7, confidence=0.9),
]
PLANTED = {"PatientName": "Röe^Jane", "PatientBirthDate": "19570203", "StudyDate": "20210405"}
ENHANCED = Path(nibabel.__file__).parent / "nicom" / "tests" / "data" / "philips_mprage.dcm.gz"


def make_study(tmp_path, **options):
    write_study(tmp_path / "scans" / "Jane 19570203", **options)
    reading = Reading(sequences="t2") if options.get("t1") == [] else Reading()
    study = next(read_studies(tmp_path / "scans", reading))
    return StudyPicks(study, choose_axial(study), picks=PICKS)


def exported(name, result, out):
    return export_study(name, result, out / name)


def read_nifti(tmp_path, name):
    volume = nibabel.load(tmp_path / "nifti" / name)
    return volume, np.asanyarray(volume.dataobj)[:, :, 0].T


def as_frames(study, path):
    pairs = [
        replace(pair, t1=None, t2=replace(pair.t2, path=path, frame=index, frames=176))
        for index, pair in enumerate(study.axial.slices)
    ]
    return replace(study, axial=replace(study.axial, slices=pairs))


def dciodvfy_errors(path):
    if not shutil.which("dciodvfy"):
        pytest.skip("needs dciodvfy, from dicom3tools")
    report = subprocess.run(["dciodvfy", path], capture_output=True, errors="replace").stderr
    assert "KeyObjectSelectionDocument" in report
    return [line for line in report.splitlines() if "Error" in line]


@pytest.mark.parametrize("export", ["files", "nifti", "key-objects"])
def test_exports_hold_the_picks_with_a_slice_under_pseudonyms(export, tmp_path):
    study, out = make_study(tmp_path, **PLANTED), tmp_path / "out"
    rows = exported(export, study, out)
    assert [(row["level"], row["status"]) for row in rows] == [
        ("L4/L5", "uncertain"),
        ("L5/S1", "selected"),
    ]
    (folder,) = out.iterdir()
    listed = {folder / row[name] for row in rows for name in row if name.endswith("file")}
    assert listed == set((folder / study.study.pseudonym).iterdir())
    assert not any(secret in repr(rows) for secret in ("Jane", "19570203", "20210405"))
    assert exported(export, replace(study, picks=PICKS[:1]), out) == []


@pytest.mark.parametrize("export", ["files", "nifti", "key-objects"])
def test_a_lost_file_or_a_blocked_folder_is_named(export, tmp_path):
    study = make_study(tmp_path)
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match="taken"):
        exported(export, study, tmp_path / "taken")
    study = make_study(tmp_path)
    study.axial.slices[4].t2.path.unlink()
    with pytest.raises(InputError, match=r"005\.dcm"):
        exported(export, study, tmp_path / "out")


def test_files_are_exact_copies(tmp_path):
    row = exported("files", make_study(tmp_path), tmp_path)[1]
    for weighting in ("t1", "t2"):
        source = tmp_path / "scans" / "Jane 19570203" / weighting.upper() / "008.dcm"
        assert (tmp_path / "files" / row[f"{weighting}_file"]).read_bytes() == source.read_bytes()


def test_a_multi_frame_file_is_copied_once(tmp_path):
    rows = exported("files", as_frames(make_study(tmp_path), ENHANCED), tmp_path)
    assert [row["t2_frame"] for row in rows] == [5, 8]
    assert len(list((tmp_path / "files").glob("*/*"))) == 1


def test_nifti_has_the_values_and_the_oblique_geometry_of_the_dicom_file(tmp_path):
    t1, t2 = noise(9, 1, shape=(10, 14)), noise(9, 2, shape=(10, 14))
    study = make_study(tmp_path, t1=t1, t2=t2, PixelSpacing=[0.5, 0.75], **PLANTED)
    row = exported("nifti", study, tmp_path)[1]
    header = pydicom.dcmread(study.axial.slices[7].t1.path)
    to_patient = highdicom.spatial.PixelToReferenceTransformer(
        header.ImagePositionPatient, header.ImageOrientationPatient, header.PixelSpacing
    )
    corners = np.array([[0, 0], [13, 0], [0, 9]])
    for name, expected in ((row["t1_file"], t1[7]), (row["t2_file"], t2[7])):
        volume, pixels = read_nifti(tmp_path, name)
        assert pixels.dtype == np.int16
        assert np.array_equal(pixels, expected)
        assert volume.header.get_zooms() == pytest.approx((0.75, 0.5, 4))
        for affine in (volume.get_qform(), volume.get_sform()):
            places = nibabel.affines.apply_affine(affine, np.c_[corners, [0, 0, 0]])
            assert places * [-1, -1, 1] == pytest.approx(to_patient(corners), abs=0.01)
        stored = gzip.decompress((tmp_path / "nifti" / name).read_bytes())
        assert not any(secret in stored for secret in (b"Jane", b"19570203", b"20210405"))


@pytest.mark.parametrize(
    ("change", "tags", "kind"),
    [
        (lambda pixels: pixels * 16, {}, np.uint16),
        (lambda pixels: pixels.astype(np.int16) - 2000, {}, np.int16),
        (lambda pixels: pixels, {"RescaleSlope": 1.25, "RescaleIntercept": 0}, np.float32),
    ],
)
def test_t2_alone_loses_no_value(change, tags, kind, tmp_path):
    t2 = [change(pixels) for pixels in noise(9, 2)]
    row = exported("nifti", make_study(tmp_path, t1=[], t2=t2, **tags), tmp_path)[0]
    assert (row["t1_file"], row["registration"]) == (None, "none")
    _, pixels = read_nifti(tmp_path, row["t2_file"])
    assert pixels.dtype == kind
    assert np.array_equal(pixels, t2[4] * tags.get("RescaleSlope", 1))


def test_a_failed_registration_is_flagged(tmp_path):
    rows = exported("nifti", make_study(tmp_path), tmp_path)
    assert [row["registration"] for row in rows] == ["failed", "failed"]


def test_t2_is_registered_to_t1(tmp_path):
    t1, t2 = (synthetic_slice(is_t2).pixels.astype(np.uint16) for is_t2 in (False, True))
    moved = np.roll(t2, 3, axis=1)
    study = make_study(tmp_path, t1=[t1 + i for i in range(9)], t2=[moved + i for i in range(9)])
    (row,) = exported("nifti", replace(study, picks=[Pick("L3/L4", "selected", 0)]), tmp_path)
    _, registered = read_nifti(tmp_path, row["t2_file"])
    assert np.corrcoef(registered.ravel(), t2.ravel())[0, 1] > 0.995
    assert np.corrcoef(moved.ravel(), t2.ravel())[0, 1] < 0.95


@pytest.mark.parametrize(
    "tags",
    [
        PLANTED | {"PatientID": "7", "PatientSex": "F", "IssuerOfPatientID": "North"},
        {},
        dict.fromkeys(["PatientID", "PatientName", "PatientSex", "StudyDate", "AccessionNumber"]),
        {"PatientName": "anon", "PatientSex": "U", "PatientBirthDate": "X", "StudyID": "x" * 30},
        {"PatientBirthDate": "00000000", "StudyTime": "12:30", "AccessionNumber": ["1", "2"]},
    ],
    ids=["named", "emptied", "stripped", "invalid", "malformed"],
)
def test_key_objects_are_valid_and_point_to_the_picks(tags, tmp_path):
    study = make_study(tmp_path, **tags)
    rows = exported("key-objects", study, tmp_path)
    assert rows == exported("key-objects", study, tmp_path / "again")
    path = tmp_path / "key-objects" / rows[1]["file"]
    document = pydicom.dcmread(path)
    sources = [
        pydicom.dcmread(image.path)
        for image in (study.axial.slices[7].t1, study.axial.slices[7].t2)
    ]
    description, *images = document.ContentSequence
    assert "L5/S1" in description.TextValue
    assert [item.ReferencedSOPSequence[0].ReferencedSOPInstanceUID for item in images] == [
        source.SOPInstanceUID for source in sources
    ]
    assert document.StudyInstanceUID == sources[0].StudyInstanceUID
    assert document.get("IssuerOfPatientID") == tags.get("IssuerOfPatientID")
    assert document.PatientName == (tags.get("PatientName") or "")
    assert dciodvfy_errors(path) == []


def test_a_key_object_points_to_one_frame_of_an_enhanced_file(tmp_path):
    source = tmp_path / "enhanced.dcm"
    source.write_bytes(gzip.decompress(ENHANCED.read_bytes()))
    row = exported("key-objects", as_frames(make_study(tmp_path), source), tmp_path)[0]
    path = tmp_path / "key-objects" / row["file"]
    reference = pydicom.dcmread(path).ContentSequence[1].ReferencedSOPSequence[0]
    assert reference.ReferencedFrameNumber == 5
    assert dciodvfy_errors(path) == []


@pytest.mark.parametrize("uid", ["", "1.2.3"], ids=["none", "another"])
def test_a_key_object_needs_one_study_uid(uid, tmp_path):
    study = make_study(tmp_path)
    header = pydicom.dcmread(study.axial.slices[7].t2.path)
    header.StudyInstanceUID = uid
    header.save_as(study.axial.slices[7].t2.path)
    with pytest.raises(InputError, match="StudyInstanceUID"):
        exported("key-objects", study, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def key_objects(study, out, neighbours=0):
    rows = export_study("key-objects", study, out, neighbours)
    return [pydicom.dcmread(out / row["file"]) for row in rows]


def test_key_objects_take_leading_zeros_and_a_class_that_only_the_meta_header_names(tmp_path):
    study = make_study(tmp_path, t1=[], StudyInstanceUID="1.2.840.0113619.2.05.3")
    path = study.axial.slices[7].t2.path
    header = pydicom.dcmread(path)
    del header.SOPClassUID
    header.save_as(path)
    document = key_objects(study, tmp_path / "out")[1]
    reference = document.ContentSequence[1].ReferencedSOPSequence[0]
    assert document.StudyInstanceUID == "1.2.840.0113619.2.05.3"
    assert reference.ReferencedSOPClassUID == pydicom.uid.MRImageStorage


def test_a_changed_key_object_has_a_new_uid_and_says_whether_it_was_reviewed(tmp_path):
    study = make_study(tmp_path, PatientID="7")
    reviewed = replace(study, picks=[*PICKS[:2], replace(PICKS[2], method="reviewed")])
    documents = [key_objects(one, tmp_path / "out")[1] for one in (study, reviewed)]
    documents.append(key_objects(make_study(tmp_path, PatientID="7"), tmp_path / "out", 1)[-1])
    for pair in study.axial.slices:
        for image in pair.images.values():
            header = pydicom.dcmread(image.path)
            header.PatientID = "8"
            header.save_as(image.path)
    documents.append(key_objects(study, tmp_path / "out")[1])
    assert len({document.SOPInstanceUID for document in documents}) == 4
    assert [document.ContentSequence[0].TextValue for document in documents[:3]] == [
        "L5/S1 mid-height slice: automatic pick, selected, not reviewed",
        "L5/S1 mid-height slice: reviewed label",
        "Slice 1 below the L5/S1 mid-height slice: automatic pick, selected, not reviewed",
    ]


def test_key_objects_refuse_scans_that_are_not_dicom(tmp_path):
    nibabel.save(nibabel.Nifti1Image(np.ones((8, 8, 9), np.int16), np.eye(4)), tmp_path / "a.nii")
    with pytest.raises(InputError, match="a.nii: not a DICOM file"):
        key_objects(as_frames(make_study(tmp_path), tmp_path / "a.nii"), tmp_path / "out")
