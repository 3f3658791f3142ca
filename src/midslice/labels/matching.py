"""What all kinds of label file share: finding an image's slice, and the result of matching."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from midslice.errors import InputError, attempt
from midslice.labels.levels import LEVELS
from midslice.scans.axial import Axial, Need
from midslice.scans.choice_notes import listed
from midslice.scans.choose import axial_candidates, choose_axial
from midslice.scans.pairing import match
from midslice.scans.readers.volume_names import volume_ending
from midslice.scans.study import WEIGHTING_NAMES, Image, Series, Study


@dataclass(frozen=True)
class LabelledStudy:
    study: Study
    axial: Axial
    """The labels may have chosen other series than `choose_axial` alone would."""
    slices: dict[str, int | None]
    """By level, an index into `axial.slices`, or None if not scanned. Unlabelled is absent."""
    split: Literal["train", "test"] | None = None
    patient: str = ""
    """As the table names them, if it does. Private."""
    lost: dict[str, str] = field(default_factory=dict)
    """Levels whose labelled file cannot be used, each with a sentence that may be shared."""
    readers: dict[str, str] = field(default_factory=dict)
    """By level, who gave the label, if the table says."""


@dataclass(frozen=True)
class FailedStudy:
    """A labelled study with no axial slices to match its labels to."""

    study: Study
    scanned: dict[str, bool]
    """For each labelled level, whether the label names a slice."""
    reason: str
    """May be shared."""
    patient: str = ""
    """As the table names them, if it does. Private."""


class UnmatchedError(Exception):
    """Labels that cannot be matched to slices with certainty."""

    def __init__(self, reason: str, studies: list[Study], problem: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        """May be shared."""
        self.studies = studies
        self.problem = problem
        """Private, and given only where the table is at fault."""


@dataclass
class Matches:
    matched: list[LabelledStudy] = field(default_factory=list)
    failed: list[FailedStudy] = field(default_factory=list)
    unmatched: list[UnmatchedError] = field(default_factory=list)
    without_scans: dict[str, str] = field(default_factory=dict)
    """The first line of each labelled patient who has no study."""


def failure(study: Study, need: Need) -> str:
    """Why the study has no axial slices, or "" if it has."""
    axial = attempt(choose_axial, study, need)
    return str(axial) if isinstance(axial, InputError) else ""


def originals(studies: list[Study]) -> list[Study]:
    """Without copies of the others, and without volumes if there is DICOM, their likely source."""
    pseudonyms = {study.pseudonym for study in studies}
    own = [study for study in studies if pseudonyms.isdisjoint(study.earlier_pseudonyms)] or studies
    return [s for s in own if s.series and not volume_ending(s.series[0].images[0].path)] or own


def axial_of(study: Study, need: Need, named: Sequence[Series] = ()) -> Axial:
    """The usual slices if they hold the named series, and otherwise those series' own."""
    axial = attempt(choose_axial, study, need)
    if isinstance(axial, InputError) or not set(named) <= set(axial.series):
        axial = attempt(choose_axial, study, need, named)
    if need == "any" and isinstance(axial, Axial) and not set(named) <= set(axial.series):
        # A labelled T1 series that pairs with no T2.
        axial = attempt(choose_axial, replace(study, series=list(named)), need, named)
    if isinstance(axial, InputError):
        raise UnmatchedError(str(axial), [study])
    return axial


def slice_index(study: Study, axial: Axial, image: Image) -> int | None:
    """The slice that holds the image, or that holds the kept copy of it."""
    image = next((kept for s in study.series for copy, kept in s.copies if copy == image), image)
    index = next((i for i, pair in enumerate(axial.slices) if image in pair.images.values()), None)
    if index is None and any(s.weighting == "t1" and image in s.images for s in study.series):
        # This T1 is not in use, but its file still tells the position.
        partner = match([image], [pair.t2 for pair in axial.slices if pair.t2])
        return next((i for i, pair in enumerate(axial.slices) if pair.t2 in partner), None)
    return index


def runs_downwards(slices: Mapping[str, int | None]) -> bool:
    indices = [index for level in LEVELS if (index := slices.get(level)) is not None]
    return all(upper < lower for upper, lower in pairwise(indices))


def name_series(study: Study, series: Sequence[Series] | None = None) -> str:
    """Shareable, such as "T1 series 5 and T2 series 4, 6 of S-0123456789"."""
    series = axial_candidates(study) if series is None else series
    kinds = {
        name: [s for s in series if s.weighting == key] for key, name in WEIGHTING_NAMES.items()
    }
    parts = [f"{name} series {listed(found)}" for name, found in kinds.items() if found]
    return f"{' and '.join(parts)} of {study.pseudonym}" if parts else study.pseudonym
