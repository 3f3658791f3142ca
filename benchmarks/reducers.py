"""The reducers' fits at the paper's size, and a search's own overhead, against fixed limits."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from skopt.benchmarks import hart6

from benchmarks.row import Row, timed
from midslice.arrays import Array
from midslice.entries import Hyperparameters, Real, Space
from midslice.reduction.catalogue import REDUCERS, default_length
from midslice.reduction.fit import fit_reducer
from midslice.reduction.stored import reduce
from midslice.search.bayes import best_trial, minimise, random_search

ROWS, FEATURES, CLASSES, INFORMATIVE, SOURCES = 3700, 1920, 4, 40, 400
LIMITS = {"pca": 15.0, "fa": 15.0, "ica": 15.0, "nca": 60.0, "mrmr": 30.0, "chi2": 15.0}
LIMIT_NOTE = "no plain run: the plain column holds the time limit"


def synthetic_features(rows: int) -> tuple[Array, Array]:
    """Correlated, rectified features. Only the last few depend on the class."""
    rng = np.random.default_rng(2718)
    y = rng.integers(CLASSES, size=rows)
    mixing = rng.normal(size=(SOURCES, FEATURES)) / np.sqrt(np.arange(1, SOURCES + 1))[:, None]
    X = rng.normal(size=(rows, SOURCES)) @ mixing + rng.normal(size=(rows, FEATURES))
    X[:, -INFORMATIVE:] += 2 * rng.normal(size=(CLASSES, INFORMATIVE))[y]
    return np.maximum(X, 0).astype(np.float32), y


def accuracy_on_new_rows(X: Array, y: Array) -> float:
    """Of a least-squares classifier, which no invertible mixing of the features changes."""
    design = np.column_stack([X, np.ones(len(X))])
    known = design[:ROWS]
    weights = np.linalg.solve(known.T @ known, known.T @ np.eye(CLASSES)[y[:ROWS]])
    return float(np.mean((design[ROWS:] @ weights).argmax(axis=1) == y[ROWS:]))


def reducer_rows() -> Iterator[Row]:
    X, y = synthetic_features(ROWS + 1000)
    full = accuracy_on_new_rows(X, y)
    for name, limit in LIMITS.items():
        entry, length = REDUCERS[name], default_length(name, "densenet201")
        assert not isinstance(length, float)
        fit_reducer(entry, X[:50, :20], y[:50], 2, 0)  # Imports and compilation are not the fit.
        state, seconds = timed(partial(fit_reducer, entry, X[:ROWS], y[:ROWS], length, 0))
        reduced = reduce(state, X)
        accuracy = accuracy_on_new_rows(reduced, y)
        agreement = f"accuracy on new rows {accuracy:.3f}, at full length {full:.3f}"
        agrees = accuracy >= full - 0.02
        if "ranking" in state:
            kept = int(np.sum(state["ranking"] >= FEATURES - INFORMATIVE))
            agreement += f"; {kept} of {INFORMATIVE} planted features kept"
            agrees &= kept >= 0.9 * INFORMATIVE
        yield Row(
            work=f"{name} fit, synthetic {ROWS:,} x {FEATURES:,} to {reduced.shape[1]}",
            plain_seconds=limit,
            product_seconds=seconds,
            target=1,
            agreement=agreement,
            agrees=agrees,
            sampled=LIMIT_NOTE,
        )


def search_row() -> Row:
    def hartmann(point: Hyperparameters) -> float:
        return float(hart6(np.array(list(point.values()))))

    space: Space = {name: Real(0, 1) for name in "abcdef"}
    seeds = range(100, 110)
    runs = [timed(partial(minimise, hartmann, space, 30, seed)) for seed in seeds]
    found = np.mean([best_trial(trials).error for trials, _ in runs])
    chance = np.mean([best_trial(random_search(hartmann, space, 30, s)).error for s in seeds])
    return Row(
        work="search overhead, 30 evaluations in 6 dimensions, slowest of 10",
        plain_seconds=1.0,
        product_seconds=max(seconds for _, seconds in runs),
        target=1,
        agreement=f"mean best of Hartmann's function {found:.2f}, by random search {chance:.2f}",
        agrees=bool(found < chance),
        sampled=LIMIT_NOTE,
    )


def measure() -> Iterator[Row]:
    yield search_row()
    yield from reducer_rows()
