"""Never stale, never redone."""

import os
import shutil

import pytest

from tests.support.generated import ROOT
from tests.support.projects import TINY_PATIENTS, read_rows, run

pytestmark = pytest.mark.slow

OUTCOME = {"evaluate", "model", "report"}
IMAGE_WORK = ("register", "composite", "features")


def image_work(work):
    return [work.computed[stage] for stage in IMAGE_WORK]


def test_nothing_is_redone_by_either_tool_after_touching_files_or_editing_a_comment(project, scans):
    project.set({"data.root": scans})
    for path in [*scans.rglob("*"), *project.folder.glob("results/*/*")]:
        path.touch()
    with (project / "params.yaml").open("a") as params:
        params.write("# A remark.\n")

    assert project.snakemake().stages == set()
    assert "Nothing to be done" in project.snakemake().output
    repro = project.repro()
    assert repro.stages == set()
    assert repro.output.count("Running stage") == 2


def test_one_more_learner_backbone_or_repeat_computes_only_what_is_new(project):
    learner = project.set({"grid.learners": ["fgsvm", "fknn"]}).snakemake("search")
    assert learner.computed == {"search": 4}

    repeat = project.set({"evaluation.repeats": 3}).snakemake("search")
    assert repeat.computed == {"reduce": 1, "search": 4}

    backbone = project.set({"grid.backbones": ["resnet18", "densenet201"]}).snakemake("search")
    assert backbone.computed == {"features": TINY_PATIENTS, "reduce": 3, "search": 12}


def test_changed_input_redoes_only_its_own_image_work(project, scans):
    project.set({"data.root": scans})
    table = scans / "Slices Numbers.csv"
    first, *rest = table.read_text().splitlines()
    patient, upper, *lower = first.split(",")
    table.write_text("\n".join([",".join([patient, str(int(upper) - 1), *lower]), *rest]))
    corrected = project.snakemake("search")
    assert (image_work(corrected), corrected.computed["search"]) == ([0, 0, 0], 4)

    file = scans / read_rows(scans / "labels.csv")[0]["slice"]
    content, times = file.read_bytes(), file.stat()
    file.write_bytes(content[:-2000] + bytes(2000))
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    # The register stage aligns the study, and finds its discs.
    assert image_work(project.snakemake("features")) == [2, 1, 1]

    shutil.rmtree(scans)
    run("midslice", "phantom", scans, "--patients", TINY_PATIENTS + 1)
    assert image_work(project.snakemake("features")) == [2, 1, 1]


def test_a_change_of_code_reruns_its_stage_and_those_after_it(project, tmp_path):
    source = tmp_path / "checkout/src"
    shutil.copytree(ROOT / "src", source)
    shutil.copytree(ROOT / "workflow", source.parent / "workflow")
    project.environment["PYTHONPATH"] = str(source)

    def after_editing(name):
        with (source / "midslice" / name).open("a") as file:
            file.write("\nEDITED = True\n")
        return project.snakemake()

    assert after_editing("learners/trees.py").stages == set()
    assert after_editing("report/assets/page.html").stages == {"report"}
    work = after_editing("reduction/pca.py")
    assert work.stages == {"reduce", "search", *OUTCOME}
    assert (work.computed["reduce"], work.computed["search"]) == (2, 2)


def test_a_damaged_results_folder_is_restored_without_recomputing(project):
    whole = project.results(timed=True)
    next(project.folder.glob("results/search/*.safetensors")).unlink()
    (project / "results/leaderboard.csv").write_text("edited")
    shutil.rmtree(project / "results/model")

    assert project.snakemake().stages == set()
    assert project.results(timed=True) == whole


def test_a_dry_run_changes_nothing_and_clean_removes_only_old_results(project):
    before = project.results(timed=True)
    project.set({"selection.confidence": 0.5})
    assert "2 of the project's jobs are not done" in project.snakemake("--dry-run").output
    assert "not been run to the end" in project.run("midslice", "clean", status=2)
    assert project.results(timed=True) == before

    project.snakemake()
    listed = [project / line for line in project.run("midslice", "clean", "-n").splitlines()[:-1]]
    assert {path.parent.name for path in listed} == {"model", "report"}
    assert all(path.exists() for path in listed)
    project.run("midslice", "clean")
    assert not any(path.exists() for path in listed)
    assert project.snakemake().stages == set()
