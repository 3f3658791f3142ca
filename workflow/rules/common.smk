import re
import sys
from pathlib import Path

from midslice.plan.layout import (
    FILES_TO_DEPEND_ON,
    JOBS,
    LOGS,
    MANIFEST_PREFIX,
    MODEL,
    RESULTS,
    STAGES,
    STAMP_PREFIX,
    STORE,
)
from midslice.stages.workflow import planned_job, planned_publication, requested

# -P keeps the project folder off the import path, where a folder such as dl would pass for a module.
PYTHON = [sys.executable, "-P", "-m"]


wildcard_constraints:
    job=r"[\w.-]+",


def manifest(stage):
    """The list of one job's results. The planner names the jobs."""
    return f"{STORE}/{{stage,{stage}}}/{MANIFEST_PREFIX}{{job}}.json"


def planned(wildcards):
    return planned_job(wildcards.stage, wildcards.job)


def results_of(*stages):
    """Those jobs of these stages that the job needs."""

    def manifests(wildcards):
        needs = [path for path in planned(wildcards).needs if Path(path).parent.name in stages]
        # A result is valid exactly when it exists, whatever the files' times.
        return ancient(needs)

    return manifests


def growing(resource):
    def amount(wildcards, threads, attempt):
        return requested(planned(wildcards), threads)[resource] * 2 ** (attempt - 1)

    return amount


def gpus(wildcards):
    # Asked for only where the site offers them: `--config gpus=1`, or a profile's `config:`.
    return config.get("gpus", 0) * planned(wildcards).cost.uses_network


def stamps_up_to(stage):
    """The files that exist once a stage, and those that lead to it, are current in results/."""
    return STAMPS.get(stage, [])


def current(stage):
    """What makes one of a stage's files current."""
    stamps = stamps_up_to(stage)[-1:]
    # Snakemake leaves a missing input unmade if the output exists, unless another input is newer.
    due = [Path(stamp).parent.name for stamp in stamps if not Path(stamp).exists()]
    return stamps + [f"{JOBS}/publish/{folder}.json" for folder in due]


def stage_of(file):
    return next(stage for files, stage in FILES_TO_DEPEND_ON.items() if re.fullmatch(files, file))


def every_stamp():
    return sorted({stamp for stamps in STAMPS.values() for stamp in stamps})
