"""A project folder, driven through the real commands."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from ruamel.yaml import YAML

from midslice.files import file_digest

TINY = {
    "grid.backbones": ["resnet18"],
    "grid.reducers": ["full", "pca"],
    "grid.learners": ["fgsvm"],
    "features.size": 64,
    "search.evaluations": 3,
    "search.folds": 2,
    "evaluation.repeats": 2,
    "compute.device": "cpu",
}
TINY_PATIENTS = 5
ENVIRONMENT = {
    # A user's own profile would send the tests to their cluster.
    **{name: value for name, value in os.environ.items() if name != "SNAKEMAKE_PROFILE"},
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "DVC_NO_ANALYTICS": "1",
    "GIT_AUTHOR_NAME": "test",
    "GIT_COMMITTER_NAME": "test",
    "GIT_AUTHOR_EMAIL": "test@localhost",
    "GIT_COMMITTER_EMAIL": "test@localhost",
}


def run(*command, cwd=None, status=0, environment=None):
    """The command's output, once its exit status is as expected. None expects any failure."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=ENVIRONMENT | (environment or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode != 0 if status is None else done.returncode == status, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def made_once(tmp_path_factory, name, make):
    """A folder that `make` fills once, for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(f"{folder}.lock"):
        if not (done := Path(f"{folder}.done")).exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            done.touch()
    return folder


@dataclass
class Work:
    """What a run did, by its jobs' logs."""

    output: str
    stages: set
    computed: Counter
    """Studies or repeats by stage."""


@dataclass
class Running:
    process: subprocess.Popen
    log: Path

    def wait_for(self, condition):
        while not condition():
            assert self.process.poll() is None, f"The run ended first:\n{self.output}"
            time.sleep(0.01)

    @property
    def output(self):
        return self.log.read_text()


@dataclass
class Project:
    folder: Path
    environment: dict = field(default_factory=dict)

    @classmethod
    def start(cls, folder, settings, preset="demo"):
        run("midslice", "init", folder, "--preset", preset)
        return cls(folder).set(settings)

    def __truediv__(self, name):
        return self.folder / name

    def set(self, settings):
        yaml = YAML()
        content = yaml.load(self / "params.yaml")
        for name, value in settings.items():
            section, key = name.split(".")
            content[section][key] = str(value) if isinstance(value, Path) else value
        yaml.dump(content, self / "params.yaml")
        return self

    def run(self, *command, status=0):
        return run(*command, cwd=self.folder, status=status, environment=self.environment)

    def work(self, *command, status=0):
        shutil.rmtree(self / "logs", ignore_errors=True)
        output, stages, computed = self.run(*command, status=status), set(), Counter()
        for log in self.folder.glob("logs/*/*.log"):
            stages.add(log.parent.name)
            computed[log.parent.name] += sum(
                map(int, re.findall(r"(\d+) to compute", log.read_text()))
            )
        return Work(output, stages - {"publish", "check", "weights", "studies"}, +computed)

    def snakemake(self, *arguments, cores=2, status=0):
        return self.work("snakemake", *arguments, "--cores", cores, status=status)

    @contextmanager
    def launched(self, *arguments):
        """Snakemake in the background. If it outlives the block, it is killed with its jobs."""
        log, command = self.folder.with_suffix(".log"), ["snakemake", *map(str, arguments)]
        with log.open("w") as file:
            process = subprocess.Popen(
                command, cwd=self.folder, env=ENVIRONMENT, stdout=file, stderr=file, process_group=0
            )
        try:
            yield Running(process, log)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def repro(self):
        return self.work("dvc", "repro")

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--message", "Record an experiment")

    def copy(self, folder):
        run("cp", "-a", self.folder, folder)
        return Project(folder)

    def clone(self, folder):
        run("git", "clone", "--quiet", self.folder, folder)
        clone = Project(folder)
        clone.run("dvc", "pull")
        return clone

    def results(self, timed=False):
        """Each result's hash. The report shows times, so two runs' reports differ."""
        root = self / "results"
        unlike = ("plan",) if timed else ("plan", "report", "report.html", "tables")
        return {
            str(path.relative_to(root)): file_digest(path)
            for path in root.rglob("*")
            if path.is_file() and path.relative_to(root).parts[0] not in unlike
        }

    @property
    def metrics(self):
        return json.loads((self / "results/metrics.json").read_text())

    @property
    def leaderboard(self):
        return read_rows(self / "results/leaderboard.csv")
