"""Bayesian optimisation: expected improvement, with the "plus" rule against over-exploiting."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from skopt.acquisition import gaussian_ei

from midslice.arrays import Array
from midslice.entries import Hyperparameters, Space
from midslice.evaluation.predictions import Trial
from midslice.search.domain import Domain
from midslice.search.surrogate import Posterior, fit_kernel

RANDOM_STARTS = 4
EXPLORATION_RATIO = 0.5
PLUS_RETRIES = 5
CANDIDATES = 256
FAILED_ERROR = 1.0


class TrialFailed(Exception):
    """Raised by an objective that has no error to give at a point. The message says why."""


class TrialStopped(Exception):
    """Raised by an objective that ended a trial early, with the error that it had reached."""

    def __init__(self, error: float, reason: str) -> None:
        super().__init__(error, reason)
        self.error = error
        self.reason = reason


def minimise(
    objective: Callable[[Hyperparameters], float],
    space: Space,
    evaluations: int,
    seed: int,
    first: Hyperparameters | None = None,
) -> list[Trial]:
    """Every trial, in order. No point is tried twice, so a small space may give fewer.

    `first` is tried first, and counts as one of the random starts.
    """
    return _search(objective, space, evaluations, seed, first, RANDOM_STARTS)


def random_search(
    objective: Callable[[Hyperparameters], float],
    space: Space,
    evaluations: int,
    seed: int,
    first: Hyperparameters | None = None,
) -> list[Trial]:
    """As `minimise`, with every point drawn at random."""
    return _search(objective, space, evaluations, seed, first, evaluations)


def best_trial(trials: list[Trial]) -> Trial:
    """The first trial with the lowest error."""
    return min(trials, key=lambda trial: trial.error)


def _search(
    objective: Callable[[Hyperparameters], float],
    space: Space,
    evaluations: int,
    seed: int,
    first: Hyperparameters | None,
    random_starts: int,
) -> list[Trial]:
    if evaluations < 1:
        raise ValueError(f"a search needs at least 1 evaluation, not {evaluations}")
    if not space:
        return [_try(objective, first or {})[0]]
    rng = np.random.default_rng(seed)
    domain = Domain(space)
    trials: list[Trial] = []
    observed: list[float] = []
    while len(trials) < evaluations:
        candidates = domain.anywhere(CANDIDATES, rng)
        if not len(candidates):
            break
        if first is not None and not trials:
            hyperparameters = first
        elif len(trials) < random_starts or np.isnan(observed).all():
            hyperparameters = domain.hyperparameters(candidates[0])
        else:
            hyperparameters = domain.hyperparameters(
                _propose(domain, _targets(np.array(observed)), candidates, rng)
            )
        domain.visit(hyperparameters)
        trial, error = _try(objective, hyperparameters)
        trials.append(trial)
        observed.append(error)
    return trials


def _try(
    objective: Callable[[Hyperparameters], float], hyperparameters: Hyperparameters
) -> tuple[Trial, float]:
    """The record of a trial, and the error observed: NaN after a failure."""
    try:
        error, note = float(objective(dict(hyperparameters))), ""
    except TrialStopped as stop:
        error, note = float(stop.error), stop.reason
    except TrialFailed as failure:
        return Trial(dict(hyperparameters), FAILED_ERROR, str(failure) or "failed"), math.nan
    if not math.isfinite(error):
        return Trial(
            dict(hyperparameters), FAILED_ERROR, note or f"the error was {error}"
        ), math.nan
    return Trial(dict(hyperparameters), error, note), error


def _targets(observed: Array) -> Array:
    """Standardised errors for the Gaussian process.

    A failure counts as a little worse than the worst success. At its recorded error it would be
    a cliff, beside which the differences among good points would pass for noise.
    """
    best, worst = np.nanmin(observed), np.nanmax(observed)
    errors = np.nan_to_num(observed, nan=worst + ((worst - best) / 4 or 1.0))
    if np.ptp(errors) == 0:
        return np.zeros_like(errors)
    return (errors - errors.mean()) / errors.std()


def _propose(domain: Domain, errors: Array, candidates: Array, rng: np.random.Generator) -> Array:
    """The row with the highest expected improvement that does not over-exploit."""
    visited = np.array(domain.visited, dtype=float)
    inputs = domain.encode(visited)
    kernel = fit_kernel(inputs, errors)
    candidates = np.vstack(
        [candidates, domain.near(visited[errors.argmin()], CANDIDATES // 2, 0.3, rng)]
    )
    for retry in range(PLUS_RETRIES + 1):
        posterior = Posterior(kernel, inputs, errors)
        row = _most_promising(domain, posterior, inputs, candidates, rng)
        _, deviation = posterior.predict(domain.encode(row[None]))
        if deviation[0] >= EXPLORATION_RATIO * math.sqrt(kernel.noise):
            break
        # The "plus" rule: a point known better than it can be measured teaches little, so
        # raise the variance between the observations and choose again.
        kernel = replace(kernel, signal=kernel.signal * (10 if retry else len(errors)))
    return row


def _most_promising(
    domain: Domain, posterior: Posterior, inputs: Array, candidates: Array, rng: np.random.Generator
) -> Array:
    """The best candidate, or a better row near it, by improvement on the lowest posterior mean."""
    encoded = domain.encode(candidates)
    lowest = posterior.process.predict(np.vstack([inputs, encoded])).min() * posterior.unit
    leader = candidates[gaussian_ei(encoded, posterior, lowest, xi=0).argmax()]
    finalists = np.vstack([leader, domain.near(leader, CANDIDATES // 2, 0.15, rng)])
    return finalists[gaussian_ei(domain.encode(finalists), posterior, lowest, xi=0).argmax()]
