"""Learn the terms' weights from the training patients' out-of-fold scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from midslice.arrays import Array, Arrays
from midslice.selection.chain import marginals, potentials
from midslice.selection.choice import options
from midslice.selection.evidence import Anatomy, Chooser, Evidence
from midslice.selection.terms import PAIR_PRIORS, SOURCES, choice_terms, not_scanned, pair_terms
from midslice.selection.trained import TrainedChoosers

# About twenty weights need no more, and a longer study only adds far-off slices.
MOST_STUDIES = 200
MOST_SLICES = 60
PRIOR_STRENGTH = 1.0
LARGEST_WEIGHT = 15.0
HALF_A_DISC_TO_DISC_MM = 16.0
# Typical value and least spread, for what too few labels show.
TILT_DEGREES = (0.0, 4.0)
GAP_MM = (35.0, 2.5)
MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Example:
    evidence: Evidence
    truth: Mapping[int, int | None]
    """Each labelled level's slice, or None where its disc was not scanned."""


def learn_choosers(
    examples: Sequence[Example], levels: Sequence[str], calibration: Array, seed: int
) -> TrainedChoosers:
    rng = np.random.default_rng(seed)
    drawn = [examples[n] for n in rng.permutation(len(examples))[:MOST_STUDIES]]
    of_discs = SOURCES["sagittal discs"].priors
    priors = {
        name: w for s in SOURCES.values() for name, w in s.priors.items() if name not in of_discs
    }
    priors |= PAIR_PRIORS | {not_scanned(level): -1.0 for level in levels}
    axial = Chooser("model", levels, priors, calibration, _anatomy(examples, len(levels)))
    shortened = [_shortened(example) for example in drawn]
    axial = _fitted(axial, [*shortened, *_with_a_disc_cut(shortened, rng)])

    # Two independent judges' log weights add up, which serves if no training study has a sagittal.
    both = replace(axial, method="model+sagittal", weights={**axial.weights, **of_discs})
    found = [one for one in drawn if one.evidence.sagittal and one.evidence.sagittal.agrees]
    return TrainedChoosers(axial, _fitted(both, found) if found else both)


def _fitted(chooser: Chooser, examples: Sequence[Example]) -> Chooser:
    """With the weights that make the labels likeliest, held near those that it came with."""
    of_choices, of_pairs, start, labelled = _padded(chooser, examples)
    names = [*of_choices, *of_pairs]
    single, paired = (np.stack(list(terms.values()), axis=-1) for terms in (of_choices, of_pairs))
    prior = np.array([chooser.weights[name] for name in names])

    def expected_terms(choices: Array, pairs: Array) -> Array:
        found = marginals(choices, pairs)
        of_slices = np.tensordot(found.choices, single, 3)
        return np.r_[found.log_total.sum(), of_slices, np.tensordot(found.pairs, paired, 4)]

    def loss(weights: Array) -> tuple[float, Array]:
        """The negative log-likelihood of the labels. An unlabelled level may be anywhere."""
        first, second = np.split(weights, [len(of_choices)])
        choices, pairs = potentials(start + single @ first, paired @ second)
        gap = expected_terms(choices, pairs) - expected_terms(choices * labelled, pairs)
        drift = weights - prior
        return gap[0] + PRIOR_STRENGTH * drift @ drift / 2, gap[1:] + PRIOR_STRENGTH * drift

    bounds = [(-LARGEST_WEIGHT, 0.0 if name in of_pairs else LARGEST_WEIGHT) for name in names]
    limits = {"maxiter": 100, "ftol": 1e-5, "maxcor": 30}
    fit = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options=limits)
    return replace(chooser, weights=dict(zip(names, fit.x.tolist(), strict=True)))


def _anatomy(examples: Sequence[Example], levels: int) -> Anatomy:
    tilts: list[list[float]] = [[] for _ in range(levels)]
    gaps: list[list[float]] = [[] for _ in range(levels - 1)]
    for example in examples:
        for level, row in example.truth.items():
            if row is not None:
                tilts[level].append(example.evidence.stack.tilts[row])
                if (below := example.truth.get(level + 1)) is not None:
                    gaps[level].append(example.evidence.stack.distances[row, below])
    return Anatomy(
        np.array([_typical(values, *TILT_DEGREES) for values in tilts]),
        np.array([_typical(values, *GAP_MM) for values in gaps]).reshape(-1, 2),
    )


def _typical(values: list[float], unseen: float, least_spread: float) -> tuple[float, float]:
    if not values:
        return unseen, 4 * least_spread
    median = float(np.median(values))
    spread = MAD_TO_DEVIATION * float(np.median(np.abs(np.subtract(values, median))))
    return median, max(spread, least_spread)


def _axial_part(example: Example, rows: Array) -> Example:
    evidence, place = example.evidence, {int(row): number for number, row in enumerate(rows)}
    assert evidence.scores is not None and evidence.offsets is not None
    truth = {level: None if row is None else place.get(row) for level, row in example.truth.items()}
    kept = Evidence(evidence.stack.take(rows), evidence.scores[rows], evidence.offsets[rows])
    return Example(kept, truth)


def _shortened(example: Example) -> Example:
    rows = [row for row in example.truth.values() if row is not None] or [0]
    away = np.abs(np.arange(len(example.evidence.stack))[:, None] - rows).min(axis=1)
    return _axial_part(example, np.sort(np.argsort(away, kind="stable")[:MOST_SLICES]))


def _with_a_disc_cut(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[Example]:
    """Labelled sets seldom lack a disc, so studies that do are made by taking one out."""
    for example in examples:
        rows = [row for row in example.truth.values() if row is not None]
        if len(rows) < 2:
            continue
        stack, cut = example.evidence.stack, rng.choice(rows)
        gone = stack.slabs == stack.slabs[cut]
        if not stack.is_disc_slab(np.flatnonzero(gone)):
            gone = np.abs(stack.distances[cut]) < HALF_A_DISC_TO_DISC_MM
        if gone[rows].sum() == 1:
            yield _axial_part(example, np.flatnonzero(~gone))


def _padded(chooser: Chooser, examples: Sequence[Example]) -> tuple[Arrays, Arrays, Array, Array]:
    """All studies at one length: their two kinds of terms, the log weights that their choices
    start with, and a mask of the choices that agree with the labels."""
    offered = [options(example.evidence, chooser) for example in examples]
    longest = max(len(rows) for rows, _ in offered)
    singles, pairs, starts, labelled = [], [], [], []
    for example, (rows, start) in zip(examples, offered, strict=True):
        # The column for no slice stays last, so the padding goes first.
        extra = longest - len(rows)
        of_choices, of_pairs = [(0, 0), (extra, 0)], [(0, 0), (extra, 0), (extra, 0)]
        terms = choice_terms(example.evidence, chooser, rows)
        singles.append({name: np.pad(term, of_choices) for name, term in terms.items()})
        terms = pair_terms(example.evidence, chooser, rows)
        pairs.append({name: np.pad(term, of_pairs) for name, term in terms.items()})
        starts.append(np.pad(start, of_choices, constant_values=-np.inf))
        right = np.ones_like(start, bool)
        for level, row in example.truth.items():
            label = np.r_[rows == row, row is None]
            # Where the finder was wrong about a disc, no weights could mend that.
            right[level] = label if (start[level, label] == 0).any() else True
        labelled.append(np.pad(right, of_choices))
    single, paired = (
        {n: np.array([one[n] for one in kind]) for n in kind[0]} for kind in (singles, pairs)
    )
    return single, paired, np.array(starts), np.array(labelled)
