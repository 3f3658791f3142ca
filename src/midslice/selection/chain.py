"""Exact probabilities over all ways of giving each level one slice or none, in anatomical order.

This is the forward-backward algorithm on a chain whose links may be skipped.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from midslice.arrays import Array

# Keeps the product of five levels' weights above the smallest float.
LOWEST_LOG_WEIGHT = -100.0


@dataclass(frozen=True)
class Marginals:
    log_total: Array
    """For each study, the log of the summed weight of all its assignments."""
    choices: Array
    """Studies by levels by slices, and a last column for no slice."""
    pairs: Array
    """Studies by level pairs by upper slices by lower slices."""


def level_pairs(levels: int) -> list[tuple[int, int]]:
    return list(combinations(range(levels), 2))


def marginals(choices: Array, pairs: Array) -> Marginals:
    """The arguments are weights, shaped like the results. An assignment's weight is the product
    of its choices' and of those of the pairs that it makes neighbours."""
    chosen, absent = choices[..., :-1], choices[..., -1]
    count = chosen.shape[1]
    links = {pair: pairs[:, number] for number, pair in enumerate(level_pairs(count))}

    def skipping(upper: int, lower: int) -> Array:
        return np.asarray(absent[:, upper + 1 : lower].prod(axis=1, keepdims=True))

    forward, backward = np.empty_like(chosen), np.empty_like(chosen)
    for lower in range(count):
        reached = skipping(-1, lower)
        for upper in range(lower):
            step = np.einsum("si,sij->sj", forward[:, upper], links[upper, lower])
            reached = reached + skipping(upper, lower) * step
        forward[:, lower] = chosen[:, lower] * reached
    for upper in reversed(range(count)):
        onward = skipping(upper, count)
        for lower in range(upper + 1, count):
            rest = chosen[:, lower] * backward[:, lower]
            step = np.einsum("sij,sj->si", links[upper, lower], rest)
            onward = onward + skipping(upper, lower) * step
        backward[:, upper] = onward

    total = skipping(-1, count)
    for last in range(count):
        total = total + forward[:, last].sum(axis=1, keepdims=True) * skipping(last, count)
    single = forward * backward / total[..., None]
    none = np.maximum(1 - single.sum(axis=2, keepdims=True), 0)
    joint = np.empty_like(pairs)
    for number, (upper, lower) in enumerate(links):
        before = forward[:, upper] * skipping(upper, lower) / total
        after = chosen[:, lower] * backward[:, lower]
        joint[:, number] = before[:, :, None] * links[upper, lower] * after[:, None, :]
    return Marginals(np.log(total[:, 0]), np.concatenate([single, none], axis=2), joint)


def potentials(choices: Array, pairs: Array) -> tuple[Array, Array]:
    """The arguments of `marginals`, from their logs. A choice at minus infinity is impossible."""
    logs = np.maximum(choices - choices.max(axis=2, keepdims=True), LOWEST_LOG_WEIGHT)
    return np.exp(logs) * np.isfinite(choices), np.triu(np.exp(pairs), 1)


def settle(choices: Array, pairs: Array) -> list[int]:
    """One study's choice for each level. Settling the surest level first, and the rest given it,
    keeps the choices in order."""
    choices, (_, levels, options) = choices.copy(), choices.shape
    settled: dict[int, int] = {}
    while len(settled) < levels:
        given = marginals(choices, pairs).choices[0]
        # Several slices may each be less likely than none, and yet more likely together.
        given[given[:, -1] < 0.5, -1] = 0
        given[list(settled)] = -1
        level, option = map(int, np.unravel_index(given.argmax(), given.shape))
        settled[level] = option
        choices[0, level] = np.arange(options) == option
    return [settled[level] for level in range(levels)]
