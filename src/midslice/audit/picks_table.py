"""The table of picks that `predict` wrote, read back."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import cast, get_args

from midslice.errors import InputError, located
from midslice.labels.levels import parse_level
from midslice.labels.matching import LabelledStudy
from midslice.prediction.reviewed import SAME_PLANE_MM
from midslice.scans.study import Image, Study
from midslice.selection.picks import Pick, Status
from midslice.tables import TableRow, read_table, whole_number

SELECTIONS = "selections.csv"
AUTOMATIC = "automatic.csv"
REQUIRED: dict[str, list[str]] = {"study": [], "level": [], "status": [], "file": ["t2_file"]}
OPTIONAL: dict[str, list[str]] = {
    name: []
    for name in (
        "frame",
        "position_mm",
        "in_training",
        "method",
        "confidence",
        "pseudonym",
        "t2_file",
    )
}


@dataclass(frozen=True)
class PickRow:
    pick: Pick
    """Without its slice, which only the scans can tell."""
    method: str
    file: str
    frame: int
    position_mm: float | None
    in_training: bool

    def image(self, labelled: LabelledStudy) -> Image | None:
        """By the end of its path, since the scans may have moved, or else by its position."""
        if not self.file:
            return None
        path = PurePosixPath(self.file.replace("\\", "/")).parts[::-1]

        def shared(image: Image) -> int:
            pairs = zip(path, image.path.parts[::-1], strict=False)
            return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

        images = [image for series in labelled.study.series for image in series.every_image]
        best = max((i for i in images if i.frame == self.frame), key=shared, default=None)
        if best and shared(best) >= min(len(path), 2):
            return best
        if (position := self.position_mm) is None:
            return None
        pair = min(labelled.axial.slices, key=lambda pair: abs(pair.position_mm - position))
        return pair.shown if abs(pair.position_mm - position) <= SAME_PLANE_MM else None


@dataclass(frozen=True)
class PicksTable:
    path: Path
    studies: dict[str, dict[str, PickRow]]
    """By study and level."""
    names: dict[str, str]
    """By pseudonym."""

    def rows_of(self, study: Study) -> dict[str, PickRow]:
        """By its pseudonym where it can be, since a name depends on the folder that was given."""
        if study.pseudonym in self.names:
            return self.studies[self.names[study.pseudonym]]
        return self.studies.get(study.name, {})


def read_picks(path: Path) -> PicksTable:
    """`path` is a table, or an output folder of `predict`."""
    if path.is_dir():
        path /= SELECTIONS
    if (path.parent / "predictions.csv").exists():
        raise InputError(
            f"{path.parent} holds the classes of pictures, and score measures only picked slices."
        )
    if path.name == SELECTIONS and path.with_name(AUTOMATIC).exists():
        path = path.with_name(AUTOMATIC)
    table = PicksTable(path, defaultdict(dict), {})
    for row in read_table(path, REQUIRED, OPTIONAL):
        with located(row.where):
            read, own = _pick_row(row), table.studies[row["study"]]
            if own.setdefault(read.pick.level, read) != read:
                raise InputError(f"this study has a second pick for {read.pick.level}. Keep one.")
        table.names[row["pseudonym"]] = row["study"]
    return table


def _pick_row(row: TableRow) -> PickRow:
    if (status := row["status"].casefold()) not in get_args(Status):
        raise InputError(f"{row['status']!r} is not a status that predict writes.")
    if row["t2_file"] not in ("", row["file"]):
        raise InputError("file and t2_file name different images. Make them the same.")
    return PickRow(
        Pick(
            parse_level(row["level"]), cast(Status, status), confidence=_number(row["confidence"])
        ),
        row["method"].casefold(),
        row["file"],
        (whole_number(row["frame"]) or 1) - 1,
        _number(row["position_mm"]),
        _is_true(row["in_training"]),
    )


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _is_true(text: str) -> bool:
    """Anything unknown is refused, since a training study must never pass for unseen."""
    if text.casefold() not in ("true", "1", "yes", "false", "0", "no", ""):
        raise InputError(f"in_training is {text!r}. Write True or False.")
    return text.casefold() in ("true", "1", "yes")
