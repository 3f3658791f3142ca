"""The plain label table: one row per patient and level, with the slice's number or file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from midslice.errors import InputError, located
from midslice.labels.levels import parse_level
from midslice.names import folded
from midslice.scans.readers.archives import open_file
from midslice.tables import TableRow, read_table, whole_number

OTHER = "other"
NOT_SCANNED = ("none", "not scanned", "not covered", "not_covered")
AUTOMATIC_METHODS = ("sagittal", "geometry", "model", "model+sagittal")

PATIENT_COLUMNS = (
    *("patient id", "patient number", "patient no", "pat id"),
    *("subject", "subject id", "participant", "participant id"),
)

_REQUIRED = {
    "level": ("disc", "disc level"),
    "slice": ("slice number", "slice no", "slice file", "file", "file name", "path", "t2_file"),
}
_OPTIONAL = {
    "patient": (*PATIENT_COLUMNS, "id"),
    "study": (),
    "frame": (),
    "split": (),
    "reader": ("rater", "observer"),
    "method": (),
}
_SPLITS: dict[str, Literal["train", "test"] | None] = {
    "": None,
    "train": "train",
    "training": "train",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Label:
    table: Path
    place: str
    """Such as "line 3"."""
    level: str
    """One of LEVELS, or OTHER for a row that only says whose a slice is."""
    patient: str = ""
    study: str = ""
    number: int | None = None
    file: str = ""
    frame: int | None = None
    """From 1: the frame of a multi-frame file, or the slice of a volume."""
    split: Literal["train", "test"] | None = None
    reader: str = ""
    """Who gave the label, if the table says."""
    automatic: bool = False
    """Whether the row is one of midslice's own picks, as when selections.csv is given as labels."""

    @property
    def names_a_slice(self) -> bool:
        """If it does not, the level was not scanned."""
        return bool(self.file) or self.number is not None

    @property
    def where(self) -> str:
        return f"{self.table}, {self.place}"


def read_labels(path: Path) -> list[Label]:
    """A row with an empty slice labels nothing."""
    labels = []
    for row in read_table(path, _REQUIRED, _OPTIONAL, open_file):
        if row["slice"]:
            with located(row.where):
                labels.append(_label(row))
    if not labels:
        raise InputError(f"{path}: holds no labels.")
    return labels


def parse_split(text: str) -> Literal["train", "test"] | None:
    if folded(text) not in _SPLITS:
        raise InputError(f"the split is {text!r}. Write train or test, or leave it empty.")
    return _SPLITS[folded(text)]


def _label(row: TableRow) -> Label:
    if not row["patient"] and not row["study"]:
        raise InputError("names no patient and no study. Fill in one of these columns.")
    frame = whole_number(row["frame"])
    if row["frame"] and not frame:
        raise InputError(f"the frame is {row['frame']!r}. Write a whole number, from 1.")
    number = whole_number(row["slice"])
    is_file = number is None and row["slice"].casefold() not in NOT_SCANNED
    return Label(
        table=row.path,
        place=row.place,
        patient=row["patient"],
        study=row["study"],
        level=OTHER if row["level"].casefold() == OTHER else parse_level(row["level"]),
        number=number,
        file=row["slice"].replace("\\", "/") if is_file else "",
        frame=frame,
        split=parse_split(row["split"]),
        reader=row["reader"],
        automatic=row["method"].casefold() in AUTOMATIC_METHODS,
    )
