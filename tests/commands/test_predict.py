"""Prediction by geometry, which needs no model, and what all prediction shares."""

import shutil

import pytest

from midslice.commands.predict import predict
from midslice.commands.score import score
from midslice.errors import InputError
from midslice.model.slices import GeometryPicker
from tests.support.dicom_files import write_study
from tests.support.projects import read_rows, run


@pytest.fixture
def scans(tmp_path):
    for name, maker in (("0001", "Acme"), ("0002", "Acme"), ("0003", "Bolt")):
        write_study(tmp_path / "scans" / name, Manufacturer=maker)
    return tmp_path / "scans"


def by_geometry(scans, **options):
    return predict(scans, scans.parent / "out", method="geometry", workers=1, **options)


def test_selections_have_a_row_a_study_and_level(scans):
    rows = read_rows(by_geometry(scans).table)

    assert list(rows[0])[:9] == [
        *("study", "level", "status", "reason", "t1_file", "t2_file"),
        *("instance_number", "position_mm", "confidence"),
    ]
    assert [(r["study"], r["level"], r["instance_number"]) for r in rows[:3]] == [
        ("0001", "L3/L4", "2"),
        ("0001", "L4/L5", "5"),
        ("0001", "L5/S1", "8"),
    ]
    assert rows[8]["t1_file"] == str(scans / "0003/T1/008.dcm")


def test_geometry_needs_no_t1(scans):
    shutil.rmtree(scans / "0001/T1")
    row = by_geometry(scans).rows[0]
    assert (row["status"], row["t1_file"], row["instance_number"]) == ("selected", None, 2)


def test_a_bad_study_is_reported_and_sets_the_exit_status(scans, tmp_path):
    for path in (scans / "0002").rglob("*.dcm"):
        path.write_bytes(path.read_bytes()[:-20])
    command = ["midslice", "predict", scans, "--method", "geometry", "--out", tmp_path / "out"]

    output = run(*command, status=1)

    assert "Failed:\n  0002" in output
    statuses = [row["status"] for row in read_rows(tmp_path / "out/selections.csv")]
    assert statuses == ["selected"] * 3 + ["failed"] * 3 + ["selected"] * 3


def test_an_interrupted_batch_resumes_and_notices_a_changed_file(scans, monkeypatch):
    picked, pick = [], GeometryPicker.prepare

    def watched(self, study, axial):
        if study.name == "0003" and len(picked) == 2:
            picked.append("interrupted")
            raise KeyboardInterrupt
        picked.append(study.name)
        return pick(self, study, axial)

    monkeypatch.setattr(GeometryPicker, "prepare", watched)
    with pytest.raises(KeyboardInterrupt):
        by_geometry(scans)
    assert not (scans.parent / "out/selections.csv").exists()

    assert len(by_geometry(scans).rows) == 9
    write_study(scans / "0001", slabs=[5, 5, 5])
    assert by_geometry(scans).rows[0]["instance_number"] == 3
    assert picked == ["0001", "0002", "interrupted", "0003", "0001"]


def test_other_results_are_overwritten_only_when_asked(scans):
    table = by_geometry(scans).table
    before = table.read_bytes()
    (table.parent / "mine.txt").write_text("kept")

    with pytest.raises(InputError, match="holds other results"):
        predict(scans / "0001", table.parent, method="geometry")
    assert table.read_bytes() == before

    assert len(predict(scans / "0001", table.parent, method="geometry", overwrite=True).rows) == 3
    assert (table.parent / "mine.txt").read_text() == "kept"


def test_overwriting_spares_a_folder_that_is_not_ours(scans):
    own = scans.parent / "out/files/thesis.txt"
    own.parent.mkdir(parents=True)
    own.write_text("kept")
    with pytest.raises(InputError, match="midslice did not write"):
        by_geometry(scans, overwrite=True)
    assert own.read_text() == "kept"


def test_overwriting_with_the_wrong_input_keeps_the_picks(scans, tmp_path):
    table = by_geometry(scans).table
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/cat.jpg").write_text("no scan")
    with pytest.raises(InputError, match="no scan"):
        by_geometry(tmp_path / "photos", overwrite=True)
    assert len(read_rows(table)) == 9


def test_a_second_run_restores_deleted_pictures_and_exports(scans):
    out = by_geometry(scans, exports=["files"]).table.parent
    written = sorted(out.rglob("*"))
    next(out.glob("review/*.jpg")).unlink()
    shutil.rmtree(out / "files")
    by_geometry(scans, exports=["files"])
    assert sorted(out.rglob("*")) == written


def test_an_export_goes_when_its_pick_does(scans):
    done = by_geometry(scans, exports=["files"])
    for path in scans.glob("0001/*/00[123].dcm"):
        path.unlink()
    assert by_geometry(scans, exports=["files"]).rows[0]["status"] == "not_covered"
    exported = done.table.parent / "files" / done.rows[0]["pseudonym"]
    assert {path.name[:5] for path in exported.iterdir()} == {"L4-L5", "L5-S1"}


def test_a_refused_run_leaves_its_folder_free(scans, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no files"):
        by_geometry(tmp_path / "empty")
    assert len(by_geometry(scans).rows) == 9


def test_the_input_is_never_written_to(scans):
    with pytest.raises(InputError, match="lies in the input"):
        predict(scans, scans / "out", method="geometry")


def test_a_failed_export_keeps_the_picks(scans):
    write_study(scans / "0002", StudyInstanceUID="not a uid")
    done = by_geometry(scans, exports=["key-objects", "files"])

    assert done.statuses == {"selected": 9}
    assert [note[:5] for note in done.failed_exports] == ["0002:"]
    assert len(read_rows(scans.parent / "out/files/manifest.csv")) == 9


def test_score_counts_by_scanner_and_level(scans):
    labels = scans.parent / "labels.csv"
    labels.write_text(
        "patient,level,slice\n1,L3/L4,2\n1,L4/L5,5\n1,L5/S1,9\n3,L4/L5,5\n3,L5/S1,8\n3,L3/L4,none\n"
    )
    measured = score(by_geometry(scans).table, labels)

    rows = {(row["scanner"], row["level"]): row for row in measured.rows if row["way"] == "picks"}
    overall = rows["all", "all"]
    assert [overall[name] for name in ("discs", "exact", "within_one")] == [5, 0.8, 1]
    assert (overall["error_mm"], overall["missing_found"]) == (pytest.approx(4.4 / 5, abs=1e-3), 0)
    assert overall["exact_low"] < 0.5
    assert (rows["all", "L5/S1"]["exact"], rows["Bolt", "all"]["exact"]) == (0.5, 1)
    assert measured.left_out == ["0002: No labels."]
    assert "80.0 (" in run(
        "midslice", "score", scans.parent / "out/selections.csv", "--labels", labels
    )
