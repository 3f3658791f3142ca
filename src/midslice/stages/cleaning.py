"""Remove the stored results that a project's settings no longer name."""

from collections.abc import Iterator
from pathlib import Path

from midslice.errors import InputError
from midslice.files import remove
from midslice.plan import store
from midslice.plan.jobs import Job
from midslice.plan.layout import PARAMS, PHANTOMS, SCRATCH, STAGES, STORE
from midslice.settings.file import read_settings
from midslice.stages.planner import make_plan
from midslice.stages.workflow import lock_project


def remove_old_results(dry_run: bool) -> list[Path]:
    settings = read_settings(PARAMS)
    lock_project()
    jobs = make_plan(settings).jobs
    for stage in STAGES:
        store.adopt(stage)
    # A job's units are known only once it is done, so its finished parts could pass for old.
    unfinished = {job.stage for job in jobs if not Path(job.manifest).exists()} & set(STAGES)
    if unfinished:
        raise InputError("These settings have not been run to the end. Run them, then clean.")
    old = sorted(_unnamed(jobs))
    for path in () if dry_run else old:
        remove(path)
    return old


def _unnamed(jobs: list[Job]) -> Iterator[Path]:
    manifests = filter(Path.exists, (Path(job.manifest) for job in jobs))
    named = {
        manifest.with_name(name) for manifest in manifests for name in store.files_of(manifest)
    }
    named |= {PHANTOMS / job.name for job in jobs if job.stage == "phantom"}
    for folder in (*STORE.glob("*"), PHANTOMS, SCRATCH):
        yield from set(folder.glob("*")) - named
