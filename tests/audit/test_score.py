import json
import re
import shutil

import pytest
from typer.testing import CliRunner

from midslice import InputError, __version__, predict, score
from midslice.cli.arguments import app
from midslice.tables import write_table
from tests.support.browser import open_page
from tests.support.dicom_files import T2, lumbar_places, noise, write_series, write_study
from tests.support.printing import printed_text
from tests.support.projects import read_rows

MIDDLES = (2, 5, 8)


def picked(scans, **options):
    return predict(scans, scans.parent / "out", method="geometry", workers=1, **options).table


def edit(table, change):
    rows = list(filter(None, map(change, read_rows(table))))
    write_table(table, list(rows[0]), rows)


def overall(table, labels, **options):
    measured = score(table, labels, workers=1, **options)
    return [measured.rows[0][name] for name in ("discs", "exact", "undecided")], measured


def printed(table, labels, *more):
    done = CliRunner().invoke(app, ["score", str(table), "--labels", str(labels), *more])
    assert done.exit_code == 0
    return done.stdout


def test_score_counts_by_scanner_and_level(scans, label):
    labels, table = label({1: (2, 5, 9), 3: ("none", 5, 8)}), picked(scans)
    measured = score(str(table.parent), str(labels), str(scans), 1)

    rows = measured.to_frame().query("way == 'picks'").set_index(["scanner", "level"])
    every = rows.loc["all", "all"]
    assert every[["discs", "exact", "within_one", "missing_found"]].tolist() == [5, 0.8, 1, 0]
    assert every["error_mm"] == pytest.approx(4.4 / 5, abs=1e-3)
    assert every["exact_low"] < 0.5
    assert rows.loc[[("all", "L5/S1"), ("Bolt", "all")], "exact"].tolist() == [0.5, 1]
    assert measured.left_out == ["0002: No labels."]
    assert json.loads(printed(table, labels, "--json", "--cores", "1")) == vars(measured)
    text = printed(table, labels, "--cores", "1")
    assert "80.0 (" in text
    assert "geometry" not in text


def test_a_labelled_disc_or_study_with_no_row_is_missed(scans, label):
    table = picked(scans)
    edit(table, lambda row: row["level"] != "L3/L4" and row["study"] != "0002" and row)
    counts, measured = overall(table, label({1: MIDDLES, 2: MIDDLES}))
    assert counts == pytest.approx([6, 2 / 6, 4 / 6])
    assert measured.notes[0].endswith("count as misses: 4.")


def test_a_labelled_study_that_failed_is_missed(scans, label):
    write_study(scans / "0004", t1=[], t2=[], sagittal=list(noise(3)))
    counts, measured = overall(picked(scans), label({1: MIDDLES, 4: ("none", 5, 8)}))
    assert counts == pytest.approx([5, 3 / 5, 2 / 5])
    assert not [line for line in measured.left_out if line.startswith("0004")]


def test_training_studies_are_left_out(scans, label):
    table = picked(scans)
    edit(table, lambda row: row | {"in_training": "TRUE" if row["study"] == "0002" else "FALSE"})
    counts, measured = overall(table, label({1: (2, 5, 9), 2: MIDDLES}))
    assert counts == pytest.approx([3, 2 / 3, 0])
    assert "0002: The model was trained on it." in measured.left_out


def test_reviewed_picks_never_count_as_the_methods(scans, label):
    table = picked(scans, labels=label({1: (1, 4, 7)}, "reviewed.csv"))
    labels = label({1: (1, 4, 7), 2: MIDDLES})
    assert overall(table, labels)[0] == [6, 0.5, 0]

    table.with_name("automatic.csv").unlink()
    counts, measured = overall(table, labels)
    assert counts == [3, 1, 0]
    assert "the figures are too good" in measured.notes[0]
    with pytest.raises(InputError, match="All of its picks are reviewed"):
        overall(table, label({1: (1, 4, 7)}))


def test_picks_that_stand_in_for_labels_are_called_model_labelled(scans, label):
    table, out = picked(scans), scans.with_name("audit")
    assert not overall(table, label({1: MIDDLES}))[1].notes

    assert "model-labelled" in overall(table, table, out=out)[1].notes[0]
    assert "agrees with the model-labelled slice" in (out / "report.html").read_text()
    assert read_rows(out / "tables/strategies.model-labelled.csv")[0]["Exact agreement"] == "1.0"


def test_picks_in_a_series_without_t2_are_found_after_the_scans_have_moved(scans, label):
    shutil.rmtree(scans / "0001/T2")
    table, labels = picked(scans), label({1: (2, 5, 9)})
    moved = scans.rename(scans.with_name("moved"))
    with pytest.raises(InputError, match="--scans"):
        overall(table, labels)
    assert overall(table, labels, scans=moved)[0] == pytest.approx([3, 2 / 3, 0])


def test_a_released_table_is_read(scans, label):
    table, new = picked(scans), ("file", "method", "doubt", "offset_mm", "angle_deg")
    edit(table, lambda row: {key: value for key, value in row.items() if key not in new})
    record = {"input": str(scans), "reading": {}, "model": None, "exports": []}
    (table.parent / ".progress/run.json").write_text(json.dumps(record))
    counts, measured = overall(table, label({1: (2, 5, 9)}))
    assert (counts, measured.by_geometry) == (pytest.approx([3, 2 / 3, 0]), True)


def test_a_pick_in_another_series_counts_by_its_position(scans):
    table = picked(scans)
    # The labelled series repeats the two lower slabs alone.
    again = write_series(scans / "0001/AGAIN", lumbar_places([3, 3, 3])[3:], 9, None, "0001", **T2)
    labels = scans.with_name("labels.csv")
    named = {"L3/L4": again[0], "L4/L5": again[1], "L5/S1": again[5]}
    rows = [("0001", level, path.relative_to(scans)) for level, path in named.items()]
    write_table(labels, ["study", "level", "slice"], rows)

    measured = score(table, labels, workers=1, out=scans.with_name("audit"))

    rows = {row["level"]: row for row in measured.rows if row["way"] == "picks"}
    assert [rows[level]["exact"] for level in named] == [0, 1, 0]
    assert [rows[level]["within_one"] for level in named] == [0, 1, 1]
    assert (rows["L3/L4"]["wrong_level"], rows["all"]["undecided"]) == (1, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"level": "L5/S1"}, "line 3: this study has a second pick"),
        ({"status": "fine"}, "line 2: 'fine' is not a status"),
        ({"in_training": "WAHR"}, "Write True or False"),
        ({"t2_file": "other.dcm"}, "name different images"),
    ],
)
def test_a_table_of_picks_that_cannot_be_right_is_refused(scans, label, change, message):
    table = picked(scans)
    edit(table, lambda row: row["t2_file"] and row | change)
    with pytest.raises(InputError, match=message):
        overall(table, label({1: MIDDLES}))


def test_the_report_names_no_study_and_replaces_only_its_own_files(scans, label):
    (scans / "0001").rename(scans / "Jane Doe")
    table, out = picked(scans), scans.with_name("audit")
    with pytest.raises(InputError, match="lies in the input"):
        overall(table, label({2: MIDDLES}), out=scans / "audit")
    overall(table, label({"Jane Doe": (2, 4, 9), 3: MIDDLES}), out=out)

    misses = read_rows(out / "tables/misses.csv")
    assert {row["midslice_version"] for row in misses} == {__version__}
    assert [(m["Level"], m["Picked slice"], m["Labelled slice"]) for m in misses] == [
        *(("L4/L5", "5", "4"), ("L5/S1", "8", "9"))
    ]
    assert {miss["Study"] for miss in misses} == {read_rows(table)[-1]["pseudonym"]}
    assert [row["Studies"] for row in read_rows(out / "tables/flow.csv")] == ["3", "0", "1", "2"]
    assert not [path for path in out.rglob("*.*") if b"Jane" in path.read_bytes()]
    assert re.search(
        r"Written on \d{4}-\d\d-\d\d by midslice \d", (out / "report.html").read_text()
    )

    kept, stale = sorted(out.glob("figures/miss-*"))
    kept.write_text("mine")
    overall(table, label({3: MIDDLES}), out=out)
    assert (kept.read_text(), stale.exists()) == ("mine", False)
    (out / "report.html").write_text("mine")
    with pytest.raises(InputError, match="was edited"):
        overall(table, label({3: MIDDLES}), out=out)


@pytest.mark.slow
def test_an_audits_page_opens_and_prints(scans, label):
    report = overall(picked(scans), label({1: (2, 4, 9)}), out=scans.with_name("audit"))[1].report
    with open_page(scans / report) as page:
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        text = printed_text(page)
    assert "33.3%ofdiscs" in text
    assert "Picked:slice5" in text
