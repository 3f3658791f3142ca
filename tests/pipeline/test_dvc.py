"""Sharing results, and DVC as its users expect it."""

import json
import shutil

import pytest

from midslice.files import file_digest
from tests.support.projects import TINY, Project

pytestmark = pytest.mark.slow

OUTCOME = {"evaluate", "model", "report"}


def test_a_clone_runs_nothing_and_trains_a_new_learner_without_the_scans(project, scans, tmp_path):
    project.set({"data.root": scans}).repro()
    project.commit()
    project.run("dvc", "push")
    shutil.rmtree(scans)
    clone = project.clone(tmp_path / "clone")

    assert clone.repro().stages == set()
    assert clone.snakemake().stages == set()
    assert clone.run("git", "status", "--porcelain") == ""

    work = clone.set({"grid.learners": ["fgsvm", "ld"]}).snakemake()
    assert (work.stages, work.computed["search"]) == ({"search", *OUTCOME}, 4)
    assert {row["learner"] for row in clone.leaderboard} == {"fgsvm", "ld"}

    clone.set({"registration.method": "paper"})
    assert "This step needs the data" in clone.snakemake(status=None).output


def test_a_changed_setting_in_a_clone_gives_a_run_from_nothing_on_any_cores(origin, tmp_path):
    change = {"reduce.pca_variance": 0.8}
    clone = origin.clone(tmp_path / "clone").set(change)
    work = clone.repro()
    assert work.stages == {"reduce", "search", *OUTCOME}
    assert work.output.count("Running stage") == 7

    fresh = Project.start(tmp_path / "fresh", TINY | change | {"data.root": origin / "../scans"})
    fresh.snakemake("--scheduler", "greedy", "--prioritize", "evaluate_job", cores=1)
    assert clone.results() == fresh.results()
    assert clone.results() != origin.results()
    assert fresh.repro().stages == set()


def test_going_back_recomputes_nothing(project):
    first, settings = project.results(timed=True), (project / "params.yaml").read_text()
    project.set({"evaluation.seed": 1}).repro()
    second = project.results(timed=True)
    assert second["report.html"] != first["report.html"]
    assert "evaluation.seed" in project.run("dvc", "params", "diff")
    assert "patient.accuracy" in project.run("dvc", "metrics", "diff", "--all")

    (project / "params.yaml").write_text(settings)
    assert project.repro().stages == set()
    assert project.results(timed=True) == first
    assert project.run("git", "status", "--porcelain") == ""

    assert project.set({"evaluation.seed": 1}).repro().stages == set()
    project.commit()
    project.run("git", "checkout", "--quiet", "HEAD~")
    project.run("dvc", "checkout")
    assert project.results(timed=True) == first
    assert project.snakemake().stages == set()


def test_an_experiment_destroys_no_earlier_result(project):
    first = project.results(timed=True)
    work = project.work("dvc", "exp", "run", "--set-param", "search.evaluations=2")
    assert work.stages == {"search", *OUTCOME}

    assert (
        project.set({"search.evaluations": TINY["search.evaluations"]}).snakemake().stages == set()
    )
    assert project.results(timed=True) == first


def test_a_temporary_experiment_never_takes_ignored_scans_for_absent(project, scans):
    scans.rename(project / "data/scans")
    project.set({"data.root": "data/scans"}).run("dvc", "repro", "plan")
    project.commit()
    assert "give an absolute path" in project.run("dvc", "exp", "run", "--temp", status=None)


def test_the_graph_and_plots_show_and_no_scan_is_pushed(project, origin):
    assert '"composite" -> "features"' in project.run("dvc", "dag", "--dot")
    plots = json.loads(project.run("dvc", "plots", "show", "--json"))["data"]
    assert {"results/plots/repeats.csv", "results/plots/answers.csv"} == plots.keys()
    assert project.run("dvc", "config", "core.analytics").strip() == "false"
    project.run("dvc", "plots", "show")
    assert project.run("git", "status", "--porcelain") == ""

    pushed = {file_digest(path) for path in (origin / "../remote").rglob("*") if path.is_file()}
    assert pushed.isdisjoint(map(file_digest, (origin / "../scans").rglob("*.ima")))
    untracked = {"metrics.json", "leaderboard.csv"}
    assert {
        sha for name, sha in project.results(timed=True).items() if name not in untracked
    } <= pushed
