"""From evidence to picks, for prediction and evaluation alike.

A conditional random field weighs every way of giving each level one slice, or none.
"""

from dataclasses import replace

import numpy as np

from midslice.arrays import Array
from midslice.selection import doubts
from midslice.selection.chain import level_pairs, marginals, potentials, settle
from midslice.selection.evidence import Chooser, Evidence, Sagittal
from midslice.selection.picks import Pick
from midslice.selection.terms import choice_terms, level_log_odds, pair_terms

# A disc that a slice crosses gets no pick only if the levels could not otherwise be in order.
LOG_WEIGHT_OF_SKIPPING_A_DISC = -80.0


def choose(evidence: Evidence, chooser: Chooser) -> list[Pick]:
    """At most one slice for each level, in anatomical order, each with its doubts."""
    if chooser.method == "geometry" and (reason := doubts.against_geometry(evidence.stack)):
        return [Pick(level, "failed", reason=reason, method="geometry") for level in chooser.levels]
    picks, sagittal = _weighed(evidence, chooser), evidence.sagittal
    if sagittal is None:
        counted = chooser.method == "geometry"
        return doubts.of_counting(picks, evidence.stack) if counted else picks
    other = sagittal.renumbered
    others = _weighed(replace(evidence, sagittal=other), chooser) if other else None
    support = None
    if evidence.scores is not None:
        support = _level_support(picks, evidence, chooser)
        if other and others:
            rival = _level_support(others, evidence, chooser)
            if rival + _finder_support(other) > support + _finder_support(sagittal):
                picks, others, support = others, picks, rival
    return doubts.of_sagittal(picks, others, sagittal, support)


def options(evidence: Evidence, chooser: Chooser) -> tuple[Array, Array]:
    """The slices worth weighing, and the log weight that each choice among them starts with.

    Where the discs were found, a level can have only a slice that passes through its disc.
    """
    stack, levels = evidence.stack, chooser.levels
    if evidence.sagittal is None:
        return np.arange(len(stack)), np.zeros((len(levels), len(stack) + 1))
    crossed = evidence.sagittal.crossings(stack, levels, chooser.at).crossed
    rows = np.flatnonzero(crossed.any(axis=0))
    skipping = crossed.any(axis=1) * LOG_WEIGHT_OF_SKIPPING_A_DISC
    return rows, np.c_[np.where(crossed[:, rows], 0, -np.inf), skipping]


def _weighed(evidence: Evidence, chooser: Chooser) -> list[Pick]:
    rows, of_choices = options(evidence, chooser)
    of_pairs = np.zeros((len(level_pairs(len(chooser.levels))), len(rows), len(rows)))
    for name, term in choice_terms(evidence, chooser, rows).items():
        of_choices += chooser.weights[name] * term
    for name, term in pair_terms(evidence, chooser, rows).items():
        of_pairs += chooser.weights[name] * term
    choices, pairs = potentials(of_choices[None], of_pairs[None])
    slices: list[int | None] = [*rows.tolist(), None]
    picks = []
    for level, option, probabilities, possible in zip(
        chooser.levels,
        settle(choices, pairs),
        marginals(choices, pairs).choices[0],
        choices[0] > 0,
        strict=True,
    ):
        order = np.argsort(-probabilities, kind="stable")
        rivals = {slices[n]: float(probabilities[n]) for n in order if possible[n] and n != option}
        pick = Pick(
            level,
            "not_covered" if slices[option] is None else "selected",
            slices[option],
            confidence=float(probabilities[option]),
            method=chooser.method,
        )
        picks.append(doubts.of_choice(pick, rivals, evidence, chooser))
    return picks


def _level_support(picks: list[Pick], evidence: Evidence, chooser: Chooser) -> float:
    """The classifier's mean log probability that the picked slices are of their levels."""
    level, _ = level_log_odds(evidence, chooser)
    logs = [level[n, pick.slice] for n, pick in enumerate(picks) if pick.slice is not None]
    return float(np.mean(logs)) if logs else -np.inf


def _finder_support(sagittal: Sagittal) -> float:
    """The finder's log probability for this numbering."""
    return float(np.log(max(disc.confidence for disc in sagittal.spine.discs.values()) + 1e-9))
