from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.ensemble import RandomForestClassifier

from midslice.learners import cart, ensembles
from midslice.learners.base import FitFailed
from midslice.learners.ensembles import AdaBoostM2, BaggedTrees, RusBoost
from midslice.learners.workspace import Cache, Workspace
from tests.support.cnn_like import cnn_like


def test_iris_weights_of_four_stumps(iris):
    state = AdaBoostM2(cycles=4, splits=1, rate=1).fit(*iris).state_
    assert_allclose(state["tree_weights"], [0.549306, 0.496959, 0.495871, 0.456825], atol=1e-6)


def test_rusboost_draws_equal_classes_and_keeps_one_weight_an_image(sample):
    X, y, weights, _ = sample
    state = RusBoost(cycles=5, splits=3, rate=0.5).fit(X, y, weights).state_
    assert (state["class_weights"][state["roots"]] == np.bincount(y).min()).all()
    for shares, alpha in zip(cart.probabilities(state, X), state["tree_weights"], strict=True):
        margins = np.array([h[own] - np.delete(h, own) for h, own in zip(shares, y, strict=True)])
        loss = np.average((1 - margins).mean(axis=1), weights=weights) / 2
        assert alpha == pytest.approx(0.5 * np.log((1 - loss) / loss) / 2)
        weights = weights * np.exp(-alpha * (1 + margins)).sum(axis=1)


@pytest.mark.parametrize("kind", [AdaBoostM2, RusBoost])
def test_a_perfect_first_tree_is_kept(kind):
    y = np.arange(40) % 2
    assert (kind().fit(y[:, None], y).predict([[0], [1]]) == [0, 1]).all()


def test_boosting_fails_on_features_that_tell_nothing():
    with pytest.raises(FitFailed, match="no better than chance"):
        AdaBoostM2().fit(np.ones((32, 2)), np.arange(32) % 2)


def test_bagging_gives_a_random_forests_probabilities():
    X, y = cnn_like(700, 49, seed=2)
    scores = BaggedTrees(cycles=200).fit(X[:400], y[:400]).decision_function(X[400:])
    forest = RandomForestClassifier(200, min_samples_split=10, random_state=0).fit(X[:400], y[:400])
    assert abs(scores - forest.predict_proba(X[400:])).mean() < 0.03


def test_bagging_draws_images_by_weight(sample):
    X, y, weights, _ = sample
    state = BaggedTrees(cycles=50).fit(X, y, weights).state_
    drawn = state["class_weights"][state["roots"]].mean(axis=0) / len(y)
    assert_allclose(drawn, np.bincount(y, weights) / weights.sum(), atol=0.02)


@pytest.mark.parametrize("kind", [AdaBoostM2, RusBoost])
def test_trials_at_one_rate_share_only_the_trees_that_their_limits_leave_alike(
    sample, kind, monkeypatch
):
    X, y, weights, _ = sample
    shared = Workspace(X, y, weights, Cache(10**9))
    full = kind(cycles=8, rate=0.5).learn(shared)
    sizes = np.diff([*full["roots"], len(full["child"])]) // 2
    assert np.ptp(sizes) > 0
    # These limits first cut a tree short in different cycles.
    for rate, splits in product([0.5, 0.1], range(sizes.min() - 1, sizes.max() + 1)):
        learner = kind(cycles=8, rate=rate, splits=splits)
        assert_equal(learner.learn(shared), learner.learn(Workspace(X, y, weights)))

    monkeypatch.delattr(ensembles, "grow_tree")
    shorter = kind(cycles=5, rate=0.5, splits=100).learn(shared)
    assert_equal(shorter["tree_weights"], full["tree_weights"][:5])
