"""The jobs that fit a reducer, for a batch of repeats each."""

from collections.abc import Iterator
from itertools import product
from typing import Literal

from midslice.plan.jobs import Batch, Cost, KeyedEntry, Results, batches
from midslice.reduction.catalogue import REDUCERS, SUPERVISED, default_length
from midslice.reduction.recipe import ReductionRecipe
from midslice.settings.project import Settings
from midslice.stages.composite.jobs import ExperimentJob, PlannedImages
from midslice.stages.features.jobs import Networks
from midslice.stages.ingest.jobs import splitting

REPEATS_PER_JOB = 20
# Rough seconds on one core, for 1,000 training images.
SECONDS = {"pca": 0.5, "chi2": 0.05, "fa": 2.5, "ica": 0.7, "mrmr": 0.4, "nca": 1}


class ReducerRecipe(ReductionRecipe):
    name: str
    reducer: KeyedEntry


class RepeatsJob(ExperimentJob):
    """A job with one unit or more for each of its repeats."""

    protocol: Literal["patient", "paper"]
    repeats: Batch[list[int]]


class Reduce(RepeatsJob):
    stage, module = "reduce", "run"

    backbone: str
    features: dict[str, Results]
    recipe: ReducerRecipe


def repeats_title(title: str, repeats: range) -> str:
    return f"{title}, repeats {repeats[0] + 1} to {repeats[-1] + 1}"


def plan_reduce(settings: Settings, images: PlannedImages, networks: Networks) -> Iterator[Reduce]:
    """One for every feature set. Those of `full` have nothing to fit, and are never run."""
    grid, size = settings.grid, images.thousands_in_training
    backbones = grid.backbones if "features" in grid.methods else []
    fits = settings.search.folds + 1
    memory = 600 + 0.04 * images.count + 80 * size**2
    for backbone, name in product(backbones, grid.reducers):
        recipe = _recipe(settings, backbone, name)
        every = batches(range(settings.evaluation.repeats), REPEATS_PER_JOB)
        for protocol, repeats in product(settings.evaluation.protocols, every):
            yield Reduce(
                title=repeats_title(f"{protocol} {backbone} {name}", repeats),
                index=Results.of(images.index),
                splitting=splitting(settings),
                protocol=protocol,
                repeats=list(repeats),
                backbone=backbone,
                features=networks.features_of(backbone),
                recipe=recipe,
                after=Results.of(images.check),
                cost=Cost(len(repeats) * fits * size * SECONDS.get(name, 3), len(repeats), memory),
            )


def is_run(job: Reduce) -> bool:
    return job.recipe.name != "full"


def _recipe(settings: Settings, backbone: str, name: str) -> ReducerRecipe:
    chosen, length = settings.reduce, default_length(name, backbone)
    return ReducerRecipe(
        name=name,
        reducer=REDUCERS[name],
        options={"variance": chosen.pca_variance} if name == "pca" else {},
        supervised=name in SUPERVISED,
        lengths=[*sorted(chosen.fractions)] if length and chosen.fractions else [length],
    )
