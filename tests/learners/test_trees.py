import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeClassifier

from midslice.learners import cart
from midslice.learners.growing import BINS, bin_features, grow_tree
from midslice.learners.trees import DecisionTree
from midslice.learners.workspace import Workspace


def test_iris_errors(iris):
    X, y = iris
    assert (DecisionTree(splits=149, coding="joint").fit(X, y).predict(X) != y).sum() == 3


def test_iris_class_losses_of_row_130(iris):
    X, y = iris
    scores = DecisionTree(splits=149).fit(X, y).decision_function(X)
    assert_allclose(-scores[129], [2, 0.444444, 0.111111], atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_layers_equal_an_exact_tree_where_every_value_has_a_bin(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 50, (600, 70)).astype(np.float32)
    y, weights = rng.integers(0, 3, 600), rng.uniform(0.5, 2, 600)
    tree = grow_tree(Workspace(X, y, weights), np.arange(600), y, weights, 3)
    exact = DecisionTreeClassifier(max_depth=3, min_samples_split=10, random_state=0)
    exact.fit(X, y, weights)
    top = cart.join([cart.cut(tree, exact.get_n_leaves() - 1)])
    assert_allclose(cart.probabilities(top, X)[0], exact.predict_proba(X))


def test_a_limit_inside_a_layer_keeps_the_best_split():
    # The first split sets 0 and 1 apart from 2 and 3. Parting 2 from 3 then gains more.
    y = np.repeat([0, 1, 2, 3], [90, 10, 50, 50])
    X = np.column_stack([y > 1, y == 1, y == 3])
    X[:100:2, 2] = True
    predicted = DecisionTree(splits=2, coding="joint").fit(X, y).predict(X)
    assert set(predicted) == {0, 2, 3}


def test_leaves_that_lower_no_error_are_merged():
    X = np.repeat([[0], [1]], 20, axis=0)
    y = np.repeat([0, 1], [35, 5])
    assert not DecisionTree().fit(X, y).state_["child"].any()


def test_bins_agree_with_their_edges_and_hold_equal_counts():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6400, 3)).astype(np.float32)
    values[:, 1], values[:, 2] = values[:, 1].clip(min=0), 7
    codes, edges = bin_features(values)
    for column in range(3):
        assert (codes[:, column] == np.searchsorted(edges[column], values[:, column])).all()
    assert abs(np.bincount(codes[:, 0]) - 6400 / BINS).max() <= 1
    assert ((codes[:, 1] == 0) == (values[:, 1] == 0)).all()


def test_too_few_features_are_refused(iris):
    X, y = iris
    with pytest.raises(ValueError, match="more than 2 features"):
        DecisionTree().fit(X, y).predict(X[:, :2])


@pytest.mark.parametrize("decades", [0, 12])
def test_every_split_of_a_deep_tree_is_as_good_as_an_exact_stump(decades):
    """Deep nodes inherit their histograms, and boosting's weights may span many decades."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 50, (400, 70)).astype(np.float32)
    y, weights = rng.integers(0, 3, 400), 10 ** rng.uniform(0, decades, 400)
    tree = grow_tree(Workspace(X, y, weights), np.arange(400), y, weights, 3)

    def purity(rows, left):
        sides = (np.bincount(y[side], weights[side]) for side in (rows[left], rows[~left]))
        return sum((side**2).sum() / side.sum() for side in sides) / weights[rows].sum()

    held = {0: np.arange(400)}
    for node in np.flatnonzero(tree["child"]):
        rows, child = held[node], tree["child"][node]
        left = X[rows, tree["feature"][node]] <= tree["threshold"][node]
        held[child], held[child + 1] = rows[left], rows[~left]
        stump = DecisionTreeClassifier(max_depth=1, random_state=0)
        exact = stump.fit(X[rows], y[rows], weights[rows]).apply(X[rows]) == 1
        assert purity(rows, left) == pytest.approx(purity(rows, exact), abs=1e-5)
    assert len(held) > 30
    for node, rows in held.items():
        assert_allclose(tree["class_weights"][node], np.bincount(y[rows], weights[rows], 3))
