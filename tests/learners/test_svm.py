from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from midslice.learners.base import FitFailed
from midslice.learners.smo import solve_dual
from midslice.learners.svm import GaussianSvm, PolynomialSvm


def test_iris_reference(iris):
    X, y = iris
    assert (PolynomialSvm(scale=1).fit(X, y).predict(X) != y).sum() == 1


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize("coding", ["one_vs_one", "one_vs_all"])
@pytest.mark.parametrize("degree", [None, 1, 2, 3])
def test_scores_are_the_hinge_losses_of_plain_machines(sample, degree, coding, standardise):
    X, y, weights, queries = sample
    shared = {"cost": 3, "coding": coding, "standardise": standardise}
    learner = PolynomialSvm(degree=degree, **shared) if degree else GaussianSvm(scale=7, **shared)
    scores = learner.fit(X, y, weights).decision_function(queries)

    if standardise:
        X, queries = ((a - X.mean(axis=0)) / X.std(axis=0, ddof=1) for a in (X, queries))
    machine = SVC(C=3, gamma=1 / 7**2)
    if degree:
        machine.set_params(kernel="poly", degree=degree, coef0=1, gamma=1 / X.var(axis=0).sum())
    unit = np.eye(4)
    pairs = [first - second for first, second in combinations(unit, 2)]
    codes = np.array(pairs) if coding == "one_vs_one" else 2 * unit - 1
    losses = np.zeros_like(scores)
    for code in codes:
        rows = code[y] != 0
        margin = machine.fit(X[rows], code[y][rows], weights[rows]).decision_function(queries)
        losses += abs(code) * np.maximum(0, 1 - np.outer(margin, code)) / 2
    assert_allclose(-scores, losses / abs(codes).sum(axis=0), atol=5e-3)


def test_a_fit_that_does_not_converge_is_bounded():
    rng = np.random.default_rng(0)
    with pytest.raises(FitFailed, match="did not converge in 20000 iterations"):
        PolynomialSvm(cost=1e6).fit(rng.normal(size=(100, 3)), np.arange(100) % 2)


@pytest.mark.parametrize("cost", [0.001, 1, 1000])
def test_the_solver_finds_libsvms_coefficients(sample, cost):
    X, y, weights, _ = sample
    kernel = rbf_kernel(X, gamma=0.05).astype(np.float32)
    signs = np.array([1.0, -1, 0, -1])[y]
    coefficients, intercept = solve_dual(kernel, signs, cost * weights, 1e-7)

    rows = np.flatnonzero(signs)
    machine = SVC(C=cost, kernel="precomputed", tol=1e-7)
    machine.fit(kernel[np.ix_(rows, rows)], signs[rows], weights[rows])
    expected = np.zeros(len(y))
    expected[rows[machine.support_]] = machine.dual_coef_[0]
    assert_allclose(coefficients, expected, atol=0.01 * abs(expected).max())
    assert intercept == pytest.approx(machine.intercept_[0], abs=1e-3)
