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
    def grow(self, data: Workspace, image_weights: Array, cycle: int) -> Arrays: ...

    def carry_over(self, pairs: Array, wrong: Array) -> Array:
        """What the next cycle keeps of the updated weights."""
        return pairs

    def learn(self, data: Workspace) -> Arrays:
        wrong = data.labels[:, None] != np.arange(data.classes)
        pairs = wrong * data.weights[:, None]
        # A limit that no tree can reach is no limit, and all such trials grow the same trees.
        splits = min(self.splits, len(wrong))
        trees: list[Arrays] = []
        tree_weights = []
        for cycle in range(self.cycles):
            pairs = pairs / pairs.sum()
            key = ("tree", cycle, self.rate, splits) if cycle else "first tree"
            tree = data.shared(key, partial(self.grow, data, pairs.sum(axis=1), cycle))
            tree = cart.cut(tree, splits)
            shares = cart.probabilities(cart.join([tree]), data.features)[0]
            margins = shares[~wrong][:, None] - shares
            loss = (pairs * (1 - margins)).sum() / 2
            if loss <= 0 and not trees:
                return {**cart.join([tree]), "tree_weights": np.ones(1)}
            if not 0 < loss < 0.5:
                break
            trees.append(tree)
            tree_weights.append(self.rate * math.log((1 - loss) / loss) / 2)
            pairs = self.carry_over(pairs * np.exp(-tree_weights[-1] * (1 + margins)), wrong)
        if not trees:
            raise FitFailed("the first tree was no better than chance")
        return {**cart.join(trees), "tree_weights": np.array(tree_weights)}


@dataclass(kw_only=True)
class AdaBoostM2(Boosting):
    def grow(self, data: Workspace, image_weights: Array, cycle: int) -> Arrays:
        return grow_tree(
            data, np.arange(len(data.labels)), data.labels, image_weights, data.classes
        )


@dataclass(kw_only=True)
class RusBoost(Boosting):
    """Each tree sees as many images of every class as the rarest has, drawn by weight."""

    def grow(self, data: Workspace, image_weights: Array, cycle: int) -> Arrays:
        rng = np.random.default_rng([self.seed, cycle])
        size = np.bincount(data.labels).min()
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
