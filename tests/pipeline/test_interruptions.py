"""Kills, a full disk, a second run and edits during a run."""

import pytest

pytestmark = pytest.mark.slow

LONGER = {"evaluation.repeats": 12, "grid.reducers": ["full"], "search.evaluations": 20}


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
        with project.launched("--cores", 1) as running:
            running.wait_for(moment)
    finished = searches(project) - earlier
    assert 3 <= finished < 12
    assert project.snakemake("search").computed == {"search": 12 - finished}

    (old_stamp,) = project.folder.glob("results/evaluate/stamp.*")
    with project.launched("--cores", 1) as running:
        running.wait_for(lambda: not old_stamp.exists())
    project.snakemake()
    assert project.results() == unbroken


def test_a_run_ignores_an_edit_and_refuses_a_second_run(project, unbroken):
    earlier = searches(project.set(LONGER))
    with project.launched("--cores", 1) as running:
        running.wait_for(lambda: searches(project) > earlier)
        project.set({"search.evaluations": 2, "selection.confidence": 0.1})

        assert "Another run is working in this folder" in project.snakemake(status=None).output
        assert running.process.wait() == 0
    assert project.results() == unbroken


def test_a_run_that_cannot_write_says_so_and_leaves_nothing_partial(project, unbroken):
    # A limit on file size fails the model's write part of the way, as a full disk does.
    output = project.set(LONGER).run("bash", "-c", "ulimit -f 150; snakemake -c 2", status=None)
    assert "File too large" in output
    assert not list(project.folder.rglob(".partial-*"))

    assert project.snakemake().computed["search"] == 0
    assert project.results() == unbroken
