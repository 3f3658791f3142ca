from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from midslice.entries import Entry, Real
from midslice.learners.base import FitFailed, Learner
from midslice.learners.catalogue import LEARNERS
from midslice.learners.stored import fit_learner, learner_scores
from midslice.learners.svm import GaussianSvm
from midslice.search.frozen import search_learner
from tests.support.cnn_like import cnn_like, split_of

FEATURES, LABELS = cnn_like(400, 64, seed=0)
SPLIT = split_of(LABELS)


@dataclass(kw_only=True)
class Fragile(Learner):
    """Nearest class mean. It fails on more than `rows` images, and gives NaN above `limit`."""

    setting: float = 0
    limit: float = 1
    rows: int = 1000

    def learn(self, data):
        if len(data.labels) > self.rows:
            raise FitFailed("too many rows")
        means = [data.features[data.labels == label].mean(axis=0) for label in range(data.classes)]
        return {"means": np.array(means)}

    def apply(self, state, features):
        scores = -np.linalg.norm(features[:, None] - state["means"], axis=2)
        return scores * np.nan if self.setting > self.limit else scores


class FragileEntry(Entry):
    def load(self):
        return Fragile


def fragile(**options):
    return FragileEntry("", options, {"setting": Real(0, 1)})


def search(entry, split=SPLIT, view=None, lengths=(64,), features=FEATURES, evaluations=6):
    labels = LABELS.copy()
    labels[np.setdiff1d(split.test, split.train)] = -1
    view = view or (lambda fold, length: features[:, :length])
    return search_learner(entry, view, lengths, labels, split, evaluations, seed=0)


def refit(entry, point, features, fitted, scored):
    y = LABELS[fitted]
    state = fit_learner(entry, point, features[fitted], y, SPLIT.weights(y), seed=0)
    return learner_scores(entry, point, state, features[scored])


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_learns(name):
    found = search(LEARNERS[name], evaluations=4)
    assert found.validation == 1 - min(trial.error for trial in found.trials)
    assert SPLIT.error(LABELS[SPLIT.test], found.scores[SPLIT.test]) < 0.4


def test_each_fold_uses_its_own_view_and_the_length_is_searched():
    def view(fold, length):
        return np.roll(FEATURES, 0 if fold is None else 9 * (fold + 1), axis=1)[:, :length]

    entry = LEARNERS["wknn"]
    found = search(entry, view=view, lengths=(1, 48), evaluations=10)
    assert {trial.hyperparameters["length"] for trial in found.trials} == {1, 48}
    assert found.hyperparameters["length"] == 48
    fits = [(number, fold.fit, fold.held_out) for number, fold in enumerate(SPLIT.folds)]
    for number, fitted, scored in [*fits, (None, SPLIT.train, SPLIT.test)]:
        expected = refit(entry, found.hyperparameters, view(number, 48), fitted, scored)
        assert_allclose(found.scores[scored], expected, atol=1e-5)
    error = SPLIT.error(LABELS[SPLIT.train], found.scores[SPLIT.train])
    assert found.validation == pytest.approx(1 - error)


def test_test_images_change_nothing_but_their_own_scores():
    spoiled = FEATURES.copy()
    spoiled[SPLIT.test] += 100
    found, other = search(LEARNERS["fgsvm"]), search(LEARNERS["fgsvm"], features=spoiled)
    assert found.trials == other.trials
    assert_array_equal(found.scores[SPLIT.train], other.scores[SPLIT.train])


def test_results_do_not_depend_on_what_the_cache_keeps(monkeypatch):
    found = search(LEARNERS["fgsvm"])
    monkeypatch.setattr(GaussianSvm, "cache_bytes", 0)
    assert_array_equal(search(LEARNERS["fgsvm"]).scores, found.scores)


def test_under_the_papers_protocol_only_test_rows_are_scored():
    split = split_of(LABELS, "paper")
    found = search(LEARNERS["wknn"], split)
    assert_array_equal(np.flatnonzero(np.isfinite(found.scores).all(axis=1)), np.unique(split.test))
    assert found.hyperparameters["length"] == 64


def test_a_split_without_test_images():
    found = search(fragile(), replace(SPLIT, test=SPLIT.test[:0]))
    assert np.isnan(found.scores[SPLIT.test]).all()
    assert np.isfinite(found.scores[SPLIT.train]).all()


def test_failed_trials_are_recorded_and_never_chosen():
    found = search(fragile(limit=0.5), evaluations=8)
    failed = {(t.error, t.note) for t in found.trials if t.hyperparameters["setting"] > 0.5}
    assert failed == {(1, "the scores were not finite")}
    assert found.hyperparameters["setting"] <= 0.5


@pytest.mark.parametrize(
    ("rows", "cause"), [(0, "too many rows"), (len(SPLIT.train) - 1, "in the final fit, too many")]
)
def test_when_every_trial_fails_the_cause_is_named(rows, cause):
    with pytest.raises(FitFailed, match=f"All 6 trials failed: {cause}"):
        search(fragile(rows=rows))


def test_a_fold_without_a_class_is_refused():
    fold = SPLIT.folds[0]
    folds = [replace(fold, fit=fold.fit[LABELS[fold.fit] != 3])]
    with pytest.raises(FitFailed, match="too few images"):
        search(LEARNERS["lsvm"], replace(SPLIT, folds=folds))
