"""The image set: what every source makes and every method reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, TypeAlias, overload

import numpy as np
from pydantic import Field, TypeAdapter
from safetensors import safe_open

from midslice.arrays import Array
from midslice.files import key_of, read_json
from midslice.imaging.plane import Vector
from midslice.schema import Schema
from midslice.settings.reading import Reading

OTHER = "other"


class Exclusion(Schema):
    """Something that was left out. All of it may be shared."""

    name: str
    reason: str
    step: Literal["unreadable", "unlabelled", "no_scans", "image", "limit"]
    """A study with no usable images or labels, a label with no study, a single image of an item
    that is used, or an item past `data.limit`."""
    patient: str = ""
    """As in `Metadata.patient_of`. Empty for a label with no study."""
    pictures: int = 1
    """How many an item past `data.limit` holds."""


class Provenance(Schema):
    """What ingest knows of the data as a whole."""

    synthetic: bool = False
    by_patient: bool = True
    """False if some pictures name no patient."""
    public_layout: bool = False
    """Whether the labels are in the layout of the public lumbar data set."""
    model_labelled: bool = False
    """Whether any label is the finder's pick, and not a person's."""
    left_out: list[Exclusion] = []
    notes: list[tuple[str, str]] = []
    """Each with the pseudonym that it concerns, if it concerns one."""


class ImageTable(Schema):
    """Columns with one row per image."""

    unit: list[int] = []
    """Which of the set's files holds the image."""
    image: list[int] = []
    """Which array in that file."""
    label: list[int] = []
    registered: list[bool] = []
    test: list[bool] = []
    """Whether the user's table sets it aside for testing."""
    group: list[int] = []
    """Images of one group stay on one side of every split."""


class StudyRows(Schema):
    """A study's rows of the image set, with each slice's place in mm."""

    name: str
    first_row: int
    levels: dict[str, int | None]
    """Each labelled level's slice within the study, or None where its disc was not scanned."""
    centres: list[Vector]
    normals: list[Vector]
    slabs: list[int]
    radii: list[float]
    """Half the shorter side of each field of view."""
    has_geometry: bool = True
    scanner: str = ""

    @property
    def rows(self) -> slice:
        return slice(self.first_row, self.first_row + len(self.slabs))


class Metadata(Provenance):
    classes: list[str]
    patients: int
    names: list[str]
    """The pseudonym of each study, or of each patient's pictures."""
    units: list[str]
    """The file of each."""
    patient_of: dict[str, str] = {}
    """By those names, a pseudonym that one patient's studies share."""
    table: ImageTable


class SliceMetadata(Metadata):
    kind: Literal["slices"] = "slices"
    reading: Reading
    registration: str
    studies: list[StudyRows]


class PictureMetadata(Metadata):
    kind: Literal["pictures"] = "pictures"
    preprocess: str = "none"


AnyMetadata: TypeAlias = Annotated[SliceMetadata | PictureMetadata, Field(discriminator="kind")]


@dataclass(frozen=True)
class ImageSet(Sequence[Array]):
    """A sequence of uint8 RGB images, read when asked for, and a table with a row for each."""

    folder: Path
    metadata: SliceMetadata | PictureMetadata

    @classmethod
    def open(cls, index: Path) -> "ImageSet":
        return cls(index.parent, TypeAdapter(AnyMetadata).validate_python(read_json(index)))

    def __len__(self) -> int:
        return len(self.table.unit)

    @overload
    def __getitem__(self, row: int) -> Array: ...
    @overload
    def __getitem__(self, row: slice) -> list[Array]: ...
    def __getitem__(self, row: int | slice) -> Array | list[Array]:
        if isinstance(row, slice):
            return [self[number] for number in range(len(self))[row]]
        with safe_open(self.folder / self.metadata.units[self.table.unit[row]], "np") as unit:
            return np.asarray(unit.get_tensor(str(self.table.image[row])))

    def __iter__(self) -> Iterator[Array]:
        return (self[row] for row in range(len(self)))

    @property
    def table(self) -> ImageTable:
        return self.metadata.table

    @property
    def classes(self) -> list[str]:
        """For slices: the levels from head to foot, then `other`."""
        return self.metadata.classes

    @property
    def holds_slices(self) -> bool:
        return isinstance(self.metadata, SliceMetadata)

    @property
    def studies(self) -> list[StudyRows]:
        """Pictures have none."""
        return self.metadata.studies if isinstance(self.metadata, SliceMetadata) else []

    @cached_property
    def labels(self) -> Array:
        return np.array(self.table.label)

    @cached_property
    def groups(self) -> Array:
        return np.array(self.table.group)

    @cached_property
    def key(self) -> str:
        """Of all that a classifier can see of this set."""
        return key_of(self.metadata.units, self.table.model_dump(), self.classes)

    @cached_property
    def studies_key(self) -> str:
        """Of the slices' places and levels, which only the choice of slices sees."""
        return key_of([study.model_dump() for study in self.studies])
