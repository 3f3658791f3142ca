"""Tables of Humphrey 24-2 and 10-2 sensitivities, one row per test, as labelled pictures."""

import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from midslice.arrays import Array
from midslice.datasets.picture import Picture
from midslice.errors import InputError, located
from midslice.labels.table import PATIENT_COLUMNS, parse_split
from midslice.names import name_key
from midslice.pictures.visual_field_plot import (
    HUMPHREY_10_2,
    HUMPHREY_24_2,
    Eye,
    Pattern,
    VisualField,
)
from midslice.tables.reading import HEADER_WITHIN_ROWS, TableRow, read_table, sheet_rows
from midslice.tables.sheets import EXCEL_SUFFIXES, Sheet, read_sheets

log = logging.getLogger(__name__)

TABLE_SUFFIXES = (".csv", ".tsv", *EXCEL_SUFFIXES)
POINT_PREFIXES = ("l", "s", "p", "sens")
LABEL = {"label": ["diagnosis", "class", "type"]}
EYE = {"eye": ["laterality"]}
WHO = {"patient": PATIENT_COLUMNS, "id": ()}
EYES: dict[str, Eye] = {
    **dict.fromkeys(["od", "r", "re", "right"], "right"),
    **dict.fromkeys(["os", "l", "le", "left"], "left"),
}
ORDERS = ("mirrored", "printed")
# The codes of the R package visualFields.
LABEL_CODES = {"ctr": "healthy", "pwg": "glaucoma"}
# Perimeters write an unseen stimulus as <0, -1 or -2. Fitted values stray a little further.
NOT_SEEN_DB = -2.0
SENSITIVITY_RANGE_DB = (-10.0, 60.0)
BLIND_SPOT_DEPTH_DB = 10.0


def read_visual_fields(root: Path, labels: Path | None) -> list[Picture]:
    """The labelled tests in a table, or in a folder's tables. A faulty row fails when loaded."""
    given = _read_labels(labels) if labels else None
    pictures = []
    for path in _tables(root, labels):
        name = path.relative_to(root).as_posix() if root.is_dir() else path.name
        for sheet in read_sheets(path):
            if pattern := _pattern_of(sheet):
                pictures += _read_tests(sheet, name, pattern, given)
            else:
                where = f"{path}, {sheet.name}" if sheet.name else path
                log.warning("%s: passed over, as it has no point columns (l1, l2, ...).", where)
    if not pictures:
        raise InputError(
            f"{root}: no labelled visual fields. A table needs the columns eye and l1 to l54 "
            "(24-2) or l1 to l68 (10-2), and a label column or patients named in data.labels."
        )
    return pictures


def _tables(root: Path, labels: Path | None) -> list[Path]:
    if not root.is_dir():
        return [root]
    return [
        path
        for path in sorted(root.rglob("*"))
        if path.suffix.lower() in TABLE_SUFFIXES
        and not any(part.startswith((".", "~$")) for part in path.relative_to(root).parts)
        and not (labels and path.samefile(labels))
    ]


def _pattern_of(sheet: Sheet) -> Pattern | None:
    point_name = re.compile(rf"(?:{'|'.join(POINT_PREFIXES)})[\W_]*(\d{{1,3}})", re.IGNORECASE)
    for _, cells in sheet.lines()[:HEADER_WITHIN_ROWS]:
        numbers = {int(match[1]) for match in map(point_name.fullmatch, cells) if match}
        if not {1, 2, 3} <= numbers:
            continue
        for pattern in (HUMPHREY_24_2, HUMPHREY_10_2):
            if max(numbers) == pattern.points:
                return pattern
        raise InputError(
            f"{sheet.path}: the point columns run to {max(numbers)}. "
            "A 24-2 table runs to 54, counting the blind spot, and a 10-2 table to 68."
        )
    return None


def _read_tests(
    sheet: Sheet, name: str, pattern: Pattern, given: dict[str, list[TableRow]] | None
) -> list[Picture]:
    points = {
        f"l{n}": [f"{prefix}{digits}" for prefix in POINT_PREFIXES for digits in (n, f"{n:02}")]
        for n in range(1, pattern.points + 1)
    }
    # Some exports leave out the blind spot's columns.
    spots = [*pattern.blind_spot, *_printed_blind_spot(pattern)]
    omitted = {f"l{index + 1}": points.pop(f"l{index + 1}") for index in spots}
    path = sheet.path
    rows = sheet_rows(sheet, EYE | points, LABEL | WHO | omitted | {"order": [], "split": []})
    found = [row["label"] if given is None else _label_from(given, row) for row in rows]
    labelled = [(row, label) for row, label in zip(rows, found, strict=True) if label]
    if len(labelled) < len(rows):
        log.warning(
            "%s: tests passed over for having no label: %d.", path, len(rows) - len(labelled)
        )
    if not labelled:
        return []
    _check_table(path, pattern, [row for row, _ in labelled])
    return [_picture(name, row, label, pattern) for row, label in labelled]


def _picture(table: str, row: TableRow, label: str, pattern: Pattern) -> Picture:
    try:
        fingerprint = _field(row, pattern).fingerprint()
    except InputError:  # Loading raises it again, for this picture alone.
        fingerprint = hashlib.sha256(repr(sorted(row.items())).encode()).hexdigest()
    with located(row.where):
        split = parse_split(row["split"])
    own_id = row["id"] and f"{table}: {name_key(row['id'])}"
    return Picture(
        name=f"{table}, {row.place}",
        label=LABEL_CODES.get(label.lower(), label),
        fingerprint=fingerprint,
        load=lambda: _field(row, pattern).plot(),
        patient=name_key(row["patient"]) or own_id or None,
        split=split,
    )


def _field(row: TableRow, pattern: Pattern) -> VisualField:
    eye = EYES.get(row["eye"].lower())
    if eye is None:
        raise InputError(f"the eye is {row['eye']!r}, not OD, OS, right or left")
    if row["order"].lower() not in ("", *ORDERS):
        raise InputError(f"the order is {row['order']!r}, not {' or '.join(ORDERS)}")
    columns = np.arange(pattern.points)
    if eye == "left" and row["order"].lower() == "printed":
        columns = pattern.mirror(columns)
    decibels = _decibels(row, pattern)[columns]
    low, high = SENSITIVITY_RANGE_DB
    for point in np.flatnonzero(~((low <= decibels) & (decibels <= high))):
        name = f"l{columns[point] + 1}"
        if row[name] or point not in pattern.blind_spot:
            cell = repr(row[name]) if row[name] else "empty"
            raise InputError(f"{name} is {cell}, not a number from {low:g} to {high:g} dB")
    return VisualField(pattern, eye, np.nan_to_num(decibels, nan=NOT_SEEN_DB))


def _decibels(row: TableRow, pattern: Pattern) -> Array:
    """In the table's order. NaN where a cell holds no number."""

    def value(text: str) -> float:
        try:
            return NOT_SEEN_DB if re.fullmatch(r"< ?0", text) else float(text.replace(",", "."))
        except ValueError:
            return np.nan

    return np.array([value(row[f"l{n}"]) for n in range(1, pattern.points + 1)])


def _printed_blind_spot(pattern: Pattern) -> Array:
    return pattern.mirror(np.arange(pattern.points))[list(pattern.blind_spot)]


def _check_table(path: Path, pattern: Pattern, rows: Sequence[TableRow]) -> None:
    """Refuse two mistakes that would give plausible, wrong pictures."""
    values = np.nan_to_num([_decibels(row, pattern) for row in rows], nan=NOT_SEEN_DB)
    if np.median(values) < 5 and values.min() < NOT_SEEN_DB:
        raise InputError(f"{path}: these look like deviations from normal. Give sensitivities.")
    unstated = [EYES.get(row["eye"].lower()) == "left" and not row["order"] for row in rows]
    if any(unstated) and not _shown_to_be_mirrored(pattern, values[unstated]):
        raise InputError(
            f"{path}: the order of the left eyes' points is not stated, and no blind spot shows "
            "them to be mirrored. Add a column named order, holding 'printed' if points run left "
            "to right as on the printout, or 'mirrored' if they are flipped to match a right eye."
        )


def _shown_to_be_mirrored(pattern: Pattern, left_eyes: Array) -> bool:
    if not pattern.blind_spot:
        return False
    as_mirrored = left_eyes[:, pattern.blind_spot].min(axis=1)
    as_printed = left_eyes[:, _printed_blind_spot(pattern)].min(axis=1)
    agreeing = np.sum(as_printed - as_mirrored >= BLIND_SPOT_DEPTH_DB)
    # Nasal loss can pass for a blind spot on the other side, so a bare majority will not do.
    return bool(agreeing > 4 * np.sum(as_mirrored - as_printed >= BLIND_SPOT_DEPTH_DB))


def _read_labels(path: Path) -> dict[str, list[TableRow]]:
    by_patient = defaultdict(list)
    required = {"patient": [*WHO["patient"], "id"]} | LABEL
    for row in read_table(path, required, EYE | {"file": ["table"]}):
        if row["eye"] and row["eye"].lower() not in EYES:
            raise InputError(f"{row.where}: the eye {row['eye']!r} is not OD or OS.")
        if row["patient"] and row["label"]:
            by_patient[name_key(row["patient"])].append(row)
    return by_patient


def _label_from(given: dict[str, list[TableRow]], test: TableRow) -> str:
    labels = {
        row["label"]
        for row in given.get(name_key(test["patient"] or test["id"]), [])
        if row["file"] in ("", test.path.name, test.path.stem)
        and (not row["eye"] or EYES[row["eye"].lower()] == EYES.get(test["eye"].lower()))
    }
    if len(set(map(name_key, labels))) > 1:
        raise InputError(
            f"{test.where}: data.labels calls this test both "
            f"{' and '.join(sorted(labels))}. Tell its rows apart with an eye or a file column."
        )
    return min(labels, default="")
