"""What the Snakemake rules ask of the package.

Only the main process plans. It writes each job to a file, and the rules read nothing else,
so a cluster job that parses the Snakefile again sees no later edit of the settings.
"""

import logging
import os
import re
import sys
import tempfile
from base64 import urlsafe_b64decode
from functools import cache
from math import ceil
from pathlib import Path

from midslice.errors import InputError
from midslice.files import PARTIAL_PREFIX, names_in, remove
from midslice.locks import acquire
from midslice.plan import store
from midslice.plan.jobs import Job, PlannedJob
from midslice.plan.layout import (
    FAILURES,
    FILES_TO_DEPEND_ON,
    JOBS,
    LOCAL,
    MODEL,
    PARAMS,
    PHANTOMS,
    RESULTS,
    STAGES,
    STAMP_PREFIX,
    STORE,
)
from midslice.plan.store import Publication
from midslice.schema import Schema
from midslice.settings.file import read_settings
from midslice.stages.planner import Plan, make_plan

SNAKEMAKE = Path(".snakemake")
OUR_OUTPUTS = [f"{STORE}/.*", f"{RESULTS}/.*/{STAMP_PREFIX}.*", str(MODEL), *FILES_TO_DEPEND_ON]
STARTUP_SECONDS = 2
# Cluster nodes differ, and a job that is cut off costs more than one that asked for too much.
TIME_MARGIN = 4
LEAST_MINUTES = 10


@cache
def lock_project() -> object:
    """The cache keeps the lock until this process ends."""
    return acquire(LOCAL / "lock", "Another run is working in this folder. Wait for it to end.")


def start(is_main_process: bool) -> dict[str, list[str]]:
    """Plan the run, and give each target's stamps. Results are left alone: it may be a dry run."""
    if not is_main_process:
        return {}
    try:
        settings = read_settings(PARAMS)
        lock_project()
        _clear_traces_of_earlier_runs()
        plan = make_plan(settings)
        _prepare(plan)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        # Snakemake would wrap any exception, even SystemExit, in a traceback of the Snakefile.
        os._exit(1)
    return {stage: plan.stamps_up_to(stage) for stage in plan.publications}


@cache
def records_elsewhere() -> tempfile.TemporaryDirectory[str] | None:
    """A folder for Snakemake's own records, if the project lies on a share that refuses chmod."""
    try:
        with tempfile.NamedTemporaryFile(dir=LOCAL) as trial:
            Path(trial.name).chmod(0o660)
    except OSError:
        return tempfile.TemporaryDirectory()
    return None


def _clear_traces_of_earlier_runs() -> None:
    for folder in (SNAKEMAKE / "locks", SNAKEMAKE / "backups" / MODEL, JOBS, FAILURES):
        remove(folder)
    # Snakemake's records of our files would block or repeat finished work. Those of the user's own
    # rules must stay. Each is named by its file's path, in base64.
    ours = re.compile("|".join(OUR_OUTPUTS).encode())
    for mark in (*SNAKEMAKE.glob("incomplete/*"), *SNAKEMAKE.glob("metadata/*")):
        if mark.is_file() and ours.fullmatch(urlsafe_b64decode(mark.name + "==")):
            mark.unlink()
    for partial in PHANTOMS.glob(f"{PARTIAL_PREFIX}*"):
        remove(partial)
    for stage in STAGES:
        for name in names_in(STORE / stage):
            if name.startswith(PARTIAL_PREFIX):
                remove(STORE / stage / name)


def _prepare(plan: Plan) -> None:
    for stage in STAGES:
        store.adopt(stage)
    for job in plan.jobs:
        if not all(path.exists() for path in job.outside_store()):
            Path(job.manifest).unlink(missing_ok=True)
            if job.stage in STAGES:
                plan.publications[job.stage].stamp.unlink(missing_ok=True)

    undone = {job.manifest for job in plan.jobs if not Path(job.manifest).exists()}
    # A download or the phantom is due only if a job that needs it is.
    due = {job.manifest for job in plan.jobs if job.stage in STAGES} & undone
    for job in reversed(plan.jobs):
        if job.manifest in due:
            due |= undone.intersection(job.needs)
    for job in plan.jobs:
        # A finished job must not bring back the work that it came from.
        needs = [path for path in job.needs if job.manifest in undone or path not in undone]
        _write(job.stage, job.name, job.planned(needs))
    for publication in plan.publications.values():
        if publication.stamp.exists() and not store.is_whole(publication.stamp):
            publication.stamp.unlink()
        _write("publish", publication.stamp.parent.name, publication)
    _mend_times([job.manifest for job in plan.jobs if job.manifest not in undone], plan)
    _announce([job for job in plan.jobs if job.manifest in due], plan)


def _mend_times(manifests: list[str], plan: Plan) -> None:
    """Snakemake fails a job whose input is dated ahead of the clock, as a copied result may be."""
    # The file system's clock dates the outputs, and it may not be this computer's.
    now = (JOBS / "publish").stat().st_mtime
    stamps = filter(Path.exists, (one.stamp for one in plan.publications.values()))
    for path in (*map(Path, manifests), *stamps):
        if path.stat().st_mtime > now:
            os.utime(path)


def _write(kind: str, name: str, description: Schema) -> None:
    (JOBS / kind).mkdir(parents=True, exist_ok=True)
    (JOBS / kind / f"{name}.json").write_bytes(description.to_bytes())


def _announce(jobs: list[Job], plan: Plan) -> None:
    for setting in plan.inventory.absent:
        print(f"{setting} is absent, so the record of what it held is used.", file=sys.stderr)
    if jobs:
        minutes = sum(STARTUP_SECONDS + job.cost.seconds for job in jobs) / 60
        time = f"{minutes / 60:,.0f} hours" if minutes > 180 else f"{ceil(minutes)} min"
        print(
            f"{len(jobs):,} of the project's jobs are not done: very roughly {time} on one "
            "core, less whatever their finished parts save.",
            file=sys.stderr,
        )


@cache
def planned_job(stage: str, name: str) -> PlannedJob:
    return PlannedJob.read(JOBS / stage / f"{name}.json")


def planned_publication(folder: str) -> Publication:
    return Publication.read(JOBS / "publish" / f"{folder}.json")


def requested(job: PlannedJob, threads: int) -> dict[str, int]:
    """Megabytes and minutes for a job, on the threads that Snakemake grants it."""
    return {
        "mem_mb": ceil(job.cost.megabytes * threads),
        "runtime": LEAST_MINUTES + ceil(TIME_MARGIN * job.cost.seconds / threads / 60),
    }


def print_failures() -> None:
    """Repeat the causes at the end, where they are seen."""
    for cause in sorted({path.read_text() for path in FAILURES.glob("*")}):
        print(f"\nError: {cause}", file=sys.stderr)


def is_worth_showing(record: logging.LogRecord) -> bool:
    """Where a job has named the cause, Snakemake's account of its exit status only hides that."""
    text = str(record.msg)
    return not ("CalledProcessError" in text and "midslice.stages" in text and names_in(FAILURES))
