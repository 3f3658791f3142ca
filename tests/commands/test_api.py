"""The Python interface, as a notebook uses it."""

import inspect
import sys
from importlib import import_module

import pytest
import typer.main
from threadpoolctl import threadpool_info, threadpool_limits

import midslice
from midslice.cli.arguments import app
from midslice.prediction.picker import Picker
from tests.support.dicom_files import noise, write_study
from tests.support.projects import run

COMMANDS = typer.main.get_command(app).commands
# These say how to print or to exit, which a function does not do.
ONLY_FOR_THE_TERMINAL = {"as_json", "allow_failed"}
RELEASED_NAMES = {"cores": "workers", "export": "exports"}


def test_importing_loads_no_library():
    code = "import sys; old = {*sys.modules}; import midslice; print(*{*sys.modules} - old)"
    loaded = run(sys.executable, "-c", code).split()
    assert [name for name in loaded if name.split(".")[0] not in sys.stdlib_module_names] == [
        "midslice"
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_is_a_documented_argument(command):
    module = "project" if command in ("init", "clean") else command
    function = getattr(import_module(f"midslice.commands.{module}"), command)
    arguments = inspect.signature(function).parameters
    for option in COMMANDS[command].params:
        assert option.help, option.name
        if option.name not in ONLY_FOR_THE_TERMINAL:
            argument = arguments[RELEASED_NAMES.get(option.name, option.name)]
            assert argument.default in (option.default, argument.empty, ()), option.name
    for name, argument in arguments.items():
        assert f"\n        {name}: " in function.__doc__
        assert "Path" not in str(argument.annotation) or "str" in str(argument.annotation)


def test_a_notebook_shows_no_patient(tmp_path):
    who = {"PatientName": "Doe^Jane", "PatientID": "Doe77", "PatientBirthDate": "19551104"}
    write_study(tmp_path / "Doe Jane", sagittal=noise(3), ProtocolName="Doe", **who)
    (study,) = midslice.read_studies(str(tmp_path))
    picks = midslice.pick(study, method="geometry")

    shown = [repr(study), study._repr_html_(), repr(picks), picks._repr_html_(), repr(picks[3])]

    assert not [text for text in shown if "Doe" in text or "19551104" in text]
    assert "<td>4</td><td>axial</td><td>T2</td><td>9</td><td>3</td>" in shown[1]
    assert shown[3].count("<img") == 3 and study.pseudonym in shown[3]


def test_a_path_in_place_of_a_study_says_what_to_do():
    with pytest.raises(TypeError, match="read_studies"):
        midslice.pick("scans")


def test_picks_are_taken_by_number_by_level_or_several_at_once(tmp_path, monkeypatch):
    write_study(tmp_path / "scans")
    monkeypatch.setenv("HOME", str(tmp_path))
    picks = midslice.pick(*midslice.read_studies("~/scans"), method="geometry")

    assert picks[3] == picks["L4/L5"] == picks[-2]
    assert [pick.level for pick in picks[3:]] == ["L4/L5", "L5/S1"]
    with pytest.raises(KeyError, match="The levels are L1/L2, "):
        picks["L5/L6"]


def test_picking_uses_one_blas_thread_and_gives_the_others_back(tmp_path, monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen, prepare = [], Picker.prepare
    monkeypatch.setattr(Picker, "prepare", lambda *given: seen.append(threads()) or prepare(*given))
    write_study(scans := tmp_path / "scans")
    with threadpool_limits(2, user_api="blas"):
        midslice.pick(*midslice.read_studies(scans))
        midslice.predict(scans, tmp_path / "picks", review=False)
        assert (seen, threads()) == ([{1}, {1}], {2})
