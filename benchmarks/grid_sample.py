"""One side of `benchmarks.grid`: time a sample of the paper's grid, and print it as JSON lines.

The sample is one repeat of a synthetic network of the paper's mean length, in one of the five
folds. Every reducer is fitted. Every learner is searched at least once, with all 30 trials.

It runs under the first release too, so it uses only what both versions have.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from time import process_time

import numpy as np

from benchmarks.row import timed
from midslice.arrays import Array
from midslice.evaluation.splits import Split
from midslice.learners.catalogue import LEARNERS
from midslice.reduction.catalogue import REDUCERS, SUPERVISED
from midslice.reduction.fit import fit_reducer
from midslice.reduction.stored import reduce
from midslice.search.bayes import minimise
from midslice.search.frozen import search_learner
from tests.support.cnn_like import cnn_like, split_of

IMAGES, FOLDS, EVALUATIONS = 4617, 5, 30
# The means over the paper's 11 networks (its Table 6).
WIDTH = 2339
LENGTHS = {"full": None, "pca": 299, "fa": 314, "ica": 354, "nca": 884, "mrmr": 1025, "chi2": 928}
# The feature sets that are searched, and how many of the seven each stands for. Of the three
# projections and of the three selections, these are the ones of middle length.
STANDS_FOR = {"full": 1, "fa": 3, "chi2": 3}
# Learners that do like work, in the order of those sets. On its set, each stands for its family.
FAMILIES = (
    ("fknn", "mknn", "wknn"),
    ("cknn", "cknn", "cknn"),
    ("cosknn", "cosknn", "cosknn"),
    ("cubknn", "cubknn", "cubknn"),
    ("ctree", "mtree", "ftree"),
    ("lsvm", "qsvm", "csvm"),
    ("mgsvm", "cgsvm", "fgsvm"),
    ("ld", "ld", "qd"),
    ("bag", "bag", "bag"),
    ("rus", "boost", "boost"),
    ("sgdm", "rmsp", "adam"),
)


@dataclass(frozen=True)
class Timing:
    reducer: str
    learner: str | None
    """None for the reducer's own fits."""
    seconds: float
    """With all five folds."""
    count: int = 1
    """How many it stands for, in one network and repeat."""
    correct: list[bool] | None = None
    """For each test image."""


@dataclass(frozen=True)
class Reduced:
    views: dict[int | None, Array]
    """The features as reduced for the whole training set (None), and for the one fold."""
    fitting_seconds: float
    applying_seconds: float
    """Every search spends these again."""


def sample(seed: int, projects_in_folds: bool) -> Iterator[Timing]:
    features, labels = cnn_like(IMAGES, WIDTH, seed)
    split = split_of(labels, folds=FOLDS, seed=seed)
    split = replace(split, folds=split.folds[:1])
    for reducer in LENGTHS:
        in_folds = projects_in_folds or reducer in SUPERVISED
        reduced = _reduce(reducer, features, labels, split, in_folds)
        yield Timing(reducer, None, reduced.fitting_seconds)
        for family in FAMILIES if reducer in STANDS_FOR else ():
            learner = dict(zip(STANDS_FOR, family, strict=True))[reducer]
            seconds, correct = _search(learner, reduced.views, labels, split, seed)
            count = STANDS_FOR[reducer] * len(set(family))
            yield Timing(reducer, learner, seconds + reduced.applying_seconds, count, correct)


def _reduce(name: str, features: Array, labels: Array, split: Split, in_folds: bool) -> Reduced:
    fit = partial(fit_reducer, REDUCERS[name])
    fit(features[:50, :20], labels[:50], 2, 0)  # To import and compile.
    fits: list[tuple[int | None, Array, int]] = [(None, split.train, 1)]
    if in_folds:
        fits.append((0, split.folds[0].fit, FOLDS))
    views, fitting, applying = {}, 0.0, 0.0
    for fold, rows, times in fits:
        state, seconds = timed(partial(fit, features[rows], labels[rows], LENGTHS[name], 0))
        fitting += times * seconds
        views[fold], seconds = timed(partial(reduce, state, features))
        applying += times * seconds
    return Reduced({0: views[None], **views}, fitting, applying)


def _search(
    name: str, views: dict[int | None, Array], labels: Array, split: Split, seed: int
) -> tuple[float, list[bool]]:
    """The work in the fold counts five times. The proposals and the final fit count once."""
    entry, first_seen = LEARNERS[name], {}

    def view(fold: int | None, length: int) -> Array:
        first_seen.setdefault(fold, process_time())
        return views[fold]

    few, answers = cnn_like(100, 20, seed)  # To import and compile.
    search_learner(entry, lambda fold, length: few, [20], answers, split_of(answers), 5, seed)
    rng = np.random.default_rng(seed)
    _, proposing = timed(lambda: minimise(lambda _: rng.random(), entry.space, EVALUATIONS, seed))

    found = search_learner(entry, view, [views[None].shape[1]], labels, split, EVALUATIONS, seed)
    final = process_time() - first_seen[None]
    in_fold = max(first_seen[None] - first_seen[0] - proposing, 0)
    correct = found.scores[split.test].argmax(axis=1) == labels[split.test]
    return proposing + FOLDS * in_fold + final, correct.tolist()


if __name__ == "__main__":
    seed, projections = sys.argv[1:]
    for timing in sample(int(seed), projections == "in-folds"):
        print(json.dumps(asdict(timing)), flush=True)
