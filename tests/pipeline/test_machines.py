"""Ordinary machines, with their ordinary faults."""

import os
import shutil
import time

import pytest

pytestmark = pytest.mark.slow

SHARE = """
import errno, fcntl, os

def refuse(code):
    raise OSError(code, os.strerror(code))

chmod, project = os.chmod, os.getcwd()
os.chmod = lambda path, *args, **keys: (
    refuse(errno.EPERM) if os.path.abspath(path).startswith(project) else chmod(path, *args, **keys)
)
fcntl.flock = lambda *_: refuse(errno.ENOLCK)
"""


def test_a_share_without_chmod_or_locks_with_files_dated_ahead_and_a_module_like_folder(
    project, tmp_path
):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(SHARE)
    project.environment["PYTHONPATH"] = str(tmp_path / "site")
    (project / "dl").mkdir()
    (project / "numpy.py").write_text("raise SystemExit('The project is on the import path.')")
    for path in project.folder.glob(".midslice/store/*/*"):
        os.utime(path, (time.time() + 3600,) * 2)
    shutil.rmtree(project / "results/register")

    assert project.set({"evaluation.seed": 1}).snakemake("reduce").computed == {"reduce": 2}
    assert list(project.folder.glob("results/register/stamp.*"))
