import random
import shutil
from itertools import chain

import numpy as np
import pydicom
import pytest
from pydicom.data import get_testdata_file

from midslice.cli.display.inspection_json import described
from midslice.commands.inspect import inspect_study
from midslice.errors import InputError
from midslice.scans import files
from midslice.scans.choose import choose_axial
from midslice.scans.find import read_studies
from midslice.settings.reading import Reading
from tests.support.dicom_files import (
    T1,
    T2,
    lumbar_places,
    noise,
    sagittal_places,
    slab,
    uid,
    write_series,
    write_study,
)

PLACES = lumbar_places()
HEIGHTS = [centre[2] for centre, _, _ in PLACES]
LOSSY = {"ImageType": ["DERIVED", "PRIMARY"], "LossyImageCompression": "01"}
NO_TIMING = {"RepetitionTime": None, "EchoTime": None}


def find(root, **settings):
    return list(map(inspect_study, read_studies(root, Reading(**settings))))


def assert_clean(study):
    assert study.axial, study.no_axial
    assert [pair.position_mm for pair in study.slices] == pytest.approx(HEIGHTS, abs=1e-3)
    assert [pair.slab for pair in study.slices] == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert all(pair.t1 and pair.t2 and pair.normal[2] > 0 for pair in study.slices)


def chosen(study):
    return {(pair.t1.series_number, pair.t2.series_number) for pair in study.slices}


def test_every_file_is_used_or_skipped(tmp_path):
    write_study(tmp_path / "é [1] <b>", sagittal=noise(3))
    (tmp_path / "notes.txt").write_text("stray")
    (tmp_path / "loop").symlink_to(tmp_path)
    shutil.copy(get_testdata_file("DICOMDIR", download=False), tmp_path)
    [study] = find(tmp_path)
    assert_clean(study)
    assert (study.study.name, study.sagittal[0].number) == ("é [1] <b>", 2)
    shown = described(study)
    listed = [pair[key] for pair in shown["slices"] for key in ("t1_file", "t2_file")]
    listed += [file["path"] for file in shown["skipped"]]
    assert len(listed) == len(set(listed)) == 23


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        (T2 | {"SeriesDescription": "PosDisp: [4] t2_tse_tra_384"}, "position display"),
        (T2 | {"SeriesDescription": "3-Plane Loc"}, "localiser"),
        (T2 | {"SeriesDescription": "SURVEY"}, "localiser"),
        (T2 | {"ImageType": ["DERIVED", "SECONDARY"]}, "derived"),
        (T2 | {"ImageType": ["ORIGINAL", "PRIMARY", "T2 MAP", "T2"]}, "derived"),
        (T2 | {"ImageType": ["ORIGINAL", "PRIMARY", "I_SE", "I", "SE"]}, "imaginary"),
        (T2 | {"ComplexImageComponent": "PHASE"}, "phase"),
        (T2 | {"SpectrallySelectedSuppression": "FAT"}, "fat-suppressed"),
        (T2 | LOSSY, "lossy"),
        (T2 | {"InversionTime": 150}, "inversion"),
        (T2 | {"ScanningSequence": "GR"}, "gradient"),
        (T2 | {"EchoTime": 20}, "proton"),
        (T2 | {"Modality": "CT"}, "not an MR"),
        (T2 | {"ImageType": ["DERIVED", "PRIMARY", "DIXON", "WATER"]}, "Dixon"),
        (T2 | {"SeriesDescription": "T2W mDIXON IP"}, "Dixon"),
        (T1 | {"ContrastBolusAgent": "Gadovist"}, "post-contrast"),
        (T1 | {"SeriesDescription": "Ax T1 FSE +C"}, "post-contrast"),
        (T2 | {"ImagePositionPatient": None}, "no valid position"),
        (T2 | {"Rows": 60000}, "past the limit"),
    ],
)
def test_look_alikes_are_skipped_with_a_reason(tmp_path, tags, reason):
    write_study(tmp_path, study="study", ScanOptions="FS")
    write_series(tmp_path / "X", PLACES, 9, **tags)
    [study] = find(tmp_path)
    assert chosen(study) == {(5, 4)}
    assert [reason in file.reason for file in study.skipped] == [True] * 9


@pytest.mark.parametrize(
    ("t1", "t2", "settings"),
    [
        (T1 | {"SeriesDescription": "t2"}, T2 | {"SeriesDescription": "t1"}, {}),
        ({"SeriesDescription": "Ax T1 FSE"}, {"SeriesDescription": "Ax T2 frFSE"}, {}),
        ({"SeriesDescription": "T1W_TSE", "InversionTime": 0}, T2 | {"InversionTime": 0}, {}),
        (T1 | {"SeriesDescription": "T1 FLAIR"}, T2, {"t1_descriptions": ["*t1 flair"]}),
        (T1 | {"SeriesDescription": "T1W mDIXON"}, T2 | {"SeriesDescription": "T2W_mDIXON"}, {}),
        (T1 | LOSSY, T2 | LOSSY, {}),
    ],
)
def test_weighting(tmp_path, t1, t2, settings):
    write_series(tmp_path / "a", PLACES, 5, **t1)
    write_series(tmp_path / "b", PLACES, 4, **t2)
    assert chosen(find(tmp_path, **settings)[0]) == {(5, 4)}


def test_a_named_dixon_series_gives_its_in_phase_image_and_fat_only_with_a_note(tmp_path):
    def dixon(number, part):
        tags = {"ImageType": ["DERIVED", "PRIMARY", "DIXON", part], "SeriesDescription": "t2_dixon"}
        write_series(tmp_path / part, PLACES, number, **T2 | tags)
        return find(tmp_path, sequences="t2", t2_descriptions=["t2*"])[0]

    assert "usually skipped (Dixon water, fat" in dixon(6, "FAT").notes[0]
    assert dixon(4, "IN_PHASE").slices[0].t2.series_number == 4


def test_enhanced_files_keep_contrast_and_converted_timing_in_their_groups(tmp_path):
    def enhanced(folder, number, group, values, **tags):
        for path in write_series(tmp_path / folder, PLACES, number, **tags):
            dataset, item, frame = pydicom.dcmread(path), pydicom.Dataset(), pydicom.Dataset()
            item.update(values)
            setattr(frame, group, [item])
            dataset.PerFrameFunctionalGroupsSequence = [frame]
            dataset.save_as(path)

    timing = {"RepetitionTime": 4000, "EchoTime": 88}
    enhanced("a", 4, "UnassignedPerFrameConvertedAttributesSequence", timing)
    for folder, number, given in (("b", 5, "NO"), ("c", 6, "YES")):
        usage = {"ContrastBolusAgentAdministered": given}
        enhanced(folder, number, "ContrastBolusUsageSequence", usage, **T1)
    [study] = find(tmp_path)
    assert chosen(study) == {(5, 4)}
    assert study.notes == ["T1 series 5 was chosen over 6 (post-contrast)."]


def test_positions_compare_only_within_a_frame_of_reference(tmp_path):
    write_study(tmp_path, study="study")
    moved = [(centre + np.array([0, 0, 130]), *axes) for centre, *axes in PLACES]
    write_series(tmp_path / "a", moved, 6, FrameOfReferenceUID=uid("again"), **T2)
    write_series(tmp_path / "b", moved, 7, FrameOfReferenceUID=uid("again"), **T1)
    [study] = find(tmp_path)
    assert (len(study.slices), chosen(study)) == (9, {(7, 6)})

    shutil.rmtree(tmp_path / "b")
    write_series(tmp_path / "a", PLACES, 6, FrameOfReferenceUID=uid("again"), **T2)
    assert "different frames of reference" in find(tmp_path)[0].notes[-1]


def test_a_repeat_wins_and_a_long_box_does_not(tmp_path):
    write_study(tmp_path, study="study")
    write_series(tmp_path / "again", PLACES, 6, **T2)
    write_series(tmp_path / "box", slab(22, -36), 7, **T2 | {"SeriesDescription": "t2_BOX"})
    [study] = find(tmp_path)
    assert chosen(study) == {(5, 6)}
    assert study.notes == ["T2 series 6 was chosen over 4, 7."]


@pytest.mark.parametrize("anonymised", [False, True])
def test_a_series_for_each_disc(tmp_path, anonymised):
    for i, level in enumerate(["L3-4", "L4-5", "L5-S1"]):
        for number, timing in ((10 - i, T1), (20 + i, T2)):
            tags = timing | {"SeriesDescription": f"AX {level}"}
            tags["FrameOfReferenceUID"] = uid(number if anonymised else "frame")
            write_series(tmp_path / str(number), PLACES[3 * i : 3 * i + 3], number, **tags)
    [study] = find(tmp_path)
    assert_clean(study)


def test_duplicates_feet_first_and_another_matrix(tmp_path):
    turned = [(centre + 0.5, -across, down) for centre, across, down in PLACES[::-1]]
    write_series(tmp_path / "a", turned, 5, noise(9, shape=(6, 4)), pixel_mm=1, **T1)
    write_series(tmp_path / "b", PLACES * 2, 4, noise(9) * 2, **T2)
    [study] = find(tmp_path)
    assert_clean(study)
    numbers = [(pair.t1.instance_number, pair.t2.instance_number) for pair in study.slices]
    assert numbers == [(10 - i, i) for i in range(1, 10)]
    assert sum("duplicate" in file.reason for file in study.skipped) == 9


@pytest.mark.parametrize(
    "slabs",
    [
        [slab(7, 0), slab(7, -20, tilt=30)],
        [slab(5, 0), slab(5, -15, y=2)],
        [slab(4, 0), slab(4, -35)],
        [slab(3, 0), slab(3, -35, tilt=50)],
        [slab(20, 0)],
    ],
    ids=["overlapping", "overlapping parallel", "one tilt", "steep", "continuous"],
)
def test_slabs(tmp_path, slabs):
    paths = write_series(tmp_path, [place for one in slabs for place in one], 4, **T2)
    [study] = find(tmp_path, sequences="t2")
    assert [pair.t2.path for pair in study.slices] == paths
    assert [pair.slab for pair in study.slices] == [i for i, s in enumerate(slabs) for _ in s]


def test_studies_that_lack_something_fail_alone(tmp_path):
    write_study(tmp_path / "a", t1=[])
    write_series(tmp_path / "b", sagittal_places(), 2, study="b", **T2)
    write_series(tmp_path / "c", slab(3, 0), 4, study="c", **T2)
    write_series(tmp_path / "c/1", slab(3, 90), 5, study="c", **T1)
    (tmp_path / "d").mkdir()
    (tmp_path / "d/1.dcm").write_bytes(b"")
    write_study(tmp_path / "e")
    a, b, c, e, d = find(tmp_path)
    assert "axial T1" in a.model_lacks and "no slice position" in c.model_lacks
    assert "No usable axial series" in b.no_axial and b.usable
    assert (d.study.name, d.usable) == ("d", False)
    assert_clean(e)
    assert len(choose_axial(a.study, "t2").slices) == 9


@pytest.mark.parametrize(
    "tags",
    [
        {},
        {"PatientID": "Anonymous"},
        {"StudyInstanceUID": "1.2", "SeriesInstanceUID": "1.3"},
        {"StudyInstanceUID": None, "SeriesInstanceUID": None},
        {"StudyInstanceUID": None, "SeriesInstanceUID": None, "SeriesNumber": None} | NO_TIMING,
    ],
)
def test_identity_from_folders(tmp_path, tags):
    for name in ("0001/first", "0001/second", "0002/first"):
        write_study(tmp_path / "export" / name, study=name, **tags)
    studies = find(tmp_path)
    for study in studies:
        assert_clean(study)
    assert studies[0].study.patient == studies[1].study.patient != studies[2].study.patient
    assert len({study.study.pseudonym for study in studies}) == 3


def test_identity_from_headers(tmp_path):
    for name, patient, sex in (("a", "7", "F"), ("b", "7", "F"), ("c", "7", "M"), ("d", "8", "F")):
        write_study(tmp_path / name, PatientID=patient, PatientSex=sex)
    a, b, c, d = (study.study.patient for study in find(tmp_path))
    assert a == b and len({a, c, d}) == 3


def test_new_uids_in_every_file(tmp_path):
    for path in chain(*write_study(tmp_path)):
        dataset = pydicom.dcmread(path)
        dataset.StudyInstanceUID, dataset.SeriesInstanceUID = uid(path), uid(path, 1)
        dataset.save_as(path)
    [study] = find(tmp_path)
    assert_clean(study)


@pytest.mark.parametrize("seed", range(6))
def test_renaming_and_shuffling_change_nothing(tmp_path, seed):
    rng = random.Random(seed)
    paths = [path for name in "ab" for side in write_study(tmp_path / name) for path in side]
    before = {study.study.pseudonym for study in find(tmp_path)}
    for path in paths:
        folder = tmp_path / f"folder {rng.randrange(seed + 1)}"
        folder.mkdir(exist_ok=True)
        path.rename(folder / f"{rng.random()}{rng.choice(['', '.IMA', '.jpg'])}")
    studies = find(tmp_path)
    assert {study.study.pseudonym for study in studies} == before
    assert (
        len({study.study.name for study in studies}) == len({s.study.patient for s in studies}) == 2
    )
    for study in studies:
        assert_clean(study)


@pytest.mark.parametrize("seed", range(12))
def test_dropping_files_leaves_the_rest_in_place(tmp_path, seed):
    t1, t2 = write_study(tmp_path, noise(15), noise(15))
    for path in random.Random(seed).sample(t1 + t2, seed + 1):
        path.unlink()
    kept = [tuple(p if p.exists() else None for p in pair) for pair in zip(t1, t2, strict=True)]
    [study] = find(tmp_path)
    found = [(pair.t1 and pair.t1.path, pair.t2 and pair.t2.path) for pair in study.slices]
    assert found == [pair for pair in kept if any(pair)]
    assert [pair.slab for pair in study.slices] == [i // 5 for i, p in enumerate(kept) if any(p)]


def test_damaged_headers_never_raise(tmp_path):
    rng = np.random.default_rng(0)
    t1, t2 = write_study(tmp_path)
    originals = {path: path.read_bytes() for path in t1[:4] + t2[:4]}
    for _ in range(30):
        for path, original in originals.items():
            data = np.frombuffer(original, np.uint8).copy()
            data[rng.integers(128, len(data), 3)] = rng.integers(0, 256, 3)
            path.write_bytes(data.tobytes()[: rng.choice([len(data), 600], p=[0.9, 0.1])])
        used = {pair.t2.path for study in find(tmp_path) for pair in study.slices if pair.t2}
        assert used >= set(t2[6:])


def test_too_many_files(tmp_path, monkeypatch):
    write_study(tmp_path)
    monkeypatch.setattr(files, "MAX_FILES", 10)
    with pytest.raises(InputError, match="limit of 10 files"):
        find(tmp_path)
