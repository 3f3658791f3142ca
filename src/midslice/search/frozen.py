"""The search for a learner's settings on the features of a frozen network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from midslice.arrays import Array
from midslice.entries import Choice, Entry, Hyperparameters
from midslice.evaluation.predictions import Predictions, Trial
from midslice.evaluation.splits import Split
from midslice.learners.base import FitFailed, as_features
from midslice.learners.stored import LENGTH, make_learner
from midslice.learners.workspace import Cache, Workspace
from midslice.search.bayes import TrialFailed, minimise

View = Callable[[int | None, int], Array]
"""Every image's features at a length, as reduced for a fold (None: for the whole training set)."""

# Libraries report numerical trouble, such as a failed decomposition, as the last two.
FIT_ERRORS = (FitFailed, ValueError, ArithmeticError)


def search_learner(
    entry: Entry,
    view: View,
    lengths: Sequence[int],
    labels: Array,
    split: Split,
    evaluations: int,
    seed: int,
) -> Predictions:
    """Search on the folds, then score the held-out and test images with the best trial.

    Raises FitFailed, with the causes, when no trial succeeds.
    """
    classes = np.arange(labels.max() + 1)
    if not all(np.isin(classes, labels[fold.fit]).all() for fold in split.folds):
        raise FitFailed("A class has too few images to be in every fold's training set")
    search = _Search(entry, view, labels, split, seed, Cache(entry.load().cache_bytes))
    fixed: Hyperparameters = {LENGTH: int(lengths[0])}
    space = dict(entry.space)
    if len(lengths) > 1:
        space[LENGTH] = Choice(tuple(map(int, lengths)))
    trials = [
        Trial({**fixed, **trial.hyperparameters}, trial.error, trial.note)
        for trial in minimise(
            lambda hyperparameters: search.error(fixed | hyperparameters), space, evaluations, seed
        )
    ]
    for number, trial in sorted(enumerate(trials), key=lambda item: item[1].error):
        if trial.note:
            continue
        try:
            return Predictions(
                search.scores(trial.hyperparameters), 1 - trial.error, trial.hyperparameters, trials
            )
        except FIT_ERRORS as error:
            # Settings that only just converge on the folds may not on the whole training set.
            trials[number] = Trial(trial.hyperparameters, 1.0, f"in the final fit, {error}")
    causes = "; ".join(dict.fromkeys(trial.note for trial in trials))
    raise FitFailed(f"All {len(trials)} trials failed: {causes}")


@dataclass(frozen=True)
class _Search:
    entry: Entry
    view: View
    labels: Array
    split: Split
    seed: int
    cache: Cache

    def error(self, hyperparameters: Hyperparameters) -> float:
        learner, length = (
            make_learner(self.entry, hyperparameters, self.seed),
            int(hyperparameters[LENGTH]),
        )
        scores = []
        for number, fold in enumerate(self.split.folds):
            data = self._workspace(number, length, fold.fit)
            queries = as_features(self.view(number, length)[fold.validate])
            try:
                scores.append(_finite(learner.trial(data, queries)))
            except FIT_ERRORS as error:
                raise TrialFailed(str(error) or type(error).__name__) from error
        validated = np.concatenate([fold.validate for fold in self.split.folds])
        return self.split.error(self.labels[validated], np.concatenate(scores))

    def scores(self, hyperparameters: Hyperparameters) -> Array:
        learner, length = (
            make_learner(self.entry, hyperparameters, self.seed),
            int(hyperparameters[LENGTH]),
        )
        scores = np.full((len(self.labels), self.labels.max() + 1), np.nan, dtype=np.float32)
        fits = [(n, fold.fit, fold.held_out) for n, fold in enumerate(self.split.folds)]
        for number, fitted, scored in [*fits, (None, self.split.train, self.split.test)]:
            # The last fit is made even with nothing to score: the saved model depends on it.
            if scored.size or number is None:
                state = learner.learn(self._workspace(number, length, fitted))
            if scored.size:
                features = as_features(self.view(number, length)[scored])
                scores[scored] = _finite(learner.apply(state, features))
        return scores

    def _workspace(self, fold: int | None, length: int, rows: Array) -> Workspace:
        name, labels = (fold, length), self.labels[rows]
        features = self.cache.get(name, lambda: as_features(self.view(fold, length)[rows]))
        return Workspace(features, labels, self.split.weights(labels), self.cache, name)


def _finite(scores: Array) -> Array:
    """As float32, so that a trial is judged on the very numbers that would be stored."""
    scores = scores.astype(np.float32)
    if not np.isfinite(scores).all():
        raise FitFailed("the scores were not finite")
    return scores
