import pytest

import midslice
from midslice.commands.inspect import inspect, inspect_study
from midslice.errors import InputError
from midslice.labels.studies import label_studies
from midslice.scans.find import read_studies
from midslice.settings.reading import Reading
from midslice.tables import read_table
from tests.support.dicom_files import T2, lumbar_places, noise, write_series, write_study


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """Study a has T2 4 and 6, T1 5, a diffusion series 7 and a sagittal series 2."""
    root = tmp_path_factory.mktemp("scans")
    write_study(root / "a", sagittal=noise(3, "side", shape=(200, 200)), PatientID="1")
    for number, name in ((6, "Ax T2, again"), (7, "Ax DWI")):
        tags = T2 | {"SeriesDescription": name, "PatientID": "1"}
        write_series(root / f"a/more{number}", lumbar_places(), number, study="a", **tags)
    write_study(root / "b", PatientID="1")
    write_study(root / "c", PatientID="2")
    return root


def read(scans, sheet, text=None):
    if text:
        sheet.write_text(text)
    return {s.name: inspect_study(s) for s in read_studies(scans, Reading(sample_sheet=sheet))}


def chosen(one):
    return [(s.number, s.weighting) for s in [*one.axial.series, *one.sagittal]]


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("patient", "1", [(6, "t2"), (5, "t1"), (2, "t2")]),
        ("axial_t2", "4.0", [(4, "t2"), (5, "t1"), (2, "t2")]),
        ("Axial T2", "T2", [(4, "t2"), (5, "t1"), (2, "t2")]),
        ("axial_t2", "ax dwi", [(7, "t2"), (5, "t1"), (2, "t2")]),
        ("axial_t1", '"Ax T2, again"', [(4, "t2"), (6, "t1"), (2, "t2")]),
        ("axial_t1", "none", [(6, "t2"), (2, "t2")]),
        ("axial_t2", "none", [(5, "t1"), (2, "t2")]),
        ("axial_other", "more7/001.dcm", [(7, "other"), (2, "t2")]),
        ("sagittal", "none", [(6, "t2"), (5, "t1")]),
    ],
)
def test_the_sheet_overrides_the_choice_of_series(scans, tmp_path, column, cell, expected):
    assert chosen(read(scans, tmp_path / "s.csv", f"study,{column}\na,{cell}\n")["a"]) == expected


@pytest.mark.parametrize(
    ("rows", "same"), [("a,x\nb,y\nc,X", "ac"), ("a,x", "ab"), ("c,01", "abc"), ("a,x\nc,x", "abc")]
)
def test_the_sheet_overrides_who_is_one_patient(scans, tmp_path, rows, same):
    found = read(scans, tmp_path / "s.csv", f"study,patient\n{rows}\n")
    patient = found["a"].study.patient
    assert "".join(name for name, one in found.items() if one.study.patient == patient) == same


def test_labels_follow_the_sheet(scans, tmp_path):
    (tmp_path / "s.csv").write_text("study,patient,axial_t2\na,x,4\nb,y,\nc,y,\n")
    (tmp_path / "l.csv").write_text("patient,level,slice\nx,D3,2\nb,D3,2\nc,D3,2\n")
    reading = Reading(sample_sheet=tmp_path / "s.csv")
    a, b, c = label_studies(scans, tmp_path / "l.csv", reading).studies
    assert a.axial.slices[a.slices["L3/L4"]].t2.path == scans / "a/T2/002.dcm"
    assert a.study.patient != b.study.patient == c.study.patient


def test_the_sheet_that_inspect_writes_changes_nothing(scans, tmp_path):
    sheet, guessed = tmp_path / "s.csv", read(scans, None)
    list(inspect(str(scans), write_sample_sheet=str(sheet), workers=1))
    a, _, c = read_table(sheet, dict.fromkeys(["patient", "axial_t2", "available"], ()))
    assert (a["patient"], c["patient"], a["axial_t2"]) == ("1", "2", "6")
    assert "7 (Ax DWI, axial, diffusion image, 9 images)" in a["available"]
    assert list(map(chosen, read(scans, sheet).values())) == list(map(chosen, guessed.values()))
    with pytest.raises(InputError, match="may hold your edits"):
        list(inspect(scans, write_sample_sheet=sheet))


def test_a_wrong_series_fails_its_study_alone(scans, tmp_path, caplog):
    found = read(scans, tmp_path / "s.csv", "study,axial_t2,axial_t1\na,9,\nb,4,4\nz,4,\n")
    assert "Line 2 of the sample sheet" in found["a"].no_axial and not found["a"].usable
    assert "two columns" in found["b"].no_axial and found["c"].usable
    assert "line 4: z" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("study,patient\nz,1", "not among the scans"),
        ("study,patient\na,1\nA,2", "line 3: A is listed again"),
        ("study,patient\n,1", "line 2: the study is empty"),
        ("study,series\na,4", "no row fills in"),
        ("study,saggital\na,2", "looks like sagittal"),
    ],
)
def test_a_faulty_sheet_is_refused(scans, tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(scans, tmp_path / "s.csv", text)


def test_a_sheet_named_in_settings_is_found_from_their_folder(scans, tmp_path):
    (tmp_path / "params.yaml").write_text("reading: {sample_sheet: sheet.csv}")
    (tmp_path / "sheet.csv").write_text("study,patient\na,Ann\nb,Bob\nc,Bob\n")
    a, b, c = midslice.read_studies(scans, params=tmp_path / "params.yaml", workers=1)
    assert a.patient != b.patient == c.patient
