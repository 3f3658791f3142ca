import hashlib
import pickle
import shutil

import pydicom
import pytest
from pydicom.uid import RLELossless

from midslice import packed
from midslice.scans import listing
from midslice.scans.choose import choose_axial, choose_sagittal
from midslice.scans.find import index_studies, read_studies
from midslice.scans.pseudonyms import is_among
from midslice.settings.reading import Reading
from tests.support.dicom_files import edit, noise, uid, write_study


def read(root):
    return list(read_studies(root, Reading()))


def hashed(*evidence):
    return "S-" + hashlib.sha256("\n".join(evidence).encode()).hexdigest()[:10]


def by_pixels(folder, study_uid):
    """The pseudonym that models of format 1 stored for a study whose UID was missing or reused."""
    tails = [(data := p.read_bytes())[data.index(b"\xe0\x7f\x10\0") :] for p in files(folder)]
    return hashed(study_uid, *sorted(hashlib.sha256(tail).hexdigest() for tail in tails))


def files(folder):
    return sorted(folder.rglob("*.dcm"))


@pytest.mark.parametrize("copy", ["whole", "in part", "compressed"])
def test_a_copy_changes_no_pseudonym_and_is_the_same_patient(tmp_path, copy):
    write_study(tmp_path / "0001", sagittal=noise(3))
    trained = frozenset([hashed(uid("0001"))])
    folder = shutil.copytree(tmp_path / "0001", tmp_path / "#recycle/0009")
    if copy == "in part":
        shutil.rmtree(folder / "SAG")
    for path in files(folder) if copy == "compressed" else ():
        dataset = pydicom.dcmread(path)
        dataset.compress(RLELossless, generate_instance_uid=False)
        dataset.save_as(path)
    original, second = read(tmp_path)
    assert {original.pseudonym} == trained and second.pseudonym not in trained
    assert second.patient == original.patient and is_among(second, trained)
    assert second.notes[0] == f"It is a copy of study {original.pseudonym}."


def test_a_model_knows_a_study_whatever_lay_beside_it_in_training(tmp_path):
    for name in "ab":
        write_study(tmp_path / name, StudyInstanceUID="1.2")
    a, b = read(tmp_path)
    assert [s.pseudonym for s in (a, b)] == [by_pixels(tmp_path / name, "1.2") for name in "ab"]
    assert a.patient != b.patient and not a.earlier_pseudonyms
    trained = frozenset([a.pseudonym])
    assert [is_among(read(tmp_path / name)[0], trained) for name in "ab"] == [True, False]
    assert is_among(a, frozenset([read(tmp_path / "a")[0].pseudonym]))


@pytest.mark.parametrize("fault", ["new UIDs", "spelling"])
def test_a_model_of_format_1_knows_a_study_that_it_saw_in_part(tmp_path, fault):
    write_study(tmp_path, PatientName="Roe^Jane")
    stored = by_pixels(tmp_path, "" if fault == "new UIDs" else uid(tmp_path.name))
    write_study(tmp_path, [], [], sagittal=noise(3), PatientName="Roe^Jane")
    if fault == "new UIDs":
        edit(files(tmp_path), StudyInstanceUID=uid)
    else:
        edit(files(tmp_path / "SAG"), PatientName="Roe^Jane^^")
    [study] = read(tmp_path)
    assert study.pseudonym != stored and is_among(study, frozenset([stored]))


def test_one_id_with_shifted_birth_dates_is_one_patient_and_that_is_shown(tmp_path):
    for name, patient, born in (("a", "PAT-007", "19600101"), ("b", "pat 7", "19600317")):
        write_study(tmp_path / name, PatientID=patient, PatientBirthDate=born)
    a, b = read(tmp_path)
    assert a.patient == b.patient and "differ in birth date" in a.notes[0]


def test_named_patients_in_a_sites_folder_stay_apart(tmp_path):
    for folder in ("north/Alpha", "north/Bravo", "south/Delta", "south/Echo"):
        write_study(tmp_path / folder, PatientName=folder[6:] if "north" in folder else "ANON")
    alpha, bravo, delta, echo = read(tmp_path)
    assert alpha.patient != bravo.patient and alpha.patient_names == ("Alpha",)
    assert delta.patient == echo.patient and "taken for one patient" in delta.notes[0]


@pytest.mark.parametrize(
    "tags",
    [
        {"PatientName": "MULLER^ANNA^^"},
        {"PatientName": "Mueller^Anna"},
        {"PatientID": " 0012 "},
        {"PatientID": "", "PatientName": ""},
        {"SeriesDescription": " T2 TSE tra 384"},
    ],
)
def test_spelling_splits_no_study(tmp_path, tags):
    _, t2 = write_study(tmp_path, PatientID="12", PatientName="Müller^Anna")
    edit(t2[:4], **tags)
    [study] = read(tmp_path)
    assert [len(series.images) for series in study.series] == [9, 9]


def test_with_no_uids_a_sagittal_series_is_not_given_to_the_next_patient(tmp_path):
    write_study(tmp_path / "0001", sagittal=noise(3), StudyInstanceUID=None)
    write_study(tmp_path / "0002", [], [], sagittal=noise(3, 2), StudyInstanceUID=None)
    assert [len(study.series) for study in read(tmp_path)] == [3, 1]


def test_people_who_share_a_uid_and_a_folder_stay_apart(tmp_path):
    for name in ("Alpha", "Bravo"):
        write_study(tmp_path, study=name, StudyInstanceUID="1.2", PatientName=name, suffix=name)
    assert len({study.patient for study in read(tmp_path)}) == 2


@pytest.mark.parametrize("sagittal", [1, 3])
def test_new_uids_in_every_file_split_no_short_series(tmp_path, sagittal):
    for name in "ab":
        write_study(tmp_path / name, sagittal=noise(sagittal, name))
    edit(files(tmp_path), StudyInstanceUID=uid, SeriesInstanceUID=lambda path: uid(path, 1))
    found = [
        (len(choose_axial(s).slices), len(choose_sagittal(s)[0].images)) for s in read(tmp_path)
    ]
    assert found == [(9, sagittal)] * 2


@pytest.mark.parametrize("room", [2**20, 0])
def test_each_header_is_read_once(tmp_path, monkeypatch, room):
    t1, t2 = write_study(tmp_path)
    seen, read_header = [], listing.read_header
    monkeypatch.setattr(listing, "read_header", lambda path: seen.append(path) or read_header(path))
    monkeypatch.setattr(packed, "BYTES_IN_MEMORY", room)
    monkeypatch.setattr(listing, "MOST_FILES_OF_A_FOLDER_AT_ONCE", 4)
    [indexed] = pickle.loads(pickle.dumps(index_studies(tmp_path, Reading())))
    assert [pair.t2.path for pair in choose_axial(indexed.load()).slices] == t2
    assert sorted(seen) == sorted(t1 + t2)
