"""Remove the stored results that a project's settings no longer name.

Only what midslice can prove that it wrote is removed, and never anything that a setting names.
"""

from collections.abc import Iterator
from pathlib import Path

from midslice.errors import InputError
from midslice.files import file_digest, read_json, remove, remove_files
from midslice.plan import store
from midslice.plan.jobs import Results
from midslice.plan.layout import MANIFEST_PREFIX, OUR_NAME, PARAMS, PHANTOMS, SCRATCH, STAGES, STORE
from midslice.schema import parts_of
from midslice.settings.file import read_settings
from midslice.stages.planner import make_plan
from midslice.stages.workflow import lock_project


def remove_old_results(dry_run: bool) -> list[Path]:
    settings = read_settings(PARAMS)
    lock_project()
    jobs = make_plan(settings).jobs
    inputs = [path.resolve() for path in parts_of(settings, Path)]

    def in_use(path: Path) -> bool:
        real = path.resolve()
        return any(real.is_relative_to(one) or one.is_relative_to(real) for one in inputs)

    for stage in STAGES:
        store.adopt(stage)
    # A job's units are known only once it is done, so its finished parts could pass for old.
    unfinished = {job.stage for job in jobs if not Path(job.manifest).exists()} & set(STAGES)
    if unfinished:
        raise InputError(
            "These settings have not been run to the end, so it is not yet known which results "
            "they need. Run `snakemake --cores 2`, and then clean."
        )
    manifests = [Path(job.manifest) for job in jobs if Path(job.manifest).exists()]
    named = {path.with_name(name) for path in manifests for name in store.files_of(path)}
    stored = {path for folder in (*STORE.glob("*"), SCRATCH) for path in folder.glob("*")}
    old = sorted(p for p in stored - named if OUR_NAME.fullmatch(p.name) and not in_use(p))
    cohorts = {
        folder: files
        for manifest in set(old).intersection((STORE / "phantom").glob(f"{MANIFEST_PREFIX}*"))
        for folder in [PHANTOMS / manifest.stem.removeprefix(MANIFEST_PREFIX)]
        if not in_use(folder) and (files := list(_still_as_written(folder, manifest)))
    }
    if not dry_run:
        for folder, files in cohorts.items():
            remove_files(folder, files)
        for path in old:
            remove(path)
    return [*sorted(cohorts), *old]


def _still_as_written(folder: Path, manifest: Path) -> Iterator[Path]:
    """A synthetic cohort's files, without any that the user has added or changed."""
    for listing in Results(manifests=(str(manifest),)).files().values():
        for name, digest in read_json(listing).items() if listing.exists() else ():
            if (folder / name).is_file() and file_digest(folder / name) == digest:
                yield folder / name
