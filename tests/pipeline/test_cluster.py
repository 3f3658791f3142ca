import os
import re

import pytest

from tests.support.projects import TINY, TINY_PATIENTS, Project

PROFILE = "workflow/profiles/slurm"
# The test cluster keeps no accounts, and answers at once.
TEST_CLUSTER = """
slurm-no-account: true
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 2
seconds-between-status-checks: 1
"""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not os.environ.get("MIDSLICE_TEST_SLURM"),
        reason="submits jobs: set MIDSLICE_TEST_SLURM=1 where SLURM is the one from .ci/slurm",
    ),
]


def on_the_cluster(project):
    with (project / PROFILE / "config.yaml").open("a") as profile:
        profile.write(TEST_CLUSTER)
    return project


def test_slurm_gives_the_local_results(origin, tmp_path):
    settings = TINY | {"data.root": origin / "../scans"}
    project = on_the_cluster(Project.start(tmp_path / "project", settings))

    work = project.work("snakemake", "search", "--profile", PROFILE)
    assert work.output.count("has been submitted with SLURM jobid") == 9

    project.environment["SNAKEMAKE_PROFILE"] = PROFILE
    work = project.repro()
    assert work.stages == {"evaluate", "model", "report"}
    assert len(project.run("squeue", "--noheader", "--states=COMPLETED").splitlines()) >= 13
    assert project.leaderboard == origin.leaderboard
    assert project.results() == origin.results()


def test_an_archives_picks_survive_a_kill_and_equal_the_local_ones(origin, tmp_path):
    settings = {"predict.root": origin / "../scans", "predict.batches": 2, "predict.review": False}
    local = Project.start(tmp_path / "local", settings, "predict")
    project = on_the_cluster(local.copy(tmp_path / "project"))
    local.snakemake("predict")

    def picked():
        return len(list(project.folder.glob(".midslice/store/predict/S-*")))

    command = ["predict", "--profile", PROFILE]
    with project.launched(*command, "--jobs", 1) as running:
        running.wait_for(picked)
    submitted = re.findall(r"SLURM jobid (\d+)", running.output)
    project.run("scancel", "--quiet", *submitted)
    finished = picked()
    assert finished < TINY_PATIENTS

    assert project.work("snakemake", *command).computed["predict"] <= TINY_PATIENTS - finished
    assert project.results() == local.results()
