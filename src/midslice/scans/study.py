"""A study as it was read, whatever its format: every series, with no choice made among them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from midslice.imaging.plane import Geometry, Vector

Weighting = Literal["t1", "t2", "other", "unknown"]
"""`other` is known to be neither, as STIR and proton density are."""
WEIGHTING_NAMES = {"t1": "T1", "t2": "T2", "other": "other", "unknown": "unknown"}
Orientation = Literal["axial", "sagittal"]


@dataclass(frozen=True, kw_only=True)
class Image(Geometry):
    """One frame of one file, with the geometry of the Plane that `load_image` gives for it."""

    path: Path
    """A member of an archive is named as if that were a folder, so open it by `open_file`."""
    frame: int = 0
    """Which frame of a multi-frame file, or which slice of a volume, from 0."""
    frames: int = 1
    """How many the file holds."""
    instance_number: int | None = None
    series_number: int | None = None
    thickness_mm: float | None = None
    uneven: bool = False
    """Whether its format could not hold the slices' uneven spacing, so its position is off."""

    @property
    def frame_number(self) -> int | None:
        """From 1, as DICOM counts; None for a file of one frame."""
        return self.frame + 1 if self.frames > 1 else None

    def __hash__(self) -> int:
        return hash((self.origin, self.frame))


@dataclass(frozen=True, slots=True)
class Skipped:
    path: Path
    reason: str
    unread: bool = False
    """Whether it looks like a scan, and could not be read."""
    transient: bool = False
    """Whether the disk or the network failed, so that it may be read another time."""


@dataclass(frozen=True, slots=True)
class Damage:
    """A slice of an axial series whose file is damaged, empty or missing."""

    reason: str
    """A phrase that may be shared, such as "the pixel data is missing or cut short"."""
    path: Path | None = None
    """None for a missing file."""
    centre: Vector | None = None
    """Where the slice lies, or would. None if that is unknown, so it may be near any disc."""
    normal: Vector | None = None


@dataclass(frozen=True, eq=False)
class Series:
    """Images of one acquisition and orientation. A file's series may hold several of these."""

    number: int | None
    orientation: Orientation
    weighting: Weighting
    slabs: list[list[Image]]
    """One image per position. Axial slabs run from head to foot, and so do their images. A
    sagittal series is one slab, from the patient's right to their left."""
    copies: list[tuple[Image, Image]] = field(default_factory=list)
    """Each further image at a position, with the one that was kept."""
    damage: list[Damage] = field(default_factory=list)
    description: str = ""
    """Free text from the header, so not for sharing."""
    uid: str = ""
    body_part: str = ""
    non_lumbar: bool = False
    """Whether the headers name another part of the body."""
    caveat: str = ""
    """Why a plain series is better, such as "post-contrast"."""
    skip: str = ""
    """Why it is of no use, such as "diffusion image"."""
    preferred: bool = False
    """Whether the settings' descriptions match it."""
    included: bool = False
    """Whether it would be neither T1 nor T2 if they did not."""
    named: bool = False
    """Whether a sample sheet names it, which overrides every guess."""
    reference: str = ""
    """Its frame of reference, where that tells anything."""

    @cached_property
    def images(self) -> list[Image]:
        return [image for slab in self.slabs for image in slab]

    @property
    def every_image(self) -> list[Image]:
        """With the copies."""
        return self.images + [copy for copy, _ in self.copies]

    def __str__(self) -> str:
        return "unnumbered" if self.number is None else str(self.number)


@dataclass(frozen=True, repr=False)
class Study:
    """One examination of one patient, as the headers describe it.

    `pseudonym`, `problem`, `notes` and `scanner` may be shared. Names and paths may not.
    """

    name: str
    """Unique in a run: normally the study's folder, relative to the root."""
    patient: str
    """Equal for one patient's studies, and never for two patients."""
    pseudonym: str
    """A name for the study that says nothing about the patient."""
    series: list[Series] = field(default_factory=list)
    """Every axial and sagittal series, with its `number`, `orientation`, `weighting`
    and `images`."""
    skipped: list[Skipped] = field(default_factory=list)
    """The files that are in no series."""
    notes: list[str] = field(default_factory=list)
    """What was guessed or found amiss while it was read."""
    problem: str = ""
    """Why the study as a whole could not be read. It then has no series."""
    scanner: str = ""
    """The maker and model."""
    synthetic: bool = False
    """Whether `midslice phantom` wrote it."""
    has_geometry: bool = True
    """False for slices that carry no position, whose order is all that is known."""
    patient_names: tuple[str, ...] = ()
    """What a label table may call the patient: the PatientID and the patient's folder."""
    non_lumbar: bool = False
    """Whether the headers name another part of the body."""
    earlier_pseudonyms: tuple[str, ...] = ()
    """For a study that lies there twice, the other pseudonyms that it has or had. To ask whether
    a model has seen a study, use `pseudonyms.is_among`."""
    uid: str = ""
    """Its StudyInstanceUID, which is not for sharing."""

    def __repr__(self) -> str:
        # A notebook stores this, so it names no patient.
        return f"<Study {self.pseudonym}: {self.problem or f'{len(self.series)} series'}>"

    def _repr_html_(self) -> str:
        from midslice.scans.notebook import study_html

        return study_html(self)

    def refused(self, problem: str) -> "Study":
        """The study with this problem, and all its files skipped."""
        paths = dict.fromkeys(image.path for series in self.series for image in series.every_image)
        skipped = self.skipped + [Skipped(path, "the study failed") for path in paths]
        return replace(self, problem=problem, series=[], skipped=skipped)
