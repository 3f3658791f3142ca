import json

import pytest

from midslice.cli.display.inspection import show_inspections
from midslice.commands.inspect import inspect
from midslice.errors import InputError
from tests.support.dicom_files import T2, lumbar_places, noise, write_series, write_study

RELEASED_KEYS = {"study", "pseudonym", "patient", "status", "reason", "notes", "scanner"}
RELEASED_KEYS |= {"synthetic", "slices", "skipped"}


def test_a_study_that_only_a_model_cannot_read_is_usable(tmp_path, capsys):
    write_study(tmp_path / "a", t1=[], sagittal=noise(3))
    write_study(tmp_path / "b", t1=[], t2=[], sagittal=noise(1))
    show_inspections(inspect(tmp_path), as_json=True)
    a, b = json.loads(capsys.readouterr().out)
    assert a.keys() >= RELEASED_KEYS and (a["status"], b["status"]) == ("ok", "ok")
    assert "axial T1" in a["model_lacks"] and (len(a["slices"]), b["slices"]) == (9, [])
    assert [(one["number"], one["chosen"]) for one in a["series"]] == [(2, True), (4, True)]


def test_no_usable_study_is_an_error_after_the_listing(tmp_path, capsys):
    write_series(tmp_path / "a", lumbar_places(), 4, **T2 | {"SeriesDescription": "DWI"})
    (tmp_path / "b").mkdir()
    (tmp_path / "b/1.dcm").touch()
    with pytest.raises(InputError, match="No study has"):
        show_inspections(inspect(tmp_path))
    out = capsys.readouterr().out
    assert "Skipped: diffusion image" in out and "could not read 1: the file is empty" in out
    assert "2 failed" in out and "look like scans but were not read: 1." in out
