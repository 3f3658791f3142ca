"""All that the sections of an experiment's report may read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import JsonValue

from midslice.arrays import Array, Arrays
from midslice.datasets.image_set import ImageSet
from midslice.evaluation.comparison import Comparison
from midslice.evaluation.leaderboard import Leaderboard, Repeats
from midslice.evaluation.predictions import Combination, Predictions
from midslice.imaging.plane import Plane
from midslice.report.parts import Marks
from midslice.settings.project import Settings


@dataclass(frozen=True)
class Contents:
    images: ImageSet
    boards: dict[str, Leaderboard]
    noise: Mapping[str, Mapping[str, float]]
    """By protocol, the metrics of a classifier of pure noise."""
    listed_settings: Mapping[str, Mapping[str, JsonValue]]
    """The sections in use, without paths."""
    predictions: Callable[[Combination, int], Predictions]
    seconds: Callable[[Combination, int], float | None]
    """None for what another machine computed."""
    sagittal: Callable[[str], Plane | None]
    """A study's mid-sagittal image, by its pseudonym."""
    retinas: Arrays
    """A few photographs before and after the retina crop, where there is one."""

    @cached_property
    def settings(self) -> Settings:
        return Settings.model_validate(self.listed_settings)

    @property
    def board(self) -> Leaderboard:
        """That of the honest protocol, if it was run."""
        return next(iter(self.boards.values()))

    @cached_property
    def comparison(self) -> Comparison | None:
        """Of the strategies, with each repeat's choice of method. None for pictures."""
        return self.board.choices.comparison()

    @property
    def leaky(self) -> bool:
        return "patient" not in self.boards

    @property
    def unit(self) -> str:
        return "patient" if self.images.metadata.by_patient else "image"

    @property
    def marks(self) -> Marks:
        return Marks(self.images.metadata.synthetic, self.images.metadata.model_labelled)


@dataclass(frozen=True)
class NetworkRow:
    """One combination of a method that trains networks, with all its repeats."""

    backbone: str
    learner: str
    repeats: Repeats
    predictions: list[Predictions]
    """One per repeat."""
    image: Callable[[int], Array]
    """The image set's picture in a row."""

    @property
    def first(self) -> Predictions:
        return self.predictions[0]
