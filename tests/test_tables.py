import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from midslice.errors import InputError
from midslice.tables import read_table, write_table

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
    assert (row, row.line) == ({"patient": "07", "slice": "3"}, line)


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
