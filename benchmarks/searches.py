"""Each learner's search beside scikit-learn estimators under gp_minimize, on synthetic features.

Plain's searches would take days, so its time is scaled up from samples, and leaves out
gp_minimize's own. Scores are compared between whole searches on a smaller problem.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from operator import itemgetter
from statistics import geometric_mean

import numpy as np

from benchmarks.plain_learners import EPOCHS, plain_learner, plain_search
from benchmarks.row import Row, timed
from midslice.evaluation.splits import Fold, Split
from midslice.learners.catalogue import HEADS, LEARNERS
from midslice.search.frozen import search_learner
from tests.support.cnn_like import cnn_like

PAPER_LEARNERS = tuple(name for name in LEARNERS if name != "logistic")
ROWS, WIDTH, CLASSES, FOLDS, EVALUATIONS, SEED = 3700, 1920, 4, 5, 30, 200
SMALL_ROWS, SMALL_WIDTH, SMALL_FOLDS, SMALL_EVALUATIONS, SMALL_TEST = 450, 96, 3, 10, 1500
SMALL_SEEDS = (201, 202, 203, 204)
# These share almost nothing between trials, so a part of the product's search stands for it all.
UNSHARED, UNSHARED_EVALUATIONS = HEADS, 5
# Their trials share trees within a fold, so they all run, in one fold.
IN_ONE_FOLD = ("boost", "rus")
SAMPLED_EPOCHS, SAMPLED_CUBIC_QUERIES = 3, 20
# A Gaussian SVC's time varies tenfold with its cost, so one trial cannot stand for all.
GAUSSIAN_STRATA = 4


def measure(names: Sequence[str] = PAPER_LEARNERS) -> Iterator[Row]:
    features, labels = cnn_like(ROWS, WIDTH, SEED)
    split = _split(ROWS, 0, FOLDS)
    rows = []
    for name in names:
        agreement, agrees = _agreement(name)  # First, so that nothing timed imports or compiles.
        points, product, product_sample = _product_seconds(name, features, labels, split)
        plain, plain_sample = _plain_seconds(name, points, features, labels, split.folds[0])
        work = f"Search, {name}, {ROWS:,} x {WIDTH:,}"
        sampled = plain_sample + product_sample
        rows.append(Row(work, plain, product, _target(name), agreement, agrees, sampled))
        yield rows[-1]
    if set(names) == set(PAPER_LEARNERS):
        agreeing = sum(row.agrees for row in rows)
        yield Row(
            f"Searches, geometric mean of all {len(rows)}",
            geometric_mean(row.plain_seconds for row in rows),
            geometric_mean(row.product_seconds for row in rows),
            10,
            f"{agreeing} of {len(rows)} agree",
            agreeing == len(rows),
            "as in each learner's row",
        )


def _target(name):
    if name.endswith("gsvm"):
        return 40
    return 5 if name.endswith(("svm", "knn")) else 1.5 if name in HEADS else 10


def _split(train, test, folds):
    """The rows are in random order already. Unweighted, as the paper's searches are."""
    rows, nothing = np.arange(train), np.empty(0, dtype=int)
    parts = [Fold(rows[rows % folds != k], rows[k::folds], nothing) for k in range(folds)]
    return Split(rows, np.arange(train, train + test), parts, balanced=False)


def _search(name, features, labels, split, evaluations, seed):
    lengths = [features.shape[1]]
    return search_learner(
        LEARNERS[name], lambda fold, length: features, lengths, labels, split, evaluations, seed
    )


def _agreement(name):
    split = _split(SMALL_ROWS, SMALL_TEST, SMALL_FOLDS)
    # Shorter searches differ by luck more than these learners' tolerances allow.
    evaluations = EVALUATIONS if name.endswith(("gsvm", "qd")) else SMALL_EVALUATIONS
    product, plain = [], []
    for seed in SMALL_SEEDS:
        features, labels = cnn_like(SMALL_ROWS + SMALL_TEST, SMALL_WIDTH, seed)
        scores = _search(name, features, labels, split, evaluations, seed).scores
        product.append(1 - split.error(labels[split.test], scores[split.test]))
        plain.append(plain_search(name, features, labels, split, evaluations, seed))
    shortfall = np.subtract(plain, product)
    error = shortfall.std(ddof=1) / np.sqrt(len(shortfall))
    allowed = 0.005 if name.endswith("gsvm") else max(0.01, 2 * error)
    return (
        f"test accuracy {np.mean(product):.3f}, plain {np.mean(plain):.3f} (standard error of the "
        f"difference {error:.3f}; {len(SMALL_SEEDS)} seeds at {SMALL_ROWS} x {SMALL_WIDTH}, "
        f"{evaluations} evaluations)",
        bool(shortfall.mean() <= allowed),
    )


def _product_seconds(name, features, labels, split):
    evaluations, sample = EVALUATIONS, ""
    if name in UNSHARED:
        evaluations = UNSHARED_EVALUATIONS
    if name in (*UNSHARED, *IN_ONE_FOLD):
        split = replace(split, folds=split.folds[:1])
        sample = f"; product: one fold of {evaluations} trials and the final fit"
    found, seconds = timed(lambda: _search(name, features, labels, split, evaluations, SEED))
    seconds *= (EVALUATIONS * FOLDS + 1) / (evaluations * len(split.folds) + 1)
    points = [
        {key: trial.hyperparameters[key] for key in LEARNERS[name].space} for trial in found.trials
    ]
    return points, seconds, sample


def _plain_seconds(name, points, features, labels, fold):
    """Time one fold of trials that stand for the product's own, and scale up."""
    chosen = list(_representatives(name, points))
    seconds, words = 0.0, [f"one fold of {len(chosen)} of the trials"]
    for point, share in chosen:
        point, fitted, answers, queries, parts, part = _sample(name, point, labels, fold)
        fitting, scoring = _time_fit(name, point, features[fitted], answers, features[queries])
        one_fold = parts * (fitting + scoring * len(fold.validate) / len(queries))
        seconds += one_fold * FOLDS * EVALUATIONS * share
        words += part
    return seconds, "plain: " + ", ".join(dict.fromkeys(words))


def _representatives(name, points):
    """The middle trial of each stratum of coding and effort, with the stratum's share of trials."""
    effort = next(key for key in ("cost", "cycles", *points[0]) if key in points[0])
    strata = GAUSSIAN_STRATA if name.endswith("gsvm") else 1
    for coding in sorted({point.get("coding", "") for point in points}):
        alike = sorted((p for p in points if p.get("coding", "") == coding), key=itemgetter(effort))
        for stratum in np.array_split(alike, min(strata, len(alike))):
            yield stratum[len(stratum) // 2], len(stratum) / len(points)


def _time_fit(name, point, features, answers, queries):
    model, seconds = timed(lambda: plain_learner(name, point).fit(features, answers))
    return seconds, timed(lambda: model.predict(queries))[1]


def _sample(name, point, labels, fold):
    """A part of one fold's work, how many such parts there are, and the part in words."""
    point, fitted, queries, factor, words = dict(point), fold.fit, fold.validate, 1, []
    answers, coding = labels[fitted], point.pop("coding", None)
    if coding == "one_vs_all":
        answers, factor = answers == CLASSES - 1, CLASSES
        words.append("one two-class problem")
    elif coding == "one_vs_one" and not name.endswith("svm"):  # SVC's pairs share their kernel.
        fitted = fitted[answers >= CLASSES - 2]  # The two smallest classes.
        answers, factor = labels[fitted], len(list(combinations(range(CLASSES), 2)))
        words.append("one two-class problem")
    elif name in ("boost", "rus"):
        point["cycles"], factor = 1, point["cycles"]
        words.append("one round")
    elif name in HEADS:
        point["epochs"], factor = SAMPLED_EPOCHS, EPOCHS / SAMPLED_EPOCHS
        words.append(f"{SAMPLED_EPOCHS} epochs")
    if name == "cubknn":
        queries = queries[:SAMPLED_CUBIC_QUERIES]
        words.append(f"{SAMPLED_CUBIC_QUERIES} queries")
    return point, fitted, answers, queries, factor, words
