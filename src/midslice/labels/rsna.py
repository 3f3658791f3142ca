"""The label coordinates of RSNA 2024 LumbarDISC, as one axial slice per level.

Its radiologists marked where they graded the left and the right subarticular zone. Those slices
pass through the disc's back edge, and only approximate its mid-height.
"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from midslice.errors import InputError, located
from midslice.labels.levels import parse_level
from midslice.labels.table import Label
from midslice.names import folded
from midslice.scans.readers.archives import open_file
from midslice.tables import TableRow, read_table, whole_number

COORDINATES_FILE = "train_label_coordinates.csv"
# Marks that lie further apart than this cannot both be at the disc.
MAX_SIDES_APART_SLICES = 4

_NUMBERS = ("study_id", "series_id", "instance_number")
_COLUMNS = dict.fromkeys((*_NUMBERS, "condition", "level"), ())
_SIDES = ("left subarticular stenosis", "right subarticular stenosis")


class Mark(NamedTuple):
    side: int
    series: int
    instance: int
    place: str


def is_coordinates_file(path: Path) -> bool:
    return path.stem.casefold().endswith("label_coordinates")


def read_coordinates(path: Path) -> tuple[list[Label], int]:
    """The labels, and how many discs have none because their two sides are far apart."""
    marks: dict[tuple[int, str], list[Mark]] = defaultdict(list)
    uses: Counter[int] = Counter()
    for row in read_table(path, _COLUMNS, opener=open_file):
        condition = folded(row["condition"].replace("_", " "))
        if condition in _SIDES and row["instance_number"]:
            with located(row.where):
                study, series, instance = (_number(row, column) for column in _NUMBERS)
                level = parse_level(row["level"])
            marks[study, level].append(Mark(_SIDES.index(condition), series, instance, row.place))
            uses[series] += 1
    if not marks:
        raise InputError(f"{path}: holds no subarticular stenosis, the condition on axial slices.")
    labels = []
    for (study, level), sides in marks.items():
        # Of two series, the one with more of the study's marks is likelier to be the one read.
        series = max((mark.series for mark in sides), key=lambda one: (uses[one], one))
        left, *others = sorted(mark for mark in sides if mark.series == series)
        apart = others[-1].instance - left.instance if others else 0
        if abs(apart) <= MAX_SIDES_APART_SLICES:
            # Of two middle slices, this is the one nearer the left side's.
            file = f"{study}/{series}/{left.instance + int(apart / 2)}.dcm"
            labels.append(Label(path, left.place, patient=str(study), level=level, file=file))
    return labels, len(marks) - len(labels)


def _number(row: TableRow, column: str) -> int:
    number = whole_number(row[column])
    if number is None:
        raise InputError(f"the {column} is {row[column]!r}, which is not a whole number.")
    return number
