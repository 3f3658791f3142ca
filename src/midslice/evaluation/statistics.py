"""Intervals and tests for metrics that were measured on patients, over one or more repeats.

A metric is a formula of counts, and the counts are kept by patient. Its variance comes from
resampling the test patients by the jackknife, which leaves out each in turn.

- Where every repeat has the same test set, the variance between repeats is added to that.
- Where each repeat draws its own, Nadeau and Bengio's corrected resampled t allows for the repeats
  sharing patients, and is used where it reaches further than the jackknife.

A few patients may all be right by luck. So every interval also allows for one more patient, who is
wrong: without that, a share of 100% would have an interval of no width.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import floor, inf, sqrt
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from midslice.arrays import Array

SIGNIFICANCE = 0.05
UPPER = 1 - SIGNIFICANCE / 2
FEW_EVENTS = 3

Verdict = Literal["better", "worse", "no clear difference"]


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


class Difference(NamedTuple):
    estimate: Estimate
    p_value: float
    """Two-sided, against no difference."""

    @property
    def verdict(self) -> Verdict:
        """For a metric of which more is better."""
        if self.p_value >= SIGNIFICANCE:
            return "no clear difference"
        return "better" if self.estimate.value > 0 else "worse"


@dataclass(frozen=True)
class Metric:
    formula: Callable[[Array], Array]
    """From counts, in the last axis, to the value. NaN where there is nothing to count."""
    step: Callable[[Array], float]
    """From each patient's counts to how far one wrong patient can move the value."""
    least: float = 0.0
    most: float = 1.0


class Tally(NamedTuple):
    """One repeat's counts: a row for each disc, image or patient."""

    patients: Array
    counts: Array


class _Spread(NamedTuple):
    variance: float
    freedom: float

    @property
    def reach(self) -> float:
        return sqrt(self.variance) * float(special.stdtrit(self.freedom, UPPER))


class Sample:
    """What one method scored, from one tally per repeat.

    `test_ratio` is the number of test patients per training patient, or None where all repeats
    have the same test set.
    """

    def __init__(self, tallies: Sequence[Tally], test_ratio: float | None = None) -> None:
        self.test_ratio = test_ratio
        patients = np.unique(np.concatenate([tally.patients for tally in tallies]))
        self._by_repeat = np.array([tally.counts.sum(axis=0, dtype=float) for tally in tallies])
        self._by_patient = np.zeros((len(patients), self._by_repeat.shape[1]))
        for tally in tallies:
            np.add.at(self._by_patient, np.searchsorted(patients, tally.patients), tally.counts)

    def values(self, metric: Metric) -> list[float]:
        """Of the repeats in which the metric is defined."""
        values = metric.formula(self._by_repeat)
        return list(map(float, values[~np.isnan(values)]))

    def mean(self, metric: Metric) -> float | None:
        return float(np.mean(values)) if (values := self.values(metric)) else None

    def estimate(self, metric: Metric) -> Estimate | None:
        if not (values := self.values(metric)):
            return None
        spread = self._spread(np.array(values), self._without_each(metric), 0)
        # The variance at which a normal interval would reach as far as the t interval.
        variance = (spread.reach / special.ndtri(UPPER)) ** 2
        mean, step = float(np.mean(values)), metric.step(self._by_patient)
        if metric.most == inf:
            return _gamma_interval(mean, variance, step)
        span = metric.most - metric.least
        ends = _wilson_interval((mean - metric.least) / span, variance / span**2, step / span)
        return Estimate(mean, *(metric.least + span * end for end in ends))

    def minus(self, other: "Sample", metric: Metric) -> Difference | None:
        """The paired difference. Both samples must hold the same repeats and patients."""
        gaps = metric.formula(self._by_repeat) - metric.formula(other._by_repeat)
        if not (gaps := gaps[~np.isnan(gaps)]).size:
            return None
        resampled = self._without_each(metric) - other._without_each(metric)
        spread = self._spread(gaps, resampled, metric.step(self._by_patient))
        mean, span = float(gaps.mean()), metric.most - metric.least
        p_value = 2 * special.stdtr(spread.freedom, -abs(mean) / sqrt(spread.variance))
        low, high = max(mean - spread.reach, -span), min(mean + spread.reach, span)
        return Difference(Estimate(mean, low, high), float(p_value))

    def _without_each(self, metric: Metric) -> Array:
        return metric.formula(self._by_patient.sum(axis=0) - self._by_patient)

    def _spread(self, by_repeat: Array, without_each: Array, step: float) -> _Spread:
        known = without_each[~np.isnan(without_each)]
        jackknife = (len(known) - 1) * float(known.var()) if known.size else 0.0
        patients = _Spread(jackknife + step**2, max(len(known) - 1, 1))
        repeats = len(by_repeat)
        if repeats == 1 or not (between := float(by_repeat.var(ddof=1))):
            return patients
        if self.test_ratio is not None:
            corrected = _Spread(between * (1 / repeats + self.test_ratio), repeats - 1)
            return max(patients, corrected, key=lambda spread: spread.reach)
        parts = (patients, _Spread(between / repeats, repeats - 1))
        total = sum(part.variance for part in parts)
        # Welch and Satterthwaite's degrees of freedom.
        return _Spread(total, total**2 / sum(part.variance**2 / part.freedom for part in parts))


def allowing_for_their_number(differences: Sequence[Difference | None]) -> list[Difference | None]:
    """With Holm's p-values, which hold the risk of any false verdict among them to 5%."""
    p_values = np.array([difference.p_value if difference else 1.0 for difference in differences])
    order = np.argsort(p_values, kind="stable")
    p_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return [
        difference and Difference(difference.estimate, min(float(p_value), 1.0))
        for difference, p_value in zip(differences, p_values, strict=True)
    ]


def bounded(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    """A value and its bounds as three columns."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate or [None] * 3, strict=True))


def z_test(first: ArrayLike, second: ArrayLike) -> float:
    """The two-sample z of first over second, which takes the runs for independent."""
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    return float((a.mean() - b.mean()) / np.sqrt(a.var(ddof=1) / len(a) + b.var(ddof=1) / len(b)))


def _wilson_interval(share: float, variance: float, step: float) -> tuple[float, float]:
    """Wilson's interval for as many independent trials as would give this variance."""
    rarer = min(share, 1 - share)
    effective = (rarer + step) * (1 - rarer) / (variance + (step * (1 - rarer)) ** 2)
    trials = max(round(effective), 1)
    # The correction is for whole counts, so interpolate between the two nearest.
    below = min(max(floor(share * trials), 0), trials - 1)
    ends = [_wilson_ends(count, trials) for count in (below, below + 1)]
    low, high = (np.interp(share * trials - below, [0, 1], end) for end in zip(*ends, strict=True))
    return float(low), float(high)


def _wilson_ends(count: int, trials: int) -> tuple[float, float]:
    """Written out, because scipy.stats takes longer to import than an audit does to run."""
    # With so few events the plain interval covers too seldom, and needs its continuity correction.
    correction = 0.5 if 0 < min(count, trials - count) <= FEW_EVENTS else 0
    z = float(special.ndtri(UPPER))

    def lower_end(events: float) -> float:
        reach = z * sqrt(z**2 + 4 * events * (1 - events / trials))
        return (2 * events + z**2 - reach) / (2 * (trials + z**2)) if events else 0.0

    return lower_end(count - correction), 1 - lower_end(trials - count - correction)


def _gamma_interval(mean: float, variance: float, step: float) -> Estimate:
    """Fay and Feuer's interval, for a mean that rests on a few large values among many zeros."""

    def quantile(mean: float, variance: float, share: float) -> float:
        # With no variance, as from a single patient, nothing bounds the mean from below.
        if not (mean and variance):
            return 0.0
        return float(special.gammaincinv(mean**2 / variance, share)) * variance / mean

    low = quantile(mean, variance, 1 - UPPER)
    return Estimate(mean, min(low, mean), quantile(mean + step, variance + step**2, UPPER))
