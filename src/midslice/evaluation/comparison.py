"""One strategy's picks beside the others', on the same labelled discs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from midslice.evaluation.outcomes import DISC_METRICS, Outcome, disc_sample
from midslice.evaluation.statistics import Difference, Estimate, Sample, allowing_for_their_number


@dataclass(frozen=True)
class Comparison:
    outcomes: Mapping[str, Sequence[Sequence[Outcome]]]
    """By strategy, the outcomes of each repeat. An audit has one repeat."""
    main: str
    """The strategy that is compared with each of the others."""
    test_ratio: float | None = None

    @cached_property
    def samples(self) -> dict[str, Sample]:
        return {name: disc_sample(own, self.test_ratio) for name, own in self.outcomes.items()}

    @cached_property
    def scanned(self) -> list[Outcome]:
        """The main strategy's scanned discs, once for each repeat that tested them."""
        return [disc for own in self.outcomes[self.main] for disc in own if disc.scanned]

    @property
    def discs(self) -> int:
        return len({(disc.study, disc.level) for disc in self.scanned})

    @property
    def patients(self) -> int:
        return len({disc.patient for disc in self.scanned})

    def estimate(self, metric: str, strategy: str | None = None) -> Estimate | None:
        return self.samples[strategy or self.main].estimate(DISC_METRICS[metric])

    def picks_nothing(self, strategy: str) -> bool:
        return self.samples[strategy].mean(DISC_METRICS["undecided"]) == 1

    @cached_property
    def gains(self) -> dict[str, Difference]:
        """The main strategy's share of exact slices, minus that of each other that picks any."""
        names = [n for n in self.samples if n != self.main and not self.picks_nothing(n)]
        main, exact = self.samples[self.main], DISC_METRICS["exact"]
        found = allowing_for_their_number([main.minus(self.samples[n], exact) for n in names])
        return {name: gain for name, gain in zip(names, found, strict=True) if gain}

    def by(self, group: Callable[[Outcome], str]) -> dict[str, "Comparison"]:
        """The same within each group that has a scanned disc, such as a level or a scanner."""

        def within(name: str) -> Comparison:
            outcomes = {
                strategy: [[disc for disc in own if group(disc) == name] for own in repeats]
                for strategy, repeats in self.outcomes.items()
            }
            return Comparison(outcomes, self.main, self.test_ratio)

        return {name: within(name) for name in sorted(set(map(group, self.scanned)))}
