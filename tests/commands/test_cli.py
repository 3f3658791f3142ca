import json
import sys

import pytest
from PIL import Image

from midslice import __version__
from midslice.errors import InputError
from midslice.scans.choose import choose_axial
from midslice.scans.find import read_studies
from midslice.settings.file import preset_text
from midslice.settings.reading import Reading
from tests.support.dicom_files import noise, write_study
from tests.support.projects import read_rows, run


def test_help_loads_no_numerical_library():
    imports = run(sys.executable, "-X", "importtime", "-m", "midslice", "--help")
    assert "predict" in imports
    assert not any(name in imports for name in ("numpy", "pydantic", "torch"))


def test_version():
    assert run("midslice", "--version") == f"midslice {__version__}\n"


def test_the_short_option_gives_the_help_too():
    assert run("midslice", "predict", "-h") == run("midslice", "predict", "--help")


def test_predict_says_where_the_exports_are_or_that_there_are_none(tmp_path):
    write_study(tmp_path / "scans/a")
    command = ("midslice", "predict", "scans", "--out", "picks", "--no-review")

    without = run(*command, "--neighbours", "1", cwd=tmp_path)
    exported = run(*command, "--export", "files", cwd=tmp_path)

    assert "no --export was given" in without and "The exports" not in without
    assert "The exports are in picks/files." in exported and "no --export" not in exported
    assert (tmp_path / "picks/files/manifest.csv").exists()


def test_a_study_on_which_geometry_fails_is_not_counted_as_picked_by_it(tmp_path):
    write_study(tmp_path / "scans/slabs")
    write_study(tmp_path / "scans/stack", slabs=[30], t1=noise(30), t2=noise(30))

    said = run("midslice", "predict", "scans", "--out", "picks", cwd=tmp_path, status=1)

    assert "by geometry alone, whose levels need review: 1." in said
    assert "30 slices in one stack" in run("midslice", "inspect", "scans", cwd=tmp_path)


def test_inspect_lists_the_pairs_from_head_to_foot(tmp_path):
    t1, t2 = write_study(tmp_path / "[bold]é")
    (tmp_path / "[bold]é/notes.txt").write_text("stray")

    (study,) = json.loads(run("midslice", "inspect", tmp_path, "--json"))

    pairs = [(pair["t1_file"], pair["t2_file"]) for pair in study["slices"]]
    assert pairs == [(str(a), str(b)) for a, b in zip(t1, t2, strict=True)]
    assert [file["path"] for file in study["skipped"]] == [str(tmp_path / "[bold]é/notes.txt")]
    assert "[bold]é\n  axial: T2 series 4" in run("midslice", "inspect", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["inspect", "nowhere"], "nowhere: no such file"),
        (["predict", ".", "--out", "../out", "--method", "model"], "Name its folder with --model"),
        (["init", "new", "--preset", "dmeo"], "Did you mean demo"),
        (["clean"], "Run clean in the folder of a project"),
    ],
)
def test_a_mistake_gets_a_message(tmp_path, arguments, cause):
    assert cause in run("midslice", *arguments, cwd=tmp_path, status=2)


def test_init_never_overwrites(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    assert "already holds params.yaml" in run("midslice", "init", tmp_path, status=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("params.yaml", "mine")
    ]


@pytest.mark.slow
def test_init_starts_git_and_dvc(tmp_path):
    run("midslice", "init", tmp_path / "a b", "--preset", "fuzzy-demo")
    assert (tmp_path / "a b/params.yaml").read_text() == preset_text("fuzzy-demo")
    assert "results/model" in run("dvc", "stage", "list", cwd=tmp_path / "a b")
    for name in ("scans/Doe.dcm", "labels.csv", "picks/selections.csv", "data/Doe.dcm"):
        (tmp_path / "a b" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "a b" / name).touch()
    seen = run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=tmp_path / "a b"
    )
    assert set(seen.split()) == {
        *(".dvc/.gitignore", ".dvc/config", ".dvcignore", ".gitignore", "Snakefile"),
        *("dvc.yaml", "params.yaml", "workflow/profiles/slurm/config.yaml"),
    }


def test_composite_registers_all_real_pairs(real_data, tmp_path):
    pairs = real_data / "lumbar-pairs"
    run("midslice", "composite", pairs / "T1", pairs / "T2", "--out", tmp_path)

    rows = read_rows(tmp_path / "registration.csv")
    assert [(row["status"], row["midslice_version"]) for row in rows] == [("ok", __version__)] * 18
    for t1 in (pairs / "T1").iterdir():
        assert Image.open(tmp_path / t1.name).size == Image.open(t1).size


def test_oversized_input_is_refused_under_a_memory_cap(tmp_path):
    write_study(tmp_path / "scans/huge", Rows=60_000, Columns=60_000)
    for side in ("T1", "T2"):
        (tmp_path / side).mkdir()
        Image.new("1", (9000, 9000)).save(tmp_path / side / "huge.png")

    def capped(arguments, status):
        return run(
            "bash", "-c", f"ulimit -v 1500000; midslice {arguments}", cwd=tmp_path, status=status
        )

    assert "past the limit" in capped("predict scans --method geometry --out picks", 1)
    capped("composite T1 T2 --out composites", 1)
    assert "limit" in read_rows(tmp_path / "composites/registration.csv")[0]["reason"]


@pytest.mark.parametrize("limit", ["find.MAX_IMAGES_IN_A_STUDY", "choose.MAX_AXIAL_IMAGES"])
def test_a_study_past_a_limit_fails_alone(tmp_path, monkeypatch, limit):
    write_study(tmp_path / "long", slabs=[9, 9], t1=noise(18), t2=noise(18))
    write_study(tmp_path / "short")
    monkeypatch.setattr(f"midslice.scans.{limit}", 20)

    long, short = read_studies(tmp_path, Reading())

    assert len(choose_axial(short).slices) == 9
    with pytest.raises(InputError, match="Past the limit"):
        choose_axial(long)
