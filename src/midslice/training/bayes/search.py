"""The paper's 11 hyperparameters, and the search over them."""

from collections.abc import Callable, Sequence
from functools import partial

from midslice.entries import Choice, Hyperparameters, Integer, Real, Space
from midslice.evaluation.predictions import Epoch, Trial
from midslice.search.bayes import TrialFailed, TrialStopped, minimise
from midslice.training.bayes.records import SearchOptions
from midslice.training.loop import Hopeless
from midslice.training.trainer import Validated

HOPELESS_MARGIN = 0.1
LEAST_GRACE_EPOCHS = 3
GRACE_SHARE = 0.1

Attempt = Callable[[int, Hyperparameters, Hopeless | None], Validated]
"""Trains and validates the trial with this number."""


def search_space(options: SearchOptions) -> Space:
    """Without the hyperparameters that the options fix, or whose range is one value."""
    space: Space = {
        "feature_maps": Integer(32, 64),
        "filter_size": Integer(1, 3),
        "activation": Choice(("relu", "sigmoid")),
        "pool_size": Integer(1, 2),
        "dropout": Real(0.1, 0.9),
        "optimiser": Choice(("adam", "sgd", "adadelta", "rmsprop")),
        "learning_rate": Real(options["learning_rate"][0], options["learning_rate"][1], log=True),
        "batch_size": Integer(options["batch_size"][0], options["batch_size"][1]),
        "epochs": Integer(options["epochs"][0], options["epochs"][1]),
        "train_early": Choice((False, True)),
        "train_late": Choice((False, True)),
    }
    return {
        name: values
        for name, values in space.items()
        if name not in options["fixed"] and (isinstance(values, Choice) or values.low < values.high)
    }


def search(
    attempt: Attempt, first: Hyperparameters, options: SearchOptions, seed: int
) -> tuple[list[Trial], list[Validated]]:
    """Every trial, twice over: as the report lists it, and as the trainer can finish it."""
    tried: list[Validated] = []

    def objective(searched: Hyperparameters) -> float:
        hyperparameters, hopeless = first | searched, None
        if options["stop_hopeless"] and tried and not (leader := tried[winner(tried)]).note:
            hopeless = partial(
                is_hopeless, leader.histories[0].curve, int(hyperparameters["epochs"])
            )
        result = attempt(len(tried), hyperparameters, hopeless)
        tried.append(result)
        if result.histories[-1].ending == "diverged":
            raise TrialFailed(result.note)
        if result.note:
            raise TrialStopped(result.error, result.note)
        return result.error

    space = search_space(options)
    start = {name: first[name] for name in space}
    trials = minimise(objective, space, options["evaluations"], seed, start)
    return [
        Trial(first | trial.hyperparameters, trial.error, trial.note) for trial in trials
    ], tried


def winner(tried: Sequence[Validated]) -> int:
    """A trial that was given up has not seen every fold, so it never beats one that has."""
    return min(range(len(tried)), key=lambda n: (bool(tried[n].note), tried[n].error))


def is_hopeless(leader: Sequence[Epoch], epochs: int, curve: Sequence[Epoch]) -> bool:
    """Whether, even if its latest gain were repeated, it would trail the leader at this age."""
    grace = max(LEAST_GRACE_EPOCHS, round(GRACE_SHARE * epochs))
    if len(curve) <= grace:
        return False
    reached = _lowest_error(curve)
    gain = _lowest_error(curve[:-grace]) - reached
    return reached - gain > _lowest_error(leader[: len(curve)]) + HOPELESS_MARGIN


def _lowest_error(curve: Sequence[Epoch]) -> float:
    return min(epoch.validation_error for epoch in curve if epoch.validation_error is not None)
