"""The jobs that score the methods' predictions, and rank the methods."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from midslice import __version__
from midslice.plan.jobs import Batch, Cost, Job, Results
from midslice.settings.project import Settings
from midslice.stages.composite.jobs import ExperimentJob, PlannedImages
from midslice.stages.ingest.jobs import splitting
from midslice.stages.search.jobs import Search
from midslice.stages.train.jobs import Train

# Rough seconds on one core: to learn the terms' weights, and to read one image's offset.
CHOOSER_SECONDS = 0.2
OFFSET_SECONDS = 0.0004


class FitOffsets(ExperimentJob):
    stage, module = "evaluate", "offsets"

    repeats: Batch[int]


class ScoreMethod(ExperimentJob):
    stage, module = "evaluate", "score"

    predictions: Results
    offsets: Results
    discs: Results


class ScoreNoise(ExperimentJob):
    stage, module = "evaluate", "noise"

    protocols: Batch[list[Literal["patient", "paper"]]]


class Rank(ExperimentJob):
    stage, module = "evaluate", "leaderboard"

    scores: Results
    noise: Results
    version: str


@dataclass(frozen=True)
class Evaluated:
    jobs: list[Job]
    scores: list[ScoreMethod]
    summary: Rank
    discs: Results


def plan_evaluate(
    settings: Settings, images: PlannedImages, methods: list[Search | Train], discs: Results
) -> Evaluated:
    protocols, repeats = settings.evaluation.protocols, settings.evaluation.repeats
    index, split = Results.of(images.index), splitting(settings)
    offsets, noise = [], []
    if images.slices and "patient" in protocols:
        offsets.append(
            FitOffsets(
                title="offsets",
                index=index,
                splitting=split,
                repeats=repeats,
                after=Results.of(images.check),
                cost=Cost(
                    repeats * images.count * OFFSET_SECONDS, repeats, 800 + images.count / 10
                ),
            )
        )
    scores = []
    for title, batch in _scored_together(methods).items():
        count = sum(job.cost.units for job in batch)
        scores.append(
            ScoreMethod(
                title=title,
                index=index,
                splitting=split,
                predictions=Results.of(*batch),
                offsets=Results.of(*offsets) if batch[0].protocol == "patient" else Results(),
                discs=discs,
                cost=Cost(count * (CHOOSER_SECONDS if images.slices else 0.01), count),
            )
        )
    if "paper" in protocols:
        noise.append(
            ScoreNoise(
                title="noise", index=index, splitting=split, protocols=protocols, cost=Cost(20, 6)
            )
        )
    summary = Rank(
        title="leaderboard",
        index=index,
        splitting=split,
        scores=Results.of(*scores),
        noise=Results.of(*noise),
        version=__version__,
    )
    return Evaluated([*offsets, *scores, *noise, summary], scores, summary, discs)


def _scored_together(methods: list[Search | Train]) -> dict[str, list[Search | Train]]:
    groups = defaultdict(list)
    for job in methods:
        name = f"{job.backbone} {job.reducer}" if isinstance(job, Search) else job.recipe.name
        groups[f"{job.protocol} {name}"].append(job)
    return groups
