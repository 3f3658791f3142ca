"""Bagged and boosted trees. A tree depends on no later one, so trials share their first cycles."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import partial

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.learners import cart
from midslice.learners.base import FitFailed, Learner
from midslice.learners.growing import grow_tree
from midslice.learners.workspace import Workspace


@dataclass(kw_only=True)
class Ensemble(Learner):
    cycles: int = 30
    splits: int = 4000

    def apply(self, state: Arrays, features: Array) -> Array:
        """The trees' probabilities, averaged by their weights."""
        probabilities = cart.probabilities(state, features)
        return np.asarray(np.average(probabilities, axis=0, weights=state["tree_weights"]))


@dataclass(kw_only=True)
class BaggedTrees(Ensemble):
    """A random forest: images are drawn by weight, and a node tries ceil(sqrt(P)) features."""

    def learn(self, data: Workspace) -> Arrays:
        trees = [
            cart.cut(data.shared(("tree", cycle), partial(self._grow, data, cycle)), self.splits)
            for cycle in range(self.cycles)
        ]
        return {**cart.join(trees), "tree_weights": np.ones(self.cycles)}

    def _grow(self, data: Workspace, cycle: int) -> Arrays:
        count, width = data.features.shape
        rng = np.random.default_rng([self.seed, cycle])
        rows = np.sort(rng.choice(count, count, p=data.weights / data.weights.sum()))
        tried = math.ceil(math.sqrt(width))
        return grow_tree(data, rows, data.labels[rows], np.ones(count), data.classes, tried, rng)


@dataclass(kw_only=True)
class Boosting(Ensemble):
    """Boosting by pseudo-loss, with a weight for each pair of an image and a wrong class."""

    rate: float = 0.1

    @abstractmethod
    def grow(self, data: Workspace, pairs: Array, cycle: int) -> Arrays: ...

    def carry_over(self, pairs: Array, wrong: Array) -> Array:
        """What the next cycle keeps of the updated weights."""
        return pairs

    def learn(self, data: Workspace) -> Arrays:
        pairs = _wrong_classes(data) * data.weights[:, None]
        pairs = pairs / pairs.sum()
        trees: list[Arrays] = []
        tree_weights = []
        # Until their limits cut a tree short, all trials at one rate run the same cycles.
        limit = None
        for cycle in range(self.cycles):
            key = ("tree", cycle, self.rate, limit) if cycle else "first tree"
            tree = data.shared(key, partial(self.grow, data, pairs, cycle))
            if np.count_nonzero(tree["child"]) > self.splits:
                tree, limit = cart.cut(tree, self.splits), self.splits
            loss, pairs = data.shared(
                ("weights", cycle, self.rate, limit), partial(self._reweigh, data, tree, pairs)
            )
            if loss <= 0 and not trees:
                return {**cart.join([tree]), "tree_weights": np.ones(1)}
            if not 0 < loss < 0.5:
                break
            trees.append(tree)
            tree_weights.append(self._tree_weight(loss))
        if not trees:
            raise FitFailed("the first tree was no better than chance")
        return {**cart.join(trees), "tree_weights": np.array(tree_weights)}

    def _reweigh(self, data: Workspace, tree: Arrays, pairs: Array) -> tuple[float, Array]:
        """The tree's pseudo-loss, and the next cycle's weights."""
        wrong = _wrong_classes(data)
        shares = cart.probabilities(cart.join([tree]), data.features)[0]
        margins = shares[~wrong][:, None] - shares
        loss = (pairs * (1 - margins)).sum() / 2
        if 0 < loss < 0.5:
            pairs = self.carry_over(pairs * np.exp(-self._tree_weight(loss) * (1 + margins)), wrong)
        return loss, pairs / pairs.sum()

    def _tree_weight(self, loss: float) -> float:
        return self.rate * math.log((1 - loss) / loss) / 2


@dataclass(kw_only=True)
class AdaBoostM2(Boosting):
    def grow(self, data: Workspace, pairs: Array, cycle: int) -> Arrays:
        return grow_tree(data, np.arange(len(pairs)), data.labels, pairs.sum(axis=1), data.classes)


@dataclass(kw_only=True)
class RusBoost(Boosting):
    """Each tree sees as many images of every class as the rarest has, drawn by weight."""

    def grow(self, data: Workspace, pairs: Array, cycle: int) -> Arrays:
        rng = np.random.default_rng([self.seed, cycle])
        image_weights, size = pairs.sum(axis=1), np.bincount(data.labels).min()
        drawn = []
        for label in range(data.classes):
            own = np.flatnonzero(data.labels == label)
            probabilities = image_weights[own] / image_weights[own].sum()
            drawn.append(rng.choice(own, size, replace=False, p=probabilities))
        rows = np.sort(np.concatenate(drawn))
        return grow_tree(data, rows, data.labels[rows], np.ones(len(rows)), data.classes)

    def carry_over(self, pairs: Array, wrong: Array) -> Array:
        """One weight an image, spread evenly over its wrong classes."""
        return np.asarray(wrong * pairs.sum(axis=1, keepdims=True))


def _wrong_classes(data: Workspace) -> Array:
    return np.asarray(data.labels[:, None] != np.arange(data.classes))
