"""A learner as the saved model holds it: its catalogue entry, its settings and named arrays."""

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.entries import Entry, Hyperparameters
from midslice.learners.base import Learner, as_features

LENGTH = "length"
"""The key of the feature length among the hyperparameters. It sets the reducer, not the learner."""


def make_learner(entry: Entry, hyperparameters: Hyperparameters, seed: int = 0) -> Learner:
    learner: Learner = entry.call(
        seed=seed, **{k: v for k, v in hyperparameters.items() if k != LENGTH}
    )
    return learner


def fit_learner(
    entry: Entry, hyperparameters: Hyperparameters, X: Array, y: Array, weights: Array, seed: int
) -> Arrays:
    """`y` holds class numbers from 0, each at least once."""
    state = make_learner(entry, hyperparameters, seed).fit(X, y, weights).state_
    return {name: np.ascontiguousarray(array) for name, array in state.items()}


def learner_scores(
    entry: Entry, hyperparameters: Hyperparameters, state: Arrays, X: Array
) -> Array:
    """float32, one row per image and one column per class; higher is likelier."""
    return make_learner(entry, hyperparameters).apply(state, as_features(X)).astype(np.float32)
