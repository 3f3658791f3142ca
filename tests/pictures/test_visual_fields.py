import csv
from collections import Counter

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from midslice.errors import InputError
from midslice.pictures.visual_field_plot import HUMPHREY_10_2, HUMPHREY_24_2, VisualField
from midslice.pictures.visual_fields import read_visual_fields

# One left eye with a blind spot, and a scotoma at the top of the nasal side.
MIRRORED = {1: 0, 26: 0, 35: 0}
PRINTED = {4: 0, 20: 0, 29: 0}


def table(path, *rows, points=54):
    """A row's numbered keys are points; all other points see 30 dB."""
    rows = [
        {key: value for key, value in row.items() if isinstance(key, str)}
        | {f"l{n}": row.get(n, 30) for n in range(1, points + 1)}
        for row in rows
    ]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def grey_at(image, right, up, degrees_across=60):
    row, column = (np.array([-up, right]) / degrees_across + 0.5) * len(image)
    return image[int(row), int(column), 0]


@given(st.sampled_from([HUMPHREY_24_2, HUMPHREY_10_2]), st.integers(0, 67), st.booleans())
def test_a_blind_point_is_drawn_where_the_eye_has_it(pattern, point, left):
    point %= pattern.points
    decibels = np.where(np.arange(pattern.points) == point, 0, 35)
    image = VisualField(pattern, "left" if left else "right", decibels).plot()
    across = 10 * pattern.spacing_degrees
    greys = [grey_at(image, -x if left else x, y, across) for x, y in np.transpose(pattern.degrees)]
    assert np.argmin(greys) == point


def test_the_10_2_pattern_is_the_68_odd_points_within_about_nine_degrees():
    odd = range(-9, 10, 2)
    expected = [(x, y) for y in reversed(odd) for x in odd if x * x + y * y <= 82]
    assert list(zip(*HUMPHREY_10_2.degrees, strict=True)) == expected


def test_printed_and_mirrored_left_eyes_give_one_picture(tmp_path):
    eye = {"eye": "OS", "label": "a"}
    rows = (eye | {"order": "printed"} | PRINTED, eye | {"order": ""} | MIRRORED)
    printed, mirrored = read_visual_fields(table(tmp_path / "t.csv", *rows), None)
    assert printed.fingerprint == mirrored.fingerprint
    image = printed.load()
    assert grey_at(image, -15, -3) < 50 and grey_at(image, 9, 21) < 50
    assert grey_at(image, 15, -3) > 150 and grey_at(image, -9, 21) > 150


@pytest.mark.parametrize(("values", "points"), [(PRINTED, 54), ({}, 54), (MIRRORED, 68)])
def test_an_unstated_order_is_never_guessed(tmp_path, values, points):
    path = table(tmp_path / "t.csv", {"eye": "OS", "label": "a"} | values, points=points)
    with pytest.raises(InputError, match=r"t\.csv.*column named order"):
        read_visual_fields(path, None)


def test_unseen_points_and_decimal_commas_are_read(tmp_path):
    eye = {"eye": "right", "label": "a"}
    rows = (eye | {1: "<0", 2: "24,5", 26: ""}, eye | {1: -2, 2: 24.5, 26: 0})
    first, second = read_visual_fields(table(tmp_path / "t.csv", *rows), None)
    assert first.fingerprint == second.fingerprint


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({3: ""}, "l3 is empty"), ({26: 300}, "l26 is '300'"), ({"eye": "OU"}, "the eye is 'OU'")],
)
def test_a_faulty_row_fails_alone(tmp_path, fault, cause):
    row = {"eye": "OD", "label": "a"}
    bad, good = read_visual_fields(table(tmp_path / "t.csv", row | fault, row), None)
    assert good.load().shape == (240, 240, 3)
    with pytest.raises(InputError, match=cause):
        bad.load()


@pytest.mark.parametrize(
    ("row", "points", "cause"),
    [
        ({"label": "a"}, 76, "run to 76"),
        ({}, 54, "no labelled visual fields"),
        ({"label": "a"} | dict.fromkeys(range(55), -4), 54, "deviations"),
    ],
)
def test_other_tables_are_refused(tmp_path, row, points, cause):
    with pytest.raises(InputError, match=cause):
        read_visual_fields(table(tmp_path / "t.csv", {"eye": "OD"} | row, points=points), None)


@pytest.mark.parametrize(("column", "patients"), [("id", 2), ("patient", 1)])
def test_an_id_belongs_to_its_file_and_a_patient_to_all(tmp_path, column, patients):
    table(tmp_path / "a.csv", {column: "007", "eye": "OD", "label": "a"})
    table(tmp_path / "b.csv", {column: "7", "eye": "OD", "label": "b"}, points=68)
    assert len({picture.patient for picture in read_visual_fields(tmp_path, None)}) == patients


def test_a_table_of_labels_names_patients_or_their_eyes(tmp_path, caplog):
    eyes = [(1, "OD"), (1, "OS"), (2, "OD"), (3, "OD")]
    table(tmp_path / "t.csv", *({"id": id, "eye": eye} | MIRRORED for id, eye in eyes))
    labels = tmp_path / "labels.csv"
    labels.write_text("id,eye,label\n1,right,a\n1,left,b\n2,,c\n")
    assert [picture.label for picture in read_visual_fields(tmp_path, labels)] == ["a", "b", "c"]
    assert "no label: 1" in caplog.text
    labels.write_text("id,label\n1,a\n1,b\n")
    with pytest.raises(InputError, match="both a and b"):
        read_visual_fields(tmp_path, labels)


def test_real_fields(real_data):
    folder = real_data / "visual-fields"
    pictures = read_visual_fields(folder, None)
    assert Counter(picture.label for picture in pictures) == {"healthy": 263, "glaucoma": 402}
    assert len({picture.patient for picture in pictures}) == 91 + 30 + 1
    published = np.loadtxt(folder / "points_24-2.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    np.testing.assert_array_equal(np.transpose(HUMPHREY_24_2.degrees), published[:, :2])
    assert tuple(np.flatnonzero(published[:, 2])) == HUMPHREY_24_2.blind_spot


def test_nan_names_no_patient(tmp_path):
    rows = [{"patient": name, "eye": "OD", "label": "a", 26: "n/a"} for name in ("NaN", "7")]
    tests = read_visual_fields(table(tmp_path / "t.csv", *rows), None)
    assert [test.patient for test in tests] == [None, "7"]
    assert grey_at(tests[0].load(), 15, 3) < 120


def test_each_sheet_has_its_own_pattern(tmp_path):
    book = openpyxl.Workbook()
    for points in (54, 68):
        sheet = book.create_sheet()
        sheet.append(["eye", "label", *(f"l{n + 1}" for n in range(points))])
        sheet.append(["OD", "a", *[30] * points])
    book.save(tmp_path / "t.xlsx")
    wide, central = read_visual_fields(tmp_path / "t.xlsx", None)
    assert central.name == "t.xlsx, sheet 3, line 2"
    assert not np.array_equal(wide.load(), central.load())
