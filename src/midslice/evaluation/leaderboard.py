"""All repeats' results, gathered by combination. Winners go by validation score alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from midslice.errors import InputError
from midslice.evaluation.comparison import Comparison
from midslice.evaluation.metrics import IMAGE_METRICS
from midslice.evaluation.outcomes import DISC_METRICS, Outcome, Strategy, disc_sample
from midslice.evaluation.predictions import Combination
from midslice.evaluation.results import Result
from midslice.evaluation.statistics import Difference, Estimate, Sample, allowing_for_their_number

METRICS = IMAGE_METRICS | DISC_METRICS


@dataclass(frozen=True)
class Repeats:
    """Results in the order of the repeats: one combination's, or those of each repeat's choice."""

    results: list[Result]
    _samples: dict[str, Sample] = field(default_factory=dict, init=False, compare=False)

    @property
    def failure(self) -> str:
        return next((result.failure for result in self.results if result.failure), "")

    @cached_property
    def validation(self) -> float:
        return float(np.mean([result.validation for result in self.results]))

    @property
    def test_ratio(self) -> float | None:
        """None where the labels fix the test set."""
        ratios = [result.test_ratio for result in self.results if result.test_ratio is not None]
        return float(np.mean(ratios)) if ratios else None

    @property
    def strategies(self) -> list[Strategy]:
        """Those that every repeat measured. There are none for pictures."""
        first, *others = (result.strategies for result in self.results)
        return [strategy for strategy in first if all(strategy in own for own in others)]

    @property
    def strategy(self) -> Strategy:
        """The one by which the saved model picks."""
        return "both" if "both" in self.strategies else "model"

    @property
    def metrics(self) -> list[str]:
        return list(METRICS if self.strategies else IMAGE_METRICS)

    def images(self, guessing: bool = False) -> Sample:
        return Sample([result.tally(guessing) for result in self.results], self.test_ratio)

    def _discs(self) -> Sample:
        outcomes = (result.outcomes(self.strategy) for result in self.results)
        return disc_sample(outcomes, self.test_ratio)

    def exact_by(self, strategy: Strategy) -> float | None:
        """The mean share of exact slices by another strategy than the saved model's."""
        sample = disc_sample(result.outcomes(strategy) for result in self.results)
        return sample.mean(DISC_METRICS["exact"])

    def comparison(self) -> Comparison | None:
        """Of the strategies. None for pictures."""
        outcomes: dict[str, list[list[Outcome]]] = {
            name: [result.outcomes(name) for result in self.results] for name in self.strategies
        }
        return Comparison(outcomes, self.strategy, self.test_ratio) if outcomes else None

    def values(self, metric: str) -> list[float]:
        """One per repeat."""
        if metric in IMAGE_METRICS:
            return [result.metrics[metric] for result in self.results]
        return self._sample(metric).values(METRICS[metric])

    def mean(self, metric: str) -> float | None:
        return float(np.mean(values)) if (values := self.values(metric)) else None

    def estimate(self, metric: str) -> Estimate | None:
        return self._sample(metric).estimate(METRICS[metric])

    def minus(self, other: "Repeats", metric: str) -> Difference | None:
        return self._sample(metric).minus(other._sample(metric), METRICS[metric])

    def _sample(self, metric: str) -> Sample:
        kind = "images" if metric in IMAGE_METRICS else "discs"
        if kind not in self._samples:
            self._samples[kind] = self.images() if kind == "images" else self._discs()
        return self._samples[kind]


@dataclass(frozen=True)
class Leaderboard:
    """The combinations of one protocol."""

    rows: dict[Combination, Repeats]

    @cached_property
    def ranked(self) -> dict[Combination, Repeats]:
        """The combinations that never failed, best validation score first."""
        whole = [(row, repeats) for row, repeats in self.rows.items() if not repeats.failure]
        if not whole:
            row, repeats = next(iter(self.rows.items()))
            raise InputError(f"Every method failed. For example, {row.title}: {repeats.failure}")
        return dict(sorted(whole, key=lambda item: (-item[1].validation, item[0])))

    @property
    def failed(self) -> dict[Combination, str]:
        return {row: repeats.failure for row, repeats in self.rows.items() if repeats.failure}

    @property
    def winner(self) -> Combination:
        return next(iter(self.ranked))

    @cached_property
    def choices(self) -> Repeats:
        """Each repeat's best combination by that repeat's validation score: the headline.

        The winner's own test scores are not quite fair, since other repeats' validation
        patients, who helped to choose it, include this repeat's test patients.
        """
        rivals = zip(*(self.rows[row].results for row in sorted(self.rows)), strict=True)
        return Repeats([max(each, key=lambda result: result.validation) for each in rivals])

    @property
    def compared_by(self) -> str:
        """The metric that users care about."""
        return "exact" if self.rows[self.winner].strategies else "balanced_accuracy"

    @cached_property
    def against_winner(self) -> dict[Combination, Difference]:
        """Each other combination minus the winner, with p-values that allow for their number."""
        (_, best), *others = self.ranked.items()
        found = allowing_for_their_number([own.minus(best, self.compared_by) for _, own in others])
        return {row: gap for (row, _), gap in zip(others, found, strict=True) if gap}


def leaderboards(results: Iterable[Result]) -> dict[str, Leaderboard]:
    """By protocol, `patient` first."""
    rows: dict[str, dict[Combination, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in sorted(results, key=lambda result: (result.combination, result.repeat)):
        rows[result.combination.protocol][result.combination].append(result)
    return {
        protocol: Leaderboard({row: Repeats(found) for row, found in rows[protocol].items()})
        for protocol in sorted(rows, key=lambda protocol: protocol != "patient")
    }
