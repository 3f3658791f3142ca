"""Classification trees as arrays: cut to a number of splits, joined, and read.

A tree has a row per node in `feature`, `threshold`, `child` and `class_weights`. An image goes to
node `child` when its feature is at most the threshold, and else to the next. A leaf's child is 0.
Split number s makes nodes 2s + 1 and 2s + 2, so a smaller tree is a prefix of a larger one.
"""

import numpy as np
from numba import njit

from midslice.arrays import Array, Arrays

NODE_ARRAYS = ("feature", "threshold", "child", "class_weights")


def cut(tree: Arrays, splits: int) -> Arrays:
    """The tree as it was after so many splits."""
    kept = {name: tree[name][: 2 * splits + 1] for name in NODE_ARRAYS}
    return {**kept, "child": np.where(kept["child"] < 2 * splits, kept["child"], 0)}


def merge_leaves(tree: Arrays) -> Arrays:
    """Undo, from the leaves up, the splits that lower no training error."""
    child, weights = tree["child"].copy(), tree["class_weights"]
    errors = weights.sum(axis=1) - weights.max(axis=1)
    for node in np.flatnonzero(child)[::-1]:
        left, right = child[node], child[node] + 1
        is_twig = not child[left] and not child[right]
        if is_twig and errors[left] + errors[right] >= errors[node] * (1 - 1e-9):
            child[node] = 0
    return {**tree, "child": child}


def join(trees: list[Arrays]) -> Arrays:
    """Trees end to end, with the first node of each in `roots`. Children count from their root."""
    sizes = [len(tree["child"]) for tree in trees]
    nodes = {name: np.concatenate([tree[name] for tree in trees]) for name in NODE_ARRAYS}
    return {**nodes, "roots": np.cumsum([0, *sizes[:-1]])}


def probabilities(forest: Arrays, features: Array) -> Array:
    """Trees by images by classes: the class shares in the leaf that each image reaches."""
    if forest["feature"].max() >= features.shape[1]:
        raise ValueError(f"The trees were grown on more than {features.shape[1]} features")
    leaves = _leaves(
        forest["roots"], forest["feature"], forest["threshold"], forest["child"], features
    )
    weights = forest["class_weights"]
    return np.asarray((weights / weights.sum(axis=1, keepdims=True))[leaves])


@njit(cache=True)
def _leaves(roots: Array, feature: Array, threshold: Array, child: Array, features: Array) -> Array:
    """All images take each step together, so that no read from memory waits for the last."""
    leaves = np.empty((len(roots), len(features)), dtype=np.int64)
    for tree, root in enumerate(roots):
        nodes, moving = leaves[tree], np.arange(len(features))
        nodes[:] = root
        count = len(moving) if child[root] else 0
        while count:
            stepping, count = moving[:count], 0
            for image in stepping:
                node = nodes[image]
                goes_right = features[image, feature[node]] > threshold[node]
                nodes[image] = root + child[node] + goes_right
            for image in stepping:
                moving[count] = image
                count += child[nodes[image]] != 0
    return leaves
