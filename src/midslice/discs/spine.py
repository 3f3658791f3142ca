"""What the finder gives: the lumbar discs of one study, in the patient."""

from collections.abc import Mapping
from dataclasses import dataclass

from midslice.imaging.plane import Vector


@dataclass(frozen=True)
class Disc:
    """A disc's mid-height plane, in DICOM patient coordinates (mm)."""

    centre: Vector
    back: Vector
    """The middle of its back edge, where the canal is measured."""
    normal: Vector
    """Of unit length, towards the head."""
    confidence: float
    """From 0 to 1: that a disc lies here, and that this is its level."""


@dataclass(frozen=True)
class Spine:
    """The discs in view, by level name from L1/L2 down to L5/S1."""

    discs: Mapping[str, Disc]
    other: Mapping[str, Disc] | None = None
    """The next likeliest numbering, where the level is in doubt."""
    doubt: str = ""
    """Why the level is in doubt, as a sentence; empty when it is not."""
    series: int = 0
    """The index of the series that gave the positions. The patient may lie otherwise in another."""
