"""The axial slices that were chosen from a study."""

from dataclasses import dataclass, field
from typing import Literal

from midslice.imaging.plane import Vector
from midslice.scans.study import Damage, Image, Series, Skipped

Need = Literal["t1+t2", "t2", "any"]
"""What the slices are for: a model of T1 and T2, a model of T2, or no model."""


@dataclass(frozen=True, slots=True)
class SlicePair:
    """The axial images at one position. At least one is there."""

    t1: Image | None
    t2: Image | None
    position_mm: float
    """The centre's z."""
    centre: Vector
    """The middle of the shown image, in patient coordinates."""
    normal: Vector
    """Points to the head."""
    slab: int
    """Numbers the runs of parallel, evenly spaced slices, from 0 at the head."""
    other: Image | None = None
    """An image of another or an unknown weighting, in a study with neither T1 nor T2."""

    @property
    def shown(self) -> Image:
        """The image that stands for the slice: its T2, or else its T1, or else the other."""
        image = self.t2 or self.t1 or self.other
        assert image is not None
        return image

    @property
    def images(self) -> dict[str, Image]:
        """Those that are there, by "t1", "t2" or "other"."""
        every = {"t1": self.t1, "t2": self.t2, "other": self.other}
        return {name: image for name, image in every.items() if image}


@dataclass(frozen=True)
class Axial:
    slices: list[SlicePair]
    """Head to foot, slab by slab."""
    series: list[Series] = field(default_factory=list)
    """Those that the slices come from."""
    need: Need = "any"
    notes: list[str] = field(default_factory=list)
    """The choices made. They may be shared."""
    unused: list[Skipped] = field(default_factory=list)
    """The files of the study's axial series that are in no slice."""
    damage: list[Damage] = field(default_factory=list)

    def usable_slices(self) -> dict[int, tuple[Image | None, Image]]:
        """By slice, what a model reads: the T1 (None for a model of T2 alone) and the T2."""
        with_t1 = self.need == "t1+t2"
        return {
            row: (pair.t1 if with_t1 else None, pair.t2)
            for row, pair in enumerate(self.slices)
            if pair.t2 and (pair.t1 or not with_t1)
        }
