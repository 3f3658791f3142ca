"""Nearest neighbours. Each class's neighbours are sorted once, and serve every count and coding."""

from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.learners.base import Learner
from midslice.learners.coding import LEFT_OUT, Coding, decode_probabilities, problems
from midslice.learners.geometry import fit_scaling, rescale, squared_distances
from midslice.learners.workspace import Workspace

# Stands in for the zero distance between copies of an image, and for the length of a zero vector.
TINY = 1e-12
QUERIES_AT_ONCE = 2048

Neighbours = list[tuple[Array, Array]]
"""For each class, the distances and weights of its images: a row per query, nearest first."""


@dataclass(kw_only=True)
class Knn(Learner):
    """Euclidean distance. A neighbour's vote is its image's weight."""

    neighbours: int = 10
    """Capped at the number of images in a problem."""
    coding: Coding = "one_vs_one"
    standardise: bool = False
    centre: ClassVar[bool] = True

    def distances(self, queries: Array, examples: Array) -> Array:
        """Anything that rises with the distance."""
        return squared_distances(queries, examples)

    def votes(self, distances: Array, weights: Array) -> Array:
        return weights

    def learn(self, data: Workspace) -> Arrays:
        scaling = fit_scaling(data, self.standardise, self.centre)
        examples = rescale(data.features, scaling)
        return {**scaling, "examples": examples, "labels": data.labels, "weights": data.weights}

    def apply(self, state: Arrays, features: Array) -> Array:
        parts = np.array_split(features, 1 + len(features) // QUERIES_AT_ONCE)
        return np.concatenate([self._scores(self._sort(state, part)) for part in parts])

    def trial(self, data: Workspace, queries: Array) -> Array:
        key = ("neighbours", self.standardise)
        return self._scores(data.shared(key, lambda: self._sort(self.learn(data), queries)))

    def _sort(self, state: Arrays, queries: Array) -> Neighbours:
        distances = self.distances(rescale(queries, state), state["examples"])
        by_class = []
        for label in range(state["labels"].max() + 1):
            own = state["labels"] == label
            to_class = distances.compress(own, axis=1)
            order = to_class.argsort(axis=1)
            by_class.append((np.take_along_axis(to_class, order, 1), state["weights"][own][order]))
        return by_class

    def _scores(self, by_class: Neighbours) -> Array:
        sides = problems(self.coding, len(by_class))
        nearest = [(d[:, : self.neighbours], w[:, : self.neighbours]) for d, w in by_class]
        # Problems between the same classes, as in one_vs_all, have the same voters.
        voters = cache(partial(self._voters, nearest))
        shares = []
        for problem in sides:
            labels, votes = voters(tuple(np.flatnonzero(problem != LEFT_OUT)))
            side = problem[labels]
            totals = np.stack([(votes * (side == s)).sum(axis=1) for s in range(sides.max() + 1)])
            shares.append((totals / totals.sum(axis=0)).T)
        return decode_probabilities(sides, shares)

    def _voters(self, nearest: Neighbours, classes: tuple[int, ...]) -> tuple[Array, Array]:
        """The labels and votes of each query's nearest images among these classes."""
        distances = np.hstack([nearest[label][0] for label in classes])
        weights = np.hstack([nearest[label][1] for label in classes])
        labels = np.repeat(classes, [nearest[label][0].shape[1] for label in classes])
        # A stable sort merges sorted runs quickly, and breaks ties alike on every processor.
        chosen = distances.argsort(axis=1, kind="stable")[:, : self.neighbours]
        votes = self.votes(*(np.take_along_axis(a, chosen, 1) for a in (distances, weights)))
        return labels[chosen], votes


@dataclass(kw_only=True)
class WeightedKnn(Knn):
    """Votes fall with the squared distance."""

    def votes(self, distances: Array, weights: Array) -> Array:
        return np.asarray(weights / np.maximum(distances, TINY))


@dataclass(kw_only=True)
class CosineKnn(Knn):
    centre = False

    def distances(self, queries: Array, examples: Array) -> Array:
        return np.asarray(1 - _unit(queries) @ _unit(examples).T)


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), TINY))
