"""Ingest's list of labelled studies or pictures. It names no file and no person.

Its items are studies, or the pictures of one patient. Image work is done and kept item by item.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np
from pydantic import Field, TypeAdapter

from midslice.datasets.image_set import OTHER, Provenance
from midslice.errors import InputError, listed
from midslice.evaluation.splits import UNLABELLED
from midslice.files import read_json
from midslice.groups import join
from midslice.imaging.plane import Vector
from midslice.labels.levels import LEVELS
from midslice.schema import Schema
from midslice.settings.reading import Reading

# A slice this near a labelled one is no other disc's mid-height.
NEAR_A_LABEL_MM = 12.0
MOST_CLASSES = 1000


class StoredImage(NamedTuple):
    digest: str
    """The SHA-256 of its file."""
    frame: int


class CohortSlice(Schema):
    t1: StoredImage | None
    t2: StoredImage
    centre: Vector
    normal: Vector
    slab: int
    radius: float
    """Half the shorter side of the field of view, in mm."""


class CohortStudy(Schema):
    name: str
    patient: str
    slices: list[CohortSlice]
    levels: dict[str, int | None]
    """Each labelled level's slice, or None where its disc was not scanned."""
    sagittal: list[list[StoredImage]] = []
    """The sagittal series that cover the slices, best first, each from one side to the other."""
    has_geometry: bool = True
    scanner: str = ""
    test: bool = False
    notes: list[str] = []

    def in_test(self) -> list[bool]:
        return [self.test] * len(self.slices)

    def labels(self, classes: Sequence[str]) -> list[int]:
        """The class number of each slice. An unlabelled level makes no negatives."""
        rows = {row: classes.index(name) for name, row in self.levels.items() if row is not None}
        centres = np.array([one.centre for one in self.slices])
        gaps = np.linalg.norm(centres[:, None] - centres[list(rows)], axis=2)
        complete = self.levels.keys() >= set(classes[:-1])
        return [
            rows.get(row, len(classes) - 1 if complete or gap < NEAR_A_LABEL_MM else UNLABELLED)
            for row, gap in enumerate(gaps.min(axis=1, initial=np.inf))
        ]


class CohortPicture(Schema):
    fingerprint: str
    label: str
    test: bool = False


class PatientPictures(Schema):
    name: str
    patient: str
    pictures: list[CohortPicture]
    notes: list[str] = []

    def in_test(self) -> list[bool]:
        return [picture.test for picture in self.pictures]

    def labels(self, classes: Sequence[str]) -> list[int]:
        return [classes.index(picture.label) for picture in self.pictures]


class SliceCohort(Provenance):
    kind: Literal["slices"] = "slices"
    reading: Reading = Reading()
    items: list[CohortStudy]

    def classes(self) -> list[str]:
        seen = {name for item in self.items for name, row in item.levels.items() if row is not None}
        return _checked([*(level for level in LEVELS if level in seen), OTHER])


class PictureCohort(Provenance):
    kind: Literal["pictures"] = "pictures"
    items: list[PatientPictures]

    def classes(self) -> list[str]:
        names = {picture.label for item in self.items for picture in item.pictures}
        # Grades keep their order, on which weighted kappa rests.
        return _checked(sorted(names, key=lambda name: (len(name) if name.isdigit() else 0, name)))


AnyCohort: TypeAlias = Annotated[SliceCohort | PictureCohort, Field(discriminator="kind")]


def read_cohort(path: Path) -> SliceCohort | PictureCohort:
    return TypeAdapter(AnyCohort).validate_python(read_json(path))


def _checked(classes: list[str]) -> list[str]:
    if not 2 <= len(classes) <= MOST_CLASSES:
        heading = (
            f"Training needs 2 to {MOST_CLASSES:,} classes. Check data.root and data.labels, "
            f"which give {len(classes):,}:"
        )
        raise InputError(listed(heading, classes))
    return classes


def join_groups(patients: Sequence[str], contents: Sequence[str]) -> list[int]:
    """A group number for each image. Patients who share an identical image share a group."""
    # Images sort after patients, so a group goes by its first patient.
    first = join((f"a {p}", f"b {c}") for p, c in zip(patients, contents, strict=True))
    return list(map(int, np.unique([first[f"a {p}"] for p in patients], return_inverse=True)[1]))
