"""What every method writes for one repeat. Metrics, statistics and the report read nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from pydantic import TypeAdapter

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
class Epoch:
    loss: float
    error: float
    validation_loss: float | None = None
    validation_error: float | None = None


Ending: TypeAlias = Literal["finished", "stopped early", "hopeless", "diverged"]


@dataclass(frozen=True)
class History:
    curve: list[Epoch]
    kept: int
    """The number, from 1, of the epoch whose weights the network has."""
    ending: Ending

    @classmethod
    def from_json(cls, record: object) -> "History":
        return _HISTORY.validate_python(record)


_HISTORY = TypeAdapter(History)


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
    details: Mapping[str, object] = field(default_factory=dict)
    """Plain JSON for the method's own part of the report, typed in its `records` module. It holds
    no timings, since results are compared."""
    arrays: Arrays = field(default_factory=dict)
    """Small arrays for the same purpose."""
    curves: list[History] = field(default_factory=list)
    """A network's learning curve in each fold that validated it."""
