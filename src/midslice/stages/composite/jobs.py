"""The jobs that make the image set: each item's images, and then their index."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from midslice.datasets.catalogue import PREPROCESSING
from midslice.plan.jobs import Batch, Cost, Job, KeyedEntry, Local, Results
from midslice.settings.project import Settings
from midslice.stages.ingest.jobs import (
    DataPaths,
    Ingested,
    IngestPictures,
    PictureSource,
    Splitting,
)
from midslice.stages.register.jobs import Register, Shard, shards


class ComposeSlices(Job):
    stage, module = "composite", "slices"

    cohort: Results
    alignments: Results
    data: Local[DataPaths]
    shard: Batch[Shard]


class PreparePictures(Job):
    stage, module = "composite", "pictures"

    cohort: Results
    data: Local[DataPaths | None]
    source: Batch[PictureSource]
    shard: Batch[Shard]
    preprocess: KeyedEntry


class SampleRetinas(Job):
    stage, module = "composite", "retina_samples"

    data: Local[DataPaths | None]
    source: PictureSource


class IndexImages(Job):
    stage, module = "composite", "index"

    cohort: Results
    images: Results
    preprocessing: str
    """The name of the registration method, or of the pictures' preprocessing."""


class ExperimentJob(Job):
    """Any later job that works on the image set's splits."""

    index: Results
    splitting: Splitting


@dataclass(frozen=True)
class PlannedImages:
    """The planned image set, from which the later stages are planned."""

    parts: Sequence[Job]
    index: IndexImages
    check: Job
    count: int
    """An estimate."""
    slices: bool
    samples: list[SampleRetinas] = field(default_factory=list)

    @property
    def thousands_in_training(self) -> float:
        # Most slices are undersampled away.
        return self.count * (0.28 if self.slices else 0.8) / 1000


def plan_composite(
    settings: Settings, ingested: Ingested, registers: list[Register]
) -> PlannedImages:
    cohort, check = ingested.cohort, ingested.check
    pictures, samples = isinstance(cohort, IngestPictures), []
    parts: Sequence[Job] = [_compose(register, ingested) for register in registers]
    if isinstance(cohort, IngestPictures):
        parts = _prepare(settings, cohort, ingested)
        if settings.data.preprocess == "retina":
            data, source, after = cohort.data, cohort.source, Results.of(check)
            samples = [SampleRetinas(title="samples", data=data, source=source, after=after)]
    index = IndexImages(
        title="index",
        cohort=Results.of(cohort),
        images=Results.of(*parts),
        preprocessing=settings.data.preprocess if pictures else settings.registration.method,
    )
    return PlannedImages(parts, index, check, ingested.images, not pictures, samples)


def _compose(register: Register, ingested: Ingested) -> ComposeSlices:
    return ComposeSlices(
        title=register.title,
        cohort=register.cohort,
        alignments=Results.of(register),
        data=register.data,
        shard=register.shard,
        after=register.after,
        cost=Cost(ingested.images / register.shard.count * 0.01, ingested.patients),
    )


def _prepare(settings: Settings, cohort: IngestPictures, ingested: Ingested) -> list[Job]:
    return [
        PreparePictures(
            title=title,
            cohort=Results.of(cohort),
            data=cohort.data,
            source=cohort.source,
            shard=shard,
            preprocess=PREPROCESSING[settings.data.preprocess],
            after=Results.of(ingested.check),
            cost=Cost(ingested.images / shard.count * 0.02, ingested.images),
        )
        for title, shard in shards(ingested.images).items()
    ]
