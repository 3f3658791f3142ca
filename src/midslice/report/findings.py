"""All that the report's sections may read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from midslice.arrays import Arrays
from midslice.datasets.image_set import ImageSet
from midslice.evaluation.leaderboard import Leaderboard
from midslice.evaluation.predictions import Predictions, Row


@dataclass(frozen=True)
class Findings:
    images: ImageSet
    boards: dict[str, Leaderboard]
    metrics: dict[str, Any]
    """As in metrics.json."""
    settings: dict[str, Any]
    predictions: Callable[[Row, int], Predictions]
    outcomes: Callable[[Row, int], Arrays]
    """Whether each test disc's pick was `exact`, and its `confidence`."""
    seconds: Callable[[Row, int], float | None]
    """None for what another machine computed."""
    retinas: Arrays
    """A few photographs before and after the retina crop, where there is one."""

    @property
    def board(self) -> Leaderboard:
        """That of the honest protocol, if it was run."""
        return next(iter(self.boards.values()))

    @property
    def leaky(self) -> bool:
        return "patient" not in self.boards

    @property
    def unit(self) -> str:
        return "patient" if self.images.metadata.by_patient else "image"
