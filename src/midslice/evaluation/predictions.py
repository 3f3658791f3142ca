"""What every method writes for one repeat. Metrics, statistics and the report read nothing else."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from midslice.arrays import Array, Arrays
from midslice.entries import Hyperparameters
from midslice.evaluation.splits import Protocol


class Combination(NamedTuple):
    """What names a row of the leaderboard."""

    protocol: Protocol
    method: str
    backbone: str
    reducer: str
    learner: str

    @property
    def title(self) -> str:
        implied = self.method == "features" or self.backbone.startswith(self.method)
        return " ".join(filter(None, self[2:] if implied else self[1:]))

    def unit_name(self, repeat: int) -> str:
        return f"{' '.join(filter(None, self))} {repeat + 1}"


@dataclass(frozen=True)
class Trial:
    hyperparameters: Hyperparameters
    error: float
    """Validation error, from 0 to 1. A failed trial has 1."""
    note: str = ""
    """Why the trial failed or was stopped early."""


@dataclass(frozen=True)
class Predictions:
    scores: Array
    """float32, one row per image of the image set and one column per class; higher is likelier.

    Test images are scored by the model fitted on `Split.train`, and a fold's `held_out` images
    by that fold's model. All other rows are NaN.
    """
    validation: float
    """One minus the chosen trial's validation error. Winners are chosen by this."""
    hyperparameters: Hyperparameters = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """Plain JSON for the method's own part of the report. No timings: results are compared."""
    arrays: Arrays = field(default_factory=dict)
    """Small arrays for the same purpose."""
