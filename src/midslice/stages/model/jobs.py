"""The job that fits the winner again. It is planned before the winner is known."""

from midslice import __version__
from midslice.plan.jobs import Batch, Cost, KeyedEntry, Local, Results
from midslice.schema import Schema
from midslice.settings.project import Settings
from midslice.stages.composite.jobs import ExperimentJob
from midslice.stages.evaluate.jobs import Evaluated
from midslice.stages.features.jobs import Extraction, Machine, Networks, machine
from midslice.stages.reduce.jobs import Reduce, ReducerRecipe
from midslice.stages.search.jobs import Search
from midslice.stages.train.jobs import NetworkRecipe, Train


class FeatureRecipe(Schema):
    extractions: list[Extraction]
    reduction: ReducerRecipe
    learners: dict[str, KeyedEntry]
    evaluations: int


class FitModel(ExperimentJob):
    stage, module = "model", "run"

    summary: Results
    discs: Results
    features: dict[str, Results]
    feature_recipes: Batch[dict[str, FeatureRecipe]]
    """By backbone and reducer."""
    network_recipes: Batch[dict[str, NetworkRecipe]]
    """By method, backbone and learner."""
    confidence: Batch[float]
    version: Batch[str]
    machine: Local[Machine]


def plan_model(
    settings: Settings,
    networks: Networks,
    reduces: list[Reduce],
    methods: list[Search | Train],
    evaluated: Evaluated,
) -> FitModel:
    summary = evaluated.summary
    searches = [job for job in methods if isinstance(job, Search)]
    trained = [job.recipe for job in methods if isinstance(job, Train)]
    slowest = max((job.cost for job in methods), key=_unit_seconds)
    return FitModel(
        title="winner",
        index=summary.index,
        splitting=summary.splitting,
        summary=Results.of(summary),
        discs=evaluated.discs,
        features={name: Results.of(*jobs) for name, jobs in networks.features.items()},
        feature_recipes={
            f"{job.backbone} {job.recipe.name}": FeatureRecipe(
                extractions=[networks.features[part][0].extraction for part in job.features],
                reduction=job.recipe,
                learners=searches[0].learners,
                evaluations=settings.search.evaluations,
            )
            for job in reduces
        },
        network_recipes={f"{r.name} {r.variant.backbone} {r.variant.learner}": r for r in trained},
        confidence=settings.selection.confidence,
        version=__version__,
        machine=machine(settings),
        after=Results.of(*networks.downloads.values()),
        cost=Cost(2 * _unit_seconds(slowest), 1, 1.5 * slowest.megabytes, slowest.uses_network),
    )


def _unit_seconds(cost: Cost) -> float:
    return cost.seconds / cost.units
