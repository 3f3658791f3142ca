"""What the manual tells a newcomer to do, done."""

import shutil
import sys

import numpy as np
import pytest

from tests.support.generated import ROOT
from tests.support.manual import blocks
from tests.support.projects import TINY, Project, read_rows, run
from tests.support.wheel import install_wheel

pytestmark = pytest.mark.slow


def test_the_extension_examples_run(tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("src", "workflow"):
        shutil.copytree(ROOT / name, checkout / name)
    for block in blocks("docs/extending.md", "python"):
        with (checkout / block.splitlines()[0].removeprefix("# ")).open("a") as file:
            file.write(block)
    project = Project.start(tmp_path / "project", {})
    project.environment["PYTHONPATH"] = str(checkout / "src")
    (project / "params.yaml").write_text(blocks("docs/extending.md", "yaml")[0])
    (project / "arrays").mkdir()
    for patient in range(20):
        label, top = [("dark", 60), ("light", 255)][patient % 2]
        pixels = np.random.default_rng(patient).integers(top, size=(32, 32, 3), dtype=np.uint8)
        np.save(project / f"arrays/{patient}_{label}.npy", pixels)

    project.snakemake()

    assert project.metrics["patient"]["winner"] == "small anova means"
    assert project.metrics["patient"]["accuracy"] == 1


def test_a_wheel_runs_the_main_job_offline_outside_the_checkout(origin, tmp_path):
    site = install_wheel(tmp_path)
    offline = {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}
    where = "from midslice.plan.layout import shipped; print(shipped('workflow'))"
    assert str(site) in run(sys.executable, "-c", where, environment=offline)

    run("midslice", "init", tmp_path / "project", environment=offline)
    project = Project(tmp_path / "project", offline)
    project.set(TINY | {"data.root": origin / "../scans"}).snakemake()

    assert project.results() == origin.results()


def test_the_commands_of_the_page_on_experiments_run(origin, tmp_path):
    folder = tmp_path / "work"
    shutil.copytree(origin / "../scans/01_MRI_Data/0001", folder / "scans")
    run("bash", "-ec", "".join(blocks("docs/experiments.md", "sh")), cwd=folder)
    assert len(read_rows(folder / "archive/results/picks/selections.csv")) == 5

    (folder / "scans").chmod(0o755)
    (folder / "scans/broken.zip").write_bytes(b"no archive")
    (folder / "Snakefile").write_text(blocks("docs/experiments.md", "python")[1])
    run("snakemake", "--cores", 1, cwd=folder)
    assert {"selected", "failed"} <= {
        r["status"] for r in read_rows(folder / "picks/selections.csv")
    }
