"""The jobs that register the cohort's slices, a share of the studies each."""

from math import ceil
from typing import Literal

from midslice.plan.jobs import Batch, Cost, Job, Local, Results
from midslice.schema import Schema
from midslice.settings.project import Settings
from midslice.stages.ingest.jobs import DataPaths, Ingested, IngestSlices

IMAGES_PER_JOB = 2500
SECONDS_PER_PAIR = {"fast": 0.04, "paper": 2.0}
SECONDS_TO_FIND_DISCS = 0.3


class Shard(Schema):
    """One of several shares of the cohort's items."""

    number: int
    count: int


class Register(Job):
    stage, module = "register", "run"

    cohort: Results
    data: Local[DataPaths]
    shard: Batch[Shard]
    method: Literal["fast", "paper"]


class FindDiscs(Job):
    stage, module = "register", "discs"

    cohort: Results
    data: Local[DataPaths]
    shard: Batch[Shard]


def shards(images: int) -> dict[str, Shard]:
    """By the title of their job."""
    count = ceil(images / IMAGES_PER_JOB)
    return {f"part {n + 1} of {count}": Shard(number=n, count=count) for n in range(count)}


def plan_register(settings: Settings, ingested: Ingested) -> list[Register]:
    cohort, method = ingested.cohort, settings.registration.method
    if not isinstance(cohort, IngestSlices):
        return []
    return [
        Register(
            title=title,
            cohort=Results.of(cohort),
            data=cohort.data,
            shard=shard,
            method=method,
            after=Results.of(*ingested.phantoms, ingested.check),
            cost=Cost(ingested.images / shard.count * SECONDS_PER_PAIR[method], ingested.patients),
        )
        for title, shard in shards(ingested.images).items()
    ]


def plan_discs(ingested: Ingested, registers: list[Register]) -> list[FindDiscs]:
    return [
        FindDiscs(
            title=f"discs, {register.title}",
            cohort=register.cohort,
            data=register.data,
            shard=register.shard,
            after=register.after,
            cost=Cost(
                ingested.patients / len(registers) * SECONDS_TO_FIND_DISCS, ingested.patients
            ),
        )
        for register in registers
    ]
