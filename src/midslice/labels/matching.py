"""What the readers of label files share: finding a patient's studies and an image's slice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from midslice.errors import InputError
from midslice.labels.levels import LEVELS
from midslice.names import name_key
from midslice.scans.axial import Axial, Need
from midslice.scans.choose import choose_axial, listed
from midslice.scans.pairing import match
from midslice.scans.study import Image, Series, Study


@dataclass(frozen=True)
class Match:
    """Labels tied to a study, whose series they may have chosen."""

    study: Study
    axial: Axial
    slices: dict[str, int | None]
    patient: str = ""
    """As the table names them."""
    split: Literal["train", "test"] | None = None


class UnmatchedError(Exception):
    """Labels that cannot be tied to slices with certainty."""

    def __init__(self, reason: str, studies: list[Study], problem: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        """May be shared."""
        self.studies = studies
        self.problem = problem
        """Private, and given only where the table is at fault."""


@dataclass
class Matches:
    tied: list[Match] = field(default_factory=list)
    unmatched: list[UnmatchedError] = field(default_factory=list)
    without_scans: dict[str, str] = field(default_factory=dict)
    """The first line of each labelled patient who has no study."""


class Patients:
    """Finds studies by what a table calls their patient."""

    def __init__(self, studies: list[Study]) -> None:
        self._by_name: dict[str, list[Study]] = defaultdict(list)
        self._by_folder: dict[str, list[Study]] = defaultdict(list)
        for study in studies:
            for key in set(map(name_key, study.patient_names)):
                self._by_name[key].append(study)
            folders = study.name.split("/")[: max(study.name.count("/"), 1)]
            for key in set(map(name_key, [*folders, study.name])):
                self._by_folder[key].append(study)

    def studies_of(self, patient: str) -> list[Study]:
        key = name_key(patient)
        return self._by_name.get(key) or self._by_folder.get(key, [])


def axial_of(study: Study, need: Need, named: Sequence[Series] = ()) -> Axial:
    try:
        return choose_axial(study, need, named)
    except InputError as error:
        raise UnmatchedError(str(error), [study]) from None


def slice_index(study: Study, axial: Axial, image: Image) -> int | None:
    """The slice that holds the image, or that holds the kept copy of it."""
    image = next((kept for s in study.series for copy, kept in s.copies if copy == image), image)
    index = next((i for i, pair in enumerate(axial.slices) if image in pair.images.values()), None)
    is_t1 = any(s.weighting == "t1" and image in s.images for s in study.series)
    if index is None and is_t1 and axial.need == "t2":
        # This T1 is not in use, but its file still tells the position.
        partner = match([image], [pair.t2 for pair in axial.slices if pair.t2])
        return next((i for i, pair in enumerate(axial.slices) if pair.t2 in partner), None)
    return index


def runs_downwards(slices: dict[str, int | None]) -> bool:
    indices = [index for level in LEVELS if (index := slices.get(level)) is not None]
    return all(upper < lower for upper, lower in pairwise(indices))


def name_series(study: Study, series: list[Series]) -> str:
    """Shareable, such as "T1 series 5 and T2 series 4, 6 of S-0123456789"."""
    kinds = {name: [s for s in series if s.weighting == name.lower()] for name in ("T1", "T2")}
    parts = [f"{name} series {listed(found)}" for name, found in kinds.items() if found]
    return f"{' and '.join(parts)} of {study.pseudonym}" if parts else study.pseudonym
