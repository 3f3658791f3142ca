"""The paper's 1,771 combinations and 20 repeats beside the first release, scaled up from a sample.

`benchmarks.grid_sample` says what the sample is.
"""

import sys
from collections.abc import Iterator

import numpy as np
from pydantic import TypeAdapter

from benchmarks.grid_sample import Timing
from benchmarks.release import COMMIT, released
from benchmarks.row import Row
from tests.support.projects import run

NETWORKS, REPEATS, SEED = 11, 20, 301
ALLOWED_SHORTFALL = 0.01


def measure() -> Iterator[Row]:
    with released() as environment:
        # The release fitted PCA, FA and ICA once in a repeat, and not again in each fold.
        before = _sample("once", environment)
    yield compare(before, _sample("in-folds"))


def compare(before: list[Timing], now: list[Timing]) -> Row:
    searched = [timing.learner for timing in now if timing.learner]
    learners = list(dict.fromkeys(searched))
    old, new = _correct(before, learners), _correct(now, learners)
    shortfalls = (old - new).mean(axis=1)
    errors = (old - new).std(axis=1, ddof=1) / np.sqrt(old.shape[1])
    agreeing = shortfalls <= np.maximum(ALLOWED_SHORTFALL, 2 * errors)
    worst = shortfalls.argmax()
    seconds = [NETWORKS * REPEATS * sum(t.seconds * t.count for t in ts) for ts in (before, now)]
    return Row(
        f"The paper's grid, {REPEATS} repeats, beside {COMMIT}",
        seconds[0],
        seconds[1],
        2.5,
        f"mean test accuracy {new.mean():.3f}, release {old.mean():.3f}; {agreeing.sum()} of "
        f"{len(learners)} learners no worse; the largest shortfall is {learners[worst]}'s, "
        f"{shortfalls[worst]:.3f} with a standard error of {errors[worst]:.3f}",
        bool(agreeing.all()),
        f"both: one fold of {len(searched)} searches and of every reducer; "
        f"{seconds[1] / 3600:.0f} core-hours, release {seconds[0] / 3600:.0f}",
    )


def _sample(projections: str, environment: dict[str, str] | None = None) -> list[Timing]:
    command = sys.executable, "-m", "benchmarks.grid_sample", SEED, projections
    lines = run(*command, environment=environment).splitlines()
    return [TypeAdapter(Timing).validate_json(line) for line in lines]


def _correct(timings: list[Timing], learners: list[str]) -> np.ndarray:
    """For each learner and test image, the share of its searches that classed the image rightly."""
    by_learner = [[t.correct for t in timings if t.learner == name] for name in learners]
    return np.array([np.mean(searches, axis=0) for searches in by_learner])
