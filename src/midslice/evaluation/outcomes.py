"""How the picks of each strategy compare with the labels, disc by disc."""

from typing import Literal, NamedTuple

Strategy = Literal["paper", "geometry", "finder", "model", "both"]
"""How slices are picked: each classified alone, as by Natalia and colleagues (2022); by the slabs'
geometry; by the sagittal finder; by the axial model; or by the finder and the model together."""

# About half the way to the next disc.
WRONG_LEVEL_MM = 15.0


class Outcome(NamedTuple):
    """One labelled level of one study. Slices are numbered from 0 at the head."""

    study: str
    """Its pseudonym."""
    patient: int
    """Equal for the studies of one patient, which are resampled together."""
    level: str
    status: str
    confidence: float | None
    labelled: int | None
    """None where the label says that the disc was not scanned."""
    picked: int | None = None
    within_one: bool = False
    """Whether the pick is the labelled slice, or its neighbour in the same slab."""
    error_mm: float | None = None
    """None without both a pick and a labelled slice."""

    @property
    def scanned(self) -> bool:
        return self.labelled is not None

    @property
    def exact(self) -> bool:
        return self.scanned and self.picked == self.labelled

    @property
    def wrong_level(self) -> bool:
        return (self.error_mm or 0) > WRONG_LEVEL_MM
