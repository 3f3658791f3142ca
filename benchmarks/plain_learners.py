"""The paper's learners as one would write them with scikit-learn, torch.optim and gp_minimize."""

import math
import warnings

import numpy as np
import skopt
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from midslice.entries import Choice, Integer, Real
from midslice.learners.catalogue import HEADS, LEARNERS

KNN_OPTIONS = {
    "cosknn": {"metric": "cosine"},
    "cubknn": {"p": 3},
    "wknn": {"weights": lambda distances: 1 / np.maximum(distances**2, 1e-12)},
}
EPOCHS = 30


class CappedKnn(KNeighborsClassifier):
    def fit(self, X, y):
        self.n_neighbors = min(self.n_neighbors, len(X))
        return super().fit(X, y)


class SpreadSvc(SVC):
    """Scales a polynomial kernel by the data's spread."""

    def fit(self, X, y):
        self.gamma = float(1 / X.var(axis=0).sum())
        return super().fit(X, y)


class Boosted:
    """AdaBoost.M2 or RUSBoost, which scikit-learn lacks, on its trees."""

    def __init__(self, undersample, cycles, splits, rate):
        self.undersample, self.cycles, self.splits, self.rate = undersample, cycles, splits, rate

    def fit(self, X, y):
        rng = np.random.default_rng(0)
        wrong = y[:, None] != np.unique(y)
        pairs, self.trees = wrong / wrong.sum(), []
        for _ in range(self.cycles):
            tree, weights = plain_tree(self.splits), pairs.sum(axis=1)
            if self.undersample:
                pairs = wrong * weights[:, None] / (wrong.shape[1] - 1)
                size = np.bincount(y).min()
                shares = [weights * own / weights[own].sum() for own in ~wrong.T]
                rows = np.hstack([rng.choice(len(y), size, replace=False, p=p) for p in shares])
                tree.fit(X[rows], y[rows])
            else:
                tree.fit(X, y, weights)
            shares = tree.predict_proba(X)
            margins = shares[~wrong][:, None] - shares
            loss = (pairs * (1 - margins)).sum() / 2
            if not 0 < loss < 0.5:
                self.trees = self.trees or [(1, tree)]
                break
            alpha = self.rate * math.log((1 - loss) / loss) / 2
            self.trees.append((alpha, tree))
            pairs = pairs * np.exp(-alpha * (1 + margins))
            pairs /= pairs.sum()
        return self

    def predict(self, X):
        return sum(alpha * tree.predict_proba(X) for alpha, tree in self.trees).argmax(axis=1)


class Head:
    """A linear layer under autograd and torch.optim."""

    def __init__(self, name, batch, rate, l2, decay, epochs=EPOCHS):
        self.batch, self.l2, self.epochs = batch, l2, epochs
        self.optimiser = {
            "sgdm": lambda groups: torch.optim.SGD(groups, rate, momentum=decay),
            "rmsp": lambda groups: torch.optim.RMSprop(groups, rate, alpha=decay),
            "adam": lambda groups: torch.optim.Adam(groups, rate, betas=(decay, 0.999)),
        }[name]

    def fit(self, X, y, sample_weight=None):
        rng = np.random.default_rng(0)
        self.layer = layer = torch.nn.Linear(X.shape[1], int(y.max()) + 1)
        glorot = math.sqrt(6 / sum(layer.weight.shape))
        layer.weight.data[:] = torch.tensor(rng.uniform(-glorot, glorot, layer.weight.shape))
        torch.nn.init.zeros_(layer.bias)
        optimiser = self.optimiser(
            [{"params": [layer.weight], "weight_decay": self.l2}, {"params": [layer.bias]}]
        )
        X, y = torch.tensor(X), torch.tensor(y)
        for _ in range(self.epochs):
            order = torch.tensor(rng.permutation(len(y)))
            for rows in order[: len(y) - len(y) % self.batch].split(self.batch):
                optimiser.zero_grad()
                losses = torch.nn.functional.cross_entropy(
                    layer(X[rows]), y[rows], reduction="none"
                )
                if sample_weight is not None:
                    losses = losses * torch.tensor(sample_weight[rows.numpy()])
                losses.mean().backward()
                optimiser.step()
        return self

    def predict(self, X):
        return self.layer(torch.tensor(X)).argmax(1).numpy()


def plain_tree(splits):
    return DecisionTreeClassifier(max_leaf_nodes=splits + 1, min_samples_split=10, random_state=0)


def plain_learner(name, point):
    settings = dict(point)
    coding, standardise = settings.pop("coding", None), settings.pop("standardise", False)
    model = _undecomposed(name, settings)
    if coding == "one_vs_all":
        model = OneVsRestClassifier(model)
    elif coding == "one_vs_one" and not isinstance(model, SVC):  # SVC does it itself.
        model = OneVsOneClassifier(model)
    return make_pipeline(StandardScaler(), model) if standardise else model


def _undecomposed(name, settings):
    if name.endswith("knn"):
        return CappedKnn(settings["neighbours"], algorithm="brute", **KNN_OPTIONS.get(name, {}))
    if name.endswith("tree"):
        return plain_tree(settings["splits"])
    if name.endswith("gsvm"):
        return SVC(C=settings["cost"], gamma=settings["scale"] ** -2)
    if name.endswith("svm"):
        return SpreadSvc(C=settings["cost"], kernel="poly", coef0=1, **LEARNERS[name].options)
    if name == "ld":  # scikit-learn has no counterpart of delta.
        return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=settings["gamma"])
    if name == "qd":
        return QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=settings["gamma"])
    if name == "bag":
        leaves = settings["splits"] + 1
        return RandomForestClassifier(
            settings["cycles"], max_leaf_nodes=leaves, min_samples_split=10, random_state=0
        )
    return Head(name, **settings) if name in HEADS else Boosted(name == "rus", **settings)


def plain_search(name, features, labels, split, evaluations, seed):
    """The test accuracy of the best point that gp_minimize finds."""
    space = LEARNERS[name].space

    def accuracy(values, fitted, scored):
        point = {key: np.asarray(value).item() for key, value in zip(space, values, strict=True)}
        model = plain_learner(name, point).fit(features[fitted], labels[fitted])
        return np.mean(model.predict(features[scored]) == labels[scored])

    def error(values):
        try:
            return 1 - np.mean([accuracy(values, fold.fit, fold.validate) for fold in split.folds])
        except np.linalg.LinAlgError:
            return 1.0

    dimensions = [_dimension(bounds) for bounds in space.values()]
    with warnings.catch_warnings(action="ignore"):  # It warns of every point that it repeats.
        found = skopt.gp_minimize(
            error,
            dimensions,
            n_calls=evaluations,
            n_initial_points=4,
            acq_func="EI",
            xi=0,
            random_state=seed,
        )
    return accuracy(found.x, split.train, split.test)


def _dimension(bounds):
    if isinstance(bounds, Choice) and bounds.ordered:  # Boosting's rate: the paper has no steps.
        bounds = Real(min(bounds.values), max(bounds.values), log=True)
    if isinstance(bounds, Choice):
        return skopt.space.Categorical(bounds.values)
    kind = skopt.space.Integer if isinstance(bounds, Integer) else skopt.space.Real
    return kind(bounds.low, bounds.high, prior="log-uniform" if bounds.log else "uniform")
