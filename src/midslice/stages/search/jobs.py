"""The jobs that search the learners' hyperparameters on one feature set."""

from collections.abc import Iterator
from math import ceil

from midslice.learners.catalogue import LEARNERS
from midslice.plan.jobs import Batch, Cost, KeyedEntry, Results, batches
from midslice.settings.project import Settings
from midslice.stages.composite.jobs import PlannedImages
from midslice.stages.reduce.jobs import Reduce, RepeatsJob, is_run, repeats_title

SEARCHES_PER_JOB = 100
# Rough seconds on one core to fit an SVM on 1,000 images, and other learners against that.
FOLD_SECONDS = 0.02
SLOW_LEARNERS = {"boost": 20, "rus": 20, "ld": 3, "qd": 2, "sgdm": 3, "rmsp": 3, "adam": 3}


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
    seconds = len(learners) / 4 + fits * images.thousands_in_training**1.5 * FOLD_SECONDS
    for reduce in reduces:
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
