import gzip
import json
import shutil
import struct

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from midslice.errors import InputError
from midslice.labels.studies import label_studies
from midslice.scans.choose import choose_axial
from midslice.scans.find import read_studies
from midslice.scans.load import load_image, read_header
from midslice.scans.sample_sheet import SheetRow
from midslice.settings.reading import Reading


def volume(seed=0, tilt=10.0):
    """Six axial slices of noise, 4 mm apart."""
    pixels = np.random.default_rng(seed).integers(0, 999, (6, 10, 12)).astype(np.int16)
    image = sitk.GetImageFromArray(pixels)
    image.SetSpacing((0.5, 0.7, 4.0))
    image.SetOrigin((-3.0, 20.0, -100.0))
    image.SetDirection(Rotation.from_euler("xz", [tilt, 5], degrees=True).as_matrix().ravel())
    return image


def write(path, image=None, **sidecar):
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(volume() if image is None else image, path, useCompression=True)
    if sidecar:
        path.with_name(path.name.split(".")[0] + ".json").write_text(json.dumps(sidecar))
    return path


def studies(root):
    return {study.name: study for study in read_studies(root, Reading())}


@pytest.mark.parametrize("ending", [".nii", ".nii.gz", ".nrrd", ".mha"])
@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.permutations([0, 1, 2]), st.tuples(*[st.booleans()] * 3), st.floats(-40, 40))
def test_every_pixel_lies_where_itk_has_it(tmp_path_factory, ending, axes, flips, tilt):
    image = sitk.Flip(sitk.PermuteAxes(volume(tilt=tilt), axes), flips)
    header = read_header(write(tmp_path_factory.mktemp("volume") / f"t2{ending}", image))
    assert len(header.frames) == 6
    for frame in header.frames[::5]:
        plane = load_image(frame.image)
        assert plane.shape == (10, 12) and plane.normal[2] > 0.7 and plane.row_direction[0] > 0.9
        assert plane.origin == frame.image.origin
        for row, column in ((0, 0), (9, 3), (2, 11)):
            index = image.TransformPhysicalPointToContinuousIndex(plane.position(row, column))
            assert index == pytest.approx(np.round(index), abs=1e-3)
            assert image[[round(i) for i in index]] == plane.pixels[row, column]
            assert round(index[axes.index(2)]) == frame.image.frame


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_scaled_big_endian_nifti_in_metres(tmp_path, kind):
    values = np.linspace(-5, 5, 240).reshape(8, 10, 3)
    image = kind(values, np.diag([-0.001, -0.001, 0.004, 1]), kind.header_class(endianness=">"))
    image.header.set_xyzt_units("meter")
    image.to_filename(tmp_path / "a.nii.gz", dtype=np.int16)
    plane = load_image(read_header(tmp_path / "a.nii.gz").frames[2].image)
    assert plane.pixels == pytest.approx(values[:, :, 2].T, abs=1e-3)
    assert (*plane.spacing, *plane.origin) == pytest.approx((1, 1, 0, 0, 8))


@pytest.mark.parametrize("ending", [".nii", ".mha"])
def test_repeats_in_one_file_are_read_as_repeats_in_dicom_are(tmp_path, ending):
    path = write(tmp_path / f"t2{ending}", sitk.JoinSeries([volume(1), volume(2)]))
    [study] = studies(tmp_path).values()
    head = choose_axial(study).slices[0].t2
    repeat = max((i for s in study.series for i in s.every_image), key=lambda image: image.frame)
    assert (head.frame_number, repeat.frame_number) == (6, 12) and repeat.origin == head.origin
    assert SheetRow("line 2", "", (("axial_t2", path.name),)).apply(study).series[0].named
    assert (load_image(repeat).pixels == sitk.GetArrayFromImage(volume(2))[5]).all()


def test_a_sidecar_tells_the_slices_of_a_volume_of_cubes(tmp_path):
    image = volume(tilt=0)
    image.SetSpacing((1, 1, 1))
    sagittal = [0, 1, 0, 0, 0, -1]
    write(tmp_path / "space.nii", image, ImageOrientationPatientDICOM=sagittal)
    [series] = studies(tmp_path)[tmp_path.name].series
    assert (series.orientation, len(series.images)) == ("sagittal", 12)


@pytest.mark.parametrize(
    ("name", "sidecar", "weighting"),
    [
        ("T2w", {}, "t2"),
        ("ax_T1w", {"SeriesDescription": "spine"}, "t1"),
        ("T1w", {"RepetitionTime": 4, "EchoTime": 0.1}, "t2"),
        ("scan", {"SeriesDescription": "Ax T1"}, "t1"),
        ("T2starw", {}, "other"),
        ("scan", {}, "unknown"),
    ],
)
def test_sidecars_and_else_names_give_the_weighting(tmp_path, name, sidecar, weighting):
    write(tmp_path / f"{name}.nii", **sidecar)
    assert [s.weighting for s in studies(tmp_path)[tmp_path.name].series] == [weighting]


def test_bids_gives_identity_and_labels_name_a_slice_of_a_file(tmp_path):
    for seed, (sub, ses) in enumerate([("01", "a"), ("01", "b"), ("02", "a")]):
        write(tmp_path / f"sub-{sub}/ses-{ses}/anat/sub-{sub}_ses-{ses}_T2w.nii.gz", volume(seed))
    found = studies(tmp_path)
    assert list(found) == ["sub-01/ses-a", "sub-01/ses-b", "sub-02/ses-a"]
    a, b, other = found.values()
    assert a.patient == b.patient != other.patient
    assert len({study.pseudonym for study in found.values()}) == 3
    rows = "1,D3,sub-01_ses-b_T2w.nii.gz,5\nsub-02,D3,sub-02_ses-a_T2w,1\n"
    (tmp_path / "labels.csv").write_text("patient,level,slice,frame\n" + rows)
    cohort = label_studies(tmp_path, None, Reading(), need="any")
    assert [(one.study.name, one.slices["L3/L4"]) for one in cohort.studies] == [
        (b.name, 1),
        (other.name, 5),
    ]


def write_both_planes(folder, suffix, shift_mm, numbers=(2, 4), **sidecar):
    for plane, tilt, number in zip(("sag", "tra"), (90, 0), numbers, strict=True):
        image = volume(number + shift_mm)
        image.SetDirection(Rotation.from_euler("y", tilt, degrees=True).as_matrix().ravel())
        image.SetOrigin((shift_mm, 0, shift_mm))
        write(folder / f"t2_{plane}_{number}{suffix}.nii", image, SeriesNumber=number, **sidecar)


@pytest.mark.parametrize("key", ["StudyInstanceUID", "PatientID"])
def test_sidecars_part_the_studies_of_one_folder(tmp_path, key):
    write_both_planes(tmp_path, "", 0, **{key: "11"})
    write_both_planes(tmp_path, "a", 7, **{key: "12"})
    found = [{s.images[0].path.stem for s in one.series} for one in studies(tmp_path).values()]
    assert sorted(found, key=min) == [{"t2_sag_2", "t2_tra_4"}, {"t2_sag_2a", "t2_tra_4a"}]


@pytest.mark.parametrize(
    ("shift_mm", "numbers", "mixed"),
    [(7, (2, 4), True), (7, (3, 5), False), (7, (3, 4), False), (0, (2, 4), False)],
    ids=["two patients", "repeats", "slabs under two names", "echoes"],
)
def test_a_folder_that_mixes_studies_is_refused(tmp_path, shift_mm, numbers, mixed):
    write_both_planes(tmp_path, "", 0)
    write_both_planes(tmp_path, "a", shift_mm, numbers)
    [study] = studies(tmp_path).values()
    assert ("a folder of its own" in study.problem, bool(study.series)) == (mixed, not mixed)


def test_volumes_in_an_archive(tmp_path):
    for ending in (".nii.gz", ".nrrd"):
        write(tmp_path / f"plain/{ending[1:4]}/scan{ending}", SeriesDescription="Ax T1")
    shutil.make_archive(tmp_path / "all", "gztar", tmp_path / "plain")
    found = studies(tmp_path / "all.tar.gz")
    assert len(found) == 2
    for study in found.values():
        head = choose_axial(study).slices[0].t1
        assert (load_image(head).pixels == sitk.GetArrayFromImage(volume())[5]).all()


def patched(data, at, kind, *values):
    new = struct.pack(kind, *values)
    return data[:at] + new + data[at + len(new) :]


MHA = b"ObjectType = Image\nNDims = 3\nDimSize = 9 9 9\nElementType = MET_SHORT\n"
FAULTS = {
    "empty.nii": (lambda data: b"", "not a NIfTI"),
    "cut.nii": (lambda data: data[:-9], "cut short"),
    "cut.nii.gz": (lambda data: gzip.compress(data)[:-99], "cut short"),
    "plain.nii.gz": (lambda data: data, "not a NIfTI"),
    "huge.nii.gz": (lambda d: gzip.compress(patched(d, 42, "3h", 4000, 4000, 999)), "limit"),
    "bomb.nii.gz": (lambda d: gzip.compress(patched(d, 42, "3h", 999, 999, 99)), "100 times"),
    "cut.mha": (lambda data: MHA + b"ElementDataFile = LOCAL\nabc", "cut short"),
    "time.nii": (lambda data: patched(data, 40, "5h", 4, 12, 10, 1, 6), "6 volumes"),
    "negative.nii": (lambda data: patched(data, 42, "h", -7), "damaged"),
    "colour.nii": (lambda data: patched(data, 70, "h", 128), "grey"),
    "nowhere.nii": (lambda data: patched(data, 252, "2h", 0, 0), "where it lies"),
    "nan.nii": (lambda data: patched(data, 292, "f", np.nan), "not valid"),
    "flat.nii": (lambda data: patched(data, 280, "12f", *[0] * 12), "not valid"),
    "text.nrrd": (lambda data: b"text\n\nmore", "not a NRRD"),
    "split.nrrd": (lambda data: b"NRRD0004\ndata file: ../other\n\n", "another file"),
    "split.mha": (lambda data: MHA + b"ElementDataFile = ../other\n", "another file"),
    "split.mhd": (lambda data: MHA, "another file"),
}


def test_each_faulty_volume_fails_alone_with_its_cause(tmp_path):
    sound = write(tmp_path / "sound/t2.nii").read_bytes()
    for name, (spoil, _) in FAULTS.items():
        (tmp_path / f"of {name}").mkdir()
        (tmp_path / f"of {name}" / name).write_bytes(spoil(sound))
    write(tmp_path / "sidecar/t2.nii").with_suffix(".json").write_text("{")
    found = studies(tmp_path)
    assert len(choose_axial(found.pop("sound")).slices) == 6
    assert "sidecar is damaged" in found.pop("sidecar").problem
    assert {
        name[3:]: FAULTS[name[3:]][1] in s.problem for name, s in found.items()
    } == dict.fromkeys(FAULTS, True)


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha"])
@pytest.mark.parametrize("spoil", [lambda d: d[:-200], lambda d: d[:-300] + bytes(50) + d[-250:]])
def test_damaged_voxels_are_never_loaded(tmp_path, ending, spoil):
    path = write(tmp_path / f"t2{ending}")
    image = read_header(path).frames[5].image
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match="damaged|cut short"):
        load_image(image)
