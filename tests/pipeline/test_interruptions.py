"""Kills, a full disk, a second run and edits during a run."""

import os
import signal
import subprocess
import time

import pytest

from tests.support.projects import ENVIRONMENT

pytestmark = pytest.mark.slow

LONGER = {"evaluation.repeats": 12, "grid.reducers": ["full"], "search.evaluations": 20}


def launch(project):
    quiet = subprocess.DEVNULL
    command = ["snakemake", "--cores", "1"]
    return subprocess.Popen(
        command, cwd=project.folder, env=ENVIRONMENT, stderr=quiet, stdout=quiet, process_group=0
    )


def wait_for(process, condition):
    while not condition():
        assert process.poll() is None, "the run ended first"
        time.sleep(0.01)


def searches(project):
    return len(list(project.folder.glob(".midslice/store/search/*.safetensors")))


@pytest.fixture(scope="module")
def unbroken(origin, tmp_path_factory):
    project = origin.copy(tmp_path_factory.mktemp("unbroken") / "project").set(LONGER)
    project.snakemake()
    return project.results()


def test_a_killed_run_goes_on_from_its_finished_repeats(project, unbroken):
    earlier = searches(project.set(LONGER))
    # Killed while it starts, among the repeats, and while it publishes and fits the model.
    moments = [
        lambda: (project / ".midslice/jobs/publish").exists(),
        lambda: searches(project) >= earlier + 3,
    ]
    for moment in moments:
        process = launch(project)
        wait_for(process, moment)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    finished = searches(project) - earlier
    assert 3 <= finished < 12
    assert project.snakemake("search").computed == {"search": 12 - finished}

    (old_stamp,) = project.folder.glob("results/evaluate/stamp.*")
    process = launch(project)
    wait_for(process, lambda: not old_stamp.exists())
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    project.snakemake()
    assert project.results() == unbroken


def test_a_run_ignores_an_edit_and_refuses_a_second_run(project, unbroken):
    earlier = searches(project.set(LONGER))
    process = launch(project)
    wait_for(process, lambda: searches(project) > earlier)
    project.set({"search.evaluations": 2, "selection.confidence": 0.1})

    assert "Another run is working in this folder" in project.snakemake(status=None).output
    assert process.wait() == 0
    assert project.results() == unbroken


def test_a_run_that_cannot_write_says_so_and_leaves_nothing_partial(project, unbroken):
    # A limit on file size fails the model's write part of the way, as a full disk does.
    output = project.set(LONGER).run("bash", "-c", "ulimit -f 150; snakemake -c 2", status=None)
    assert "File too large" in output
    assert not list(project.folder.rglob(".partial-*"))

    assert project.snakemake().computed["search"] == 0
    assert project.results() == unbroken
