"""What every run of predict shares, tried by geometry on tiny images."""

import json
import shutil

import pytest

from midslice import __version__, predict
from midslice.errors import InputError
from midslice.export.catalogue import EXPORTS
from midslice.prediction.picker import Picker
from tests.support.dicom_files import noise, write_study
from tests.support.projects import read_rows, run


@pytest.fixture
def scans(tmp_path):
    for name, maker in (("0001", "Acme"), ("0002", "Acme"), ("0003", "Bolt")):
        write_study(tmp_path / "scans" / name, Manufacturer=maker)
    return tmp_path / "scans"


def by_geometry(scans, **options):
    return predict(scans, scans.parent / "out", method="geometry", workers=1, **options)


def picked(rows):
    return [(row["level"], int(row["instance_number"])) for row in rows if row["file"]]


def test_selections_have_one_row_per_study_and_level(scans):
    rows = read_rows(by_geometry(scans).table)

    assert list(rows[0])[:9] == [
        *("study", "level", "status", "reason", "t1_file", "t2_file"),
        *("instance_number", "position_mm", "confidence"),
    ]
    assert picked(rows[:5]) == [("L3/L4", 2), ("L4/L5", 5), ("L5/S1", 8)]
    assert rows[14]["t1_file"] == str(scans / "0003/T1/008.dcm")
    assert {(row["method"], row["midslice_version"]) for row in rows} == {("geometry", __version__)}


@pytest.mark.parametrize(("gone", "left"), [("T1", "t2_file"), ("T2", "t1_file")])
def test_without_a_model_either_weighting_will_do(scans, gone, left):
    shutil.rmtree(scans / "0001" / gone)
    row = by_geometry(scans).rows[2]
    assert (row["instance_number"], row["file"]) == (2, row[left])


def test_without_a_sagittal_series_the_default_says_that_it_used_geometry(scans):
    rows = predict(scans, scans.parent / "out", workers=1).rows
    assert {(row["method"], row["doubt"]) for row in rows} == {("geometry", "level")}
    assert rows[4]["reason"].startswith("No sagittal image covers")


def test_a_bad_study_is_reported_and_sets_the_exit_status(scans, tmp_path):
    for file in scans.glob("0002/*/*"):
        file.write_bytes(b"")
    command = ["midslice", "predict", scans, "--method", "geometry", "--out", tmp_path / "out"]

    output = run(*command, status=1)

    assert "3 found, 2 read; 0 picked, 2 for review, 0 declined, 1 failed" in output
    assert "Failed:\n  0002" in output and "0002: 18" in output
    studies = read_rows(tmp_path / "out/studies.csv")
    assert {row["study"]: row["outcome"] for row in studies}["0002"] == "unreadable"
    run(*command, "--allow-failed")


@pytest.mark.parametrize("content", [b"", bytes(99), b"[]"])
def test_a_journal_that_a_power_cut_damaged_is_made_again(scans, content):
    before = by_geometry(scans, exports=["files"]).table.read_bytes()
    for file in scans.parent.glob("out/.progress/*.json"):
        if file.name != "run.json":
            file.write_bytes(content)
    assert by_geometry(scans).table.read_bytes() == before


def test_the_hidden_files_of_a_file_manager_stop_no_run(scans):
    out = scans.parent / "out"
    out.mkdir()
    (out / ".DS_Store").write_bytes(b"Bud1")
    before = by_geometry(scans).rows
    (beside := out / ".progress/._run.json").write_bytes(b"\0\5\26\7\xff")
    assert by_geometry(scans).rows == before and beside.exists()


def test_an_interrupted_batch_resumes_and_notices_a_changed_file(scans, monkeypatch):
    seen, pick = [], Picker.prepare

    def watched(self, series):
        study = series.study
        if study.name == "0003" and len(seen) == 2:
            seen.append("interrupted")
            raise KeyboardInterrupt
        seen.append(study.name)
        return pick(self, series)

    monkeypatch.setattr(Picker, "prepare", watched)
    with pytest.raises(KeyboardInterrupt):
        by_geometry(scans)
    assert not (scans.parent / "out/selections.csv").exists()

    assert len(by_geometry(scans).rows) == 15
    write_study(scans / "0001", slabs=[5, 5, 5])
    assert by_geometry(scans).rows[2]["instance_number"] == 3
    assert seen == ["0001", "0002", "interrupted", "0003", "0001"]


def test_other_results_are_overwritten_only_when_asked(scans):
    table = by_geometry(scans).table
    before = table.read_bytes()
    (table.parent / "mine.txt").write_text("kept")

    with pytest.raises(InputError, match="holds other results"):
        predict(scans / "0001", table.parent, method="geometry")
    assert table.read_bytes() == before

    assert len(predict(scans / "0001", table.parent, method="geometry", overwrite=True).rows) == 5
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
    with pytest.raises(InputError, match="photos: no "):
        by_geometry(tmp_path / "photos", overwrite=True)
    assert len(read_rows(table)) == 15


def test_a_second_run_restores_deleted_pictures_and_exports(scans):
    out = by_geometry(scans, exports=["files"]).table.parent
    written = sorted(out.rglob("*"))
    next(out.glob("review/**/*.jpg")).unlink()
    shutil.rmtree(out / "files")
    by_geometry(scans, exports=["files"])
    assert sorted(out.rglob("*")) == written


def test_an_export_goes_when_its_pick_does(scans):
    done = by_geometry(scans, exports=["files"])
    for path in scans.glob("0001/*/00[123].dcm"):
        path.unlink()
    assert by_geometry(scans, exports=["files"]).rows[2]["status"] == "not_covered"
    exported = done.table.parent / "files" / done.rows[0]["pseudonym"]
    assert {path.name[:5] for path in exported.iterdir()} == {"L4-L5", "L5-S1"}


def test_a_refused_run_leaves_its_folder_free(scans, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no files"):
        by_geometry(tmp_path / "empty")
    assert len(by_geometry(scans).rows) == 15


def test_the_input_is_never_written_to(scans):
    with pytest.raises(InputError, match="lies in the input"):
        predict(scans, scans / "out", method="geometry")


def test_a_failed_export_keeps_the_picks(scans):
    write_study(scans / "0002", StudyInstanceUID="not a uid")
    done = by_geometry(scans, exports=["key-objects", "files"])

    assert done.statuses == {"uncertain": 9, "not_covered": 6}
    assert [note[:5] for note in done.failed_exports] == ["0002:"]
    assert len(read_rows(scans.parent / "out/files/manifest.csv")) == 9


def test_a_removed_study_leaves_nothing_behind_but_the_users_own_files(scans):
    done = by_geometry(scans, exports=["files"])
    out, gone = done.table.parent, done.rows[-1]["pseudonym"]
    (out / "files" / gone / "mine.txt").touch()
    shutil.rmtree(scans / "0003")
    by_geometry(scans)
    assert [path.name for path in out.rglob("*.*") if gone in str(path)] == ["mine.txt"]


def test_an_edited_table_is_never_reverted(scans):
    table = by_geometry(scans).table
    table.write_text(edited := table.read_text().replace("uncertain", "selected"))
    with pytest.raises(InputError, match="selections.csv was edited"):
        by_geometry(scans)
    assert table.read_text() == edited

    assert "kept as" in by_geometry(scans, overwrite=True).notes[0]
    assert table.with_name("selections.kept-1.csv").read_text() == edited


@pytest.mark.parametrize("again", [{"neighbours": 1}, {"overwrite": True}])
def test_an_edited_export_is_kept_and_one_that_was_only_copied_is_not(scans, again):
    out = by_geometry(scans, exports="nifti").table.parent
    edited, touched, *_ = sorted(out.glob("nifti/*/*.nii.gz"))
    original = edited.read_bytes()
    edited.write_bytes(b"my segmentation")
    touched.touch()

    (note,) = by_geometry(scans, exports="nifti", **again).notes

    (kept,) = out.rglob("*.kept-*")
    assert kept.name in note and kept.name.endswith(".kept-1.nii.gz")
    assert (kept.read_bytes(), edited.read_bytes()) == (b"my segmentation", original)


def test_a_folder_of_the_first_release_is_resumed_and_its_table_kept(scans):
    out = scans.parent / "out"
    (out / ".progress").mkdir(parents=True)
    earlier = {"input": str(scans), "model": None, "exports": ["files"], "reading": {}}
    (out / ".progress/run.json").write_text(json.dumps(earlier))
    (out / "selections.csv").write_text("perhaps corrected by hand")

    assert len(by_geometry(scans).rows) == 15
    assert (out / "selections.kept-1.csv").read_text() == "perhaps corrected by hand"
    assert len(read_rows(out / "files/manifest.csv")) == 9


def test_new_sagittal_files_and_new_code_are_noticed(scans, monkeypatch):
    by_geometry(scans)
    seen, prepare = [], Picker.prepare
    monkeypatch.setattr(Picker, "prepare", lambda *given: seen.append(1) or prepare(*given))
    write_study(scans.parent / "more", study="0001", sagittal=noise(3), Manufacturer="Acme")
    (scans.parent / "more/SAG").rename(scans / "0001/SAG")
    by_geometry(scans)
    assert len(seen) == 1
    monkeypatch.setattr("midslice.batch.studies.installed_key", lambda: "another version")
    by_geometry(scans)
    assert len(seen) == 4


def test_labels_and_exports_are_added_and_nothing_else_is_redone(scans, monkeypatch):
    out = by_geometry(scans, exports=["files"]).table.parent
    times = {path: path.stat().st_mtime_ns for path in out.glob("*/S-*/*")}
    labels = scans.parent / "labels.csv"
    labels.write_text("patient,level,slice\n1,L3/L4,none\n1,L4/L5,6\n")
    monkeypatch.setattr(Picker, "prepare", None)

    by_geometry(scans, labels=labels)
    done = by_geometry(scans, exports=["nifti", "key-objects"])

    assert [(row["method"], row["instance_number"]) for row in done.rows[2:5]] == [
        *(("reviewed", None), ("reviewed", 6), ("geometry", 8))
    ]
    assert picked(read_rows(out / "automatic.csv")[:5])[:2] == [("L3/L4", 2), ("L4/L5", 5)]
    own = done.rows[0]["pseudonym"]
    for name in set(EXPORTS) - {"disc-planes"}:
        rows = [row for row in read_rows(out / name / "manifest.csv") if row["pseudonym"] == own]
        assert [row["method"] for row in rows] == ["reviewed", "geometry"]
    copies = out / "files" / own
    assert (copies / "L4-L5_t2.dcm").read_bytes() == (scans / "0001/T2/006.dcm").read_bytes()
    assert not (copies / "L3-L4_t2.dcm").exists()
    assert all(path.stat().st_mtime_ns == times[path] for path in times if path.parent != copies)


def test_a_label_that_names_no_slice_stops_the_run_before_it_changes_anything(scans):
    table = by_geometry(scans).table
    before = table.read_bytes()
    (scans.parent / "labels.csv").write_text("patient,level,slice\n1,L4/L5,nowhere.dcm\n")
    with pytest.raises(InputError, match="line 2"):
        by_geometry(scans, labels=scans.parent / "labels.csv")
    assert by_geometry(scans).table.read_bytes() == before


def test_neighbours_are_exported_as_far_as_the_slab_reaches(scans):
    done = by_geometry(scans, exports="files", neighbours=2)
    files = done.table.parent / "files"
    rows = read_rows(files / "manifest.csv")[:3]
    assert [(row["level"], row["neighbour"]) for row in rows] == [
        ("L3/L4", n) for n in ("-1", "0", "1")
    ]
    assert (files / rows[0]["t2_file"]).read_bytes() == (scans / "0001/T2/001.dcm").read_bytes()


def test_no_review_writes_no_page(scans):
    out = by_geometry(scans, review=False).table.parent
    assert not list(out.glob("review*"))


def test_an_output_that_is_a_link_to_itself_is_refused(scans):
    (scans.parent / "out").symlink_to("out")
    with pytest.raises(InputError, match="leads nowhere"):
        by_geometry(scans)
