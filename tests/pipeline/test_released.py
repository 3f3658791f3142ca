"""A project that `midslice init` of version 0.1.0 wrote."""

import shutil
from pathlib import Path

import pytest

from tests.support.projects import TINY

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).with_name("released")
RULES = ("features_job", "train_job", "model_job")


def test_its_snakefile_stages_settings_and_profile_still_run(project, origin):
    shutil.copytree(RELEASED, project.folder, dirs_exist_ok=True)
    project.set(TINY | {"data.root": origin / "../scans", "selection.confidence": 0.5})

    resources = ["--set-resources", *(f"{rule}:runtime=1234" for rule in RULES)]
    assert "runtime=1234" in project.snakemake("--dry-run", *resources).output
    assert project.repro().stages == {"model", "report"}
    assert project.leaderboard == origin.leaderboard
    assert "Nothing to be done" in project.snakemake().output
