import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from midslice.errors import InputError
from midslice.tables import read_table, whole_number, write_table

COLUMNS = {"patient": ["patient id"], "slice": []}


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("\ufeffpatient,slice\r\n07,3\r\n", 2),
        ("Labels, first round\n\nPatient_ID; SLICE\n;\n07 ;3\n", 5),
        ('slice\tnote\tpatient\n3\t"a\nb"\t07', 2),
    ],
)
def test_tables_as_people_save_them(tmp_path, text, line):
    (tmp_path / "a.csv").write_bytes(text.encode())
    [row] = read_table(tmp_path / "a.csv", COLUMNS)
    assert (row, row.place) == ({"patient": "07", "slice": "3"}, f"line {line}")


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet()
    for row in (["Title"], ["Patient", "Slice"], ["07", 3]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx", COLUMNS) == [{"patient": "07", "slice": "3"}]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"patient,level\n", "Missing: slice"),
        (b"patient,slice,slice\n", "two columns"),
        (b"patient,slice\n1,2,3\n", "line 2: more cells"),
        (b'patient,slice\n1,"2\n3,4\n', "never closed"),
        (b"patient,slice\n\xe9,2\n", "UTF-8"),
    ],
)
def test_refusals(tmp_path, data, cause):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "a.csv", COLUMNS)


@given(st.text("=+-@'\",; a", min_size=1).map(str.strip))
def test_text_stays_text_and_comes_back(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    write_table(path, ["patient", "slice"], [[text, -1.5]])
    _, (cell, number) = csv.reader(path.read_text().splitlines())
    assert not cell.startswith(tuple("=+-@")) and number == "-1.5"
    assert read_table(path, COLUMNS)[0]["patient"] == text


def test_every_sheet_is_read_or_named(tmp_path, caplog):
    book = openpyxl.Workbook()
    for rows in ([["patient", "slice"], [1, 2]], [["Notes"]], [["Slice", "Patient"], [4, 3]]):
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    rows = read_table(tmp_path / "a.xlsx", COLUMNS)
    assert rows == [{"patient": "1", "slice": "2"}, {"patient": "3", "slice": "4"}]
    assert [row.place for row in rows] == ["sheet 2, line 2", "sheet 4, line 2"]
    assert "sheet 3 is not read" in caplog.text and "sheet 1" not in caplog.text


@pytest.mark.parametrize("cell", ["NA", "n/a", "#N/A", "NaN", "<NA>", "NULL", "."])
def test_na_is_an_empty_cell(tmp_path, cell):
    (tmp_path / "a.csv").write_text(f"patient,slice\n7,{cell}\n{cell},{cell}\n")
    assert read_table(tmp_path / "a.csv", COLUMNS) == [{"patient": "7", "slice": ""}]


@pytest.mark.parametrize("name", ["R\udcfccken/1.dcm", "Rücken", "Nan", "'NA", "T2\\udc.dcm"])
def test_a_folder_name_comes_back_from_a_table_in_utf8(tmp_path, name):
    write_table(tmp_path / "a.csv", ["patient", "slice"], [[name, float("nan")]])
    assert (tmp_path / "a.csv").read_text(encoding="utf-8").endswith(",nan\n")
    assert read_table(tmp_path / "a.csv", COLUMNS) == [{"patient": name, "slice": ""}]


def test_whole_numbers_as_programs_write_them():
    texts = ["0007", "7.0", "7,00", "1e+05", "1.2E+01", "\uff17", "7.5", "1.25E+01", "1E5", "-7"]
    assert list(map(whole_number, texts)) == [7, 7, 7, 100_000, 12, 7, None, None, None, None]
