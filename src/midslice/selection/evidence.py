"""What is known of a study's slices, and the weights that turn it into picks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from midslice.arrays import Array
from midslice.discs.movement import Movement
from midslice.discs.spine import Spine
from midslice.selection.crossings import Crossings, Target
from midslice.selection.picks import Method
from midslice.selection.stack import Stack


@dataclass(frozen=True)
class Sagittal:
    """What the sagittal series showed."""

    spine: Spine
    movement: Movement

    @property
    def agrees(self) -> bool:
        """Whether the axial images were seen to show the same anatomy."""
        return self.movement.measured and self.movement.agrees

    @property
    def renumbered(self) -> "Sagittal | None":
        """By the other numbering, where the level is in doubt."""
        if not self.spine.other:
            return None
        return Sagittal(replace(self.spine, discs=self.spine.other, other=None), self.movement)

    def crossings(self, stack: Stack, levels: Sequence[str], at: Target = "centre") -> Crossings:
        return Crossings.of(self._moved.discs, stack, levels, at)

    @cached_property
    def _moved(self) -> Spine:
        return self.movement.move_spine(self.spine)


@dataclass(frozen=True)
class Evidence:
    """Arrays have a row for each slice. Rows that no term needs may be NaN."""

    stack: Stack
    scores: Array | None = None
    """The classifier's: a column for each level, then one for `other`."""
    offsets: Array | None = None
    """The offset regressor's: slices below a mid-height, and likeness to one."""
    sagittal: Sagittal | None = None


@dataclass(frozen=True)
class Anatomy:
    """Rows of typical value and spread, from the training patients."""

    tilts: Array
    """Of each level, in degrees."""
    gaps: Array
    """From each level to the next, in mm."""


@dataclass(frozen=True)
class Chooser:
    """One method of choosing: which terms count, and by how much."""

    method: Method
    levels: Sequence[str]
    weights: Mapping[str, float]
    """By the name of the term. A term that is not named does not count."""
    calibration: Array | None = None
    """Takes class scores, followed by a 1, to logits."""
    anatomy: Anatomy | None = None
    at: Target = "centre"
    confidence: float = 0.8
    """A pick with less is in doubt."""
    selects_near_ties: bool = True
    """Whether a pick stays `selected` if only its neighbour rivals it."""
