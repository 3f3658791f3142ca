"""The jobs that search the learners' hyperparameters on one feature set."""

from collections.abc import Iterator
from math import ceil

from midslice.learners.catalogue import HEADS, LEARNERS
from midslice.plan.jobs import Batch, Cost, KeyedEntry, Results, batches
from midslice.settings.project import Settings
from midslice.stages.composite.jobs import PlannedImages
from midslice.stages.reduce.jobs import Reduce, RepeatsJob, is_run, repeats_title

SEARCHES_PER_JOB = 100
# Rough seconds on one core for a trial in one fold, on a reduced set of 1,000 images.
FOLD_SECONDS = 0.003
# How many times longer these learners take, and any learner on the full-length features.
SLOW_LEARNERS = {
    **dict.fromkeys(("cknn", "fgsvm", "mgsvm", "cgsvm", *HEADS), 2),
    **dict.fromkeys(("ld", "qd", "boost"), 3),
    **dict.fromkeys(("rus", "logistic"), 5),
}
FULL_LENGTH = 2.5


class Search(RepeatsJob):
    stage, module = "search", "run"

    backbone: str
    features: dict[str, Results]
    reducer: str
    reductions: Results
    learners: Batch[dict[str, KeyedEntry]]
    evaluations: int


def plan_search(
    settings: Settings, images: PlannedImages, reduces: list[Reduce]
) -> Iterator[Search]:
    learners = {name: LEARNERS[name] for name in settings.grid.learners}
    effort = sum(SLOW_LEARNERS.get(name, 1) for name in learners)
    fits = effort * settings.search.evaluations * settings.search.folds
    fitting = fits * images.thousands_in_training**1.5 * FOLD_SECONDS
    for reduce in reduces:
        seconds = len(learners) / 4 + fitting * (1 if is_run(reduce) else FULL_LENGTH)
        title = f"{reduce.protocol} {reduce.backbone} {reduce.recipe.name}"
        every = range(reduce.repeats[0], reduce.repeats[-1] + 1)
        for repeats in batches(every, ceil(SEARCHES_PER_JOB / len(learners))):
            searches = len(repeats) * len(learners)
            yield Search(
                title=repeats_title(title, repeats),
                index=reduce.index,
                splitting=reduce.splitting,
                protocol=reduce.protocol,
                repeats=list(repeats),
                backbone=reduce.backbone,
                features=reduce.features,
                reducer=reduce.recipe.name,
                reductions=Results.of(reduce) if is_run(reduce) else Results(),
                learners=learners,
                evaluations=settings.search.evaluations,
                after=reduce.after,
                cost=Cost(len(repeats) * seconds, searches, reduce.cost.megabytes),
            )
