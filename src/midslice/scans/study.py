"""What reading a folder of scans gives: studies, each a list of slice pairs from head to foot."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from midslice.imaging.plane import PICTURE_PIXEL_MM, Vector

Weighting = Literal["t1", "t2"]


@dataclass(frozen=True, slots=True)
class Image:
    """One frame of one file. Its geometry is that of the Plane that `load_plane` gives for it."""

    path: Path
    frame: int = 0
    instance_number: int | None = None
    series_number: int | None = None
    origin: Vector = (0.0, 0.0, 0.0)
    row_direction: Vector = (1.0, 0.0, 0.0)
    column_direction: Vector = (0.0, 1.0, 0.0)
    spacing: tuple[float, float] = (PICTURE_PIXEL_MM, PICTURE_PIXEL_MM)
    """Between rows, then between columns."""
    shape: tuple[int, int] = (0, 0)
    thickness_mm: float | None = None
    frames: int = 1
    """How many frames the file holds."""

    @property
    def frame_number(self) -> int | None:
        """From 1, as DICOM counts; None for a file of one frame."""
        return self.frame + 1 if self.frames > 1 else None


@dataclass(frozen=True, slots=True)
class SlicePair:
    """The axial images at one place. At least one of the two is there."""

    t1: Image | None
    t2: Image | None
    position_mm: float
    """The centre's z."""
    centre: Vector
    """The middle of the T2 image, or else of the T1, in patient coordinates."""
    normal: Vector
    """Points to the head."""
    slab: int
    """Numbers the runs of parallel, evenly spaced slices, from 0 at the head."""

    @property
    def shown(self) -> Image:
        """The image that stands for the slice: its T2, or else its T1."""
        image = self.t2 or self.t1
        assert image is not None
        return image


@dataclass(frozen=True, slots=True)
class Skipped:
    path: Path
    reason: str


@dataclass(frozen=True, eq=False)
class Series:
    """A usable axial series, whether or not it was chosen."""

    number: int | None
    weighting: Weighting
    slabs: list[list[Image]]
    """Head to foot, one image a place."""
    copies: list[tuple[Image, Image]] = field(default_factory=list)
    """Each further image at a place, with the one that was kept."""
    protocol: str = ""
    """The description without its mention of levels."""
    caveat: str = ""
    """Why a plain series is better, such as "post-contrast"."""
    preferred: bool = False
    """Whether the settings name it."""
    admitted: bool = False
    """Whether it would be skipped if they did not."""
    reference: str = ""
    """Its frame of reference, where that tells anything."""

    @property
    def images(self) -> list[Image]:
        return [image for slab in self.slabs for image in slab]

    def __str__(self) -> str:
        return "unnumbered" if self.number is None else str(self.number)


@dataclass(frozen=True)
class Study:
    """`pseudonym`, `reason`, `notes` and `scanner` may be shared. Names and paths may not."""

    name: str
    """Unique in a run: normally the study's folder, relative to the root."""
    patient: str
    """Equal for one patient's studies, and never for two patients."""
    pseudonym: str
    status: Literal["ok", "failed"] = "ok"
    reason: str = ""
    notes: list[str] = field(default_factory=list)
    slices: list[SlicePair] = field(default_factory=list)
    """Head to foot, slab by slab."""
    skipped: list[Skipped] = field(default_factory=list)
    sagittal: Image | None = None
    """The sagittal image nearest the middle, T2 if there is one."""
    scanner: str = ""
    synthetic: bool = False
    has_geometry: bool = True
    """False for slices that carry no position. Their positions and slabs only give the order."""
    patient_names: tuple[str, ...] = ()
    """What a label table may call the patient: the PatientID and the patient's folder."""
    elsewhere: bool = False
    """Whether the headers name another part of the body."""
    series: list[Series] = field(default_factory=list, repr=False, compare=False)
    """Every candidate, so that a label can choose another."""
