"""The sample sheet: a table that states a study's patient and series, overriding every guess."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from midslice.errors import InputError, listed
from midslice.names import folded, name_key, unique_names
from midslice.scans.axial import Axial
from midslice.scans.lookup import Named, StudyLookup
from midslice.scans.study import Series, Study, Weighting
from midslice.tables import TableRow, read_table, whole_number, write_table

log = logging.getLogger(__name__)

NONE = "none"
NOT_NAMED = "the sample sheet names other series"
SERIES_COLUMNS = ("axial_t2", "axial_t1", "axial_other", "sagittal")
COLUMNS = ("study", "patient", *SERIES_COLUMNS, "available")

_REQUIRED = {"study": ("study name", "study id")}
_OPTIONAL = {
    "patient": ("patient id", "subject", "subject id", "participant", "participant id"),
    "axial_t2": ("t2", "t2 axial", "t2 series"),
    "axial_t1": ("t1", "t1 axial", "t1 series"),
    "axial_other": ("axial", "axial series"),
    "sagittal": ("sagittal series",),
}
_STATED_WEIGHTING: dict[str, Weighting] = {"axial_t2": "t2", "axial_t1": "t1"}


@dataclass(frozen=True)
class SheetRow:
    """What the sheet states about one study. An empty cell leaves that to be guessed."""

    place: str
    patient: str
    series: tuple[tuple[str, str], ...]
    """Each filled column of SERIES_COLUMNS, with its cell."""

    def apply(self, study: Study) -> Study:
        """A row that does not fit its study fails that study alone."""
        if study.problem or not self.series:
            return study
        try:
            named = {column: _named(study, column, cell) for column, cell in self.series}
            every = [series for own in named.values() for series in own]
            if len(set(every)) < len(every):
                raise InputError("names one series in two columns")
        except InputError as error:
            return study.refused(f"{self.place.capitalize()} of the sample sheet {error}.")
        return replace(study, series=[_as_stated(series, named) for series in study.series])


@dataclass(frozen=True)
class SampleSheet:
    path: Path
    rows: list[TableRow]

    def match(self, studies: Sequence[Named]) -> dict[str, SheetRow]:
        """The rows by their study's name."""
        lookup = StudyLookup(studies)
        matched: dict[str, SheetRow] = {}
        unknown = []
        for row in self.rows:
            found = lookup.studies(row["study"])
            if len(found) > 1:
                both = f"{found[0].name} or {found[1].name}"
                raise InputError(f"{row.where}: {row['study']} could be {both}.")
            if not found:
                unknown.append(f"{row.place}: {row['study']}")
                continue
            cells = tuple((column, row[column]) for column in SERIES_COLUMNS if row[column])
            stated = SheetRow(row.place, row["patient"], cells)
            if replace(matched.setdefault(found[0].name, stated), place=row.place) != stated:
                raise InputError(f"{row.where}: {row['study']} is listed again with other values.")
        heading = (
            f"{self.path} names studies that are not among the scans. Write their names as "
            "`midslice inspect` prints them:"
        )
        if not matched:
            raise InputError(listed(heading, unknown))
        if unknown:  # as when one sheet serves several batches
            log.warning(listed(heading, unknown))
        return matched


def read_sample_sheet(path: Path) -> SampleSheet:
    table = read_table(path, _REQUIRED, _OPTIONAL)
    rows = [row for row in table if any(row[column] for column in _OPTIONAL)]
    if not rows:
        raise InputError(f"{path}: no row fills in any of the columns {', '.join(_OPTIONAL)}.")
    for row in rows:
        if not row["study"]:
            raise InputError(f"{row.where}: the study is empty.")
    return SampleSheet(path, rows)


class GuessedSheet:
    """A sheet that states what would be guessed: each study with its axial and sagittal series."""

    def __init__(self) -> None:
        self._rows: list[dict[str, str]] = []
        self._names: dict[str, list[str]] = defaultdict(list)

    def add(self, study: Study, axial: Axial | None, sagittal: Sequence[Series]) -> None:
        chosen = [*(axial.series if axial else []), *sagittal]
        row = {"study": study.name, "patient": study.patient, "available": _available(study)}
        for column in SERIES_COLUMNS:
            own = (series for series in chosen if _column(series) == column)
            row[column] = " + ".join(_reference(study, column, series) for series in own)
        self._rows.append(row)
        self._names[study.patient] += [*study.patient_names, study.patient.partition(":")[2]]

    def write(self, path: Path) -> None:
        called = unique_names(self._names)
        rows = (row | {"patient": called[row["patient"]]} for row in self._rows)
        write_table(path, COLUMNS, rows)


def _column(series: Series) -> str:
    if series.orientation == "sagittal":
        return "sagittal"
    return f"axial_{series.weighting}" if series.weighting in ("t1", "t2") else "axial_other"


def _as_stated(series: Series, named: dict[str, list[Series]]) -> Series:
    for column, own in named.items():
        if series in own:
            other: Weighting = "other" if series.weighting == "other" else "unknown"
            usual = series.weighting if column == "sagittal" else other
            weighting = _STATED_WEIGHTING.get(column, usual)
            return replace(series, named=True, weighting=weighting, skip="")
    # A series of another kind stands in for both T1 and T2.
    replaced = series.orientation == "axial" and named.get("axial_other")
    if replaced or _column(series) in named:
        return replace(series, skip=NOT_NAMED)
    return series


def _named(study: Study, column: str, cell: str) -> list[Series]:
    if cell.casefold() == NONE:
        return []
    numbers = re.fullmatch(r"[\d\s,;+]+", cell) and whole_number(cell) is None
    parts = re.findall(r"\d+", cell) if numbers else re.split(r"\s\+\s|[,;]", cell)
    # A description may itself hold a comma.
    references = [cell] if _matching(study, column, cell) else filter(None, map(str.strip, parts))
    named = []
    for reference in references:
        found = _matching(study, column, reference)
        if len(found) != 1:
            count = "several" if found else "no"
            kind = "sagittal" if column == "sagittal" else "axial"
            raise InputError(
                f"has a name in {column} that fits {count} {kind} series of this study"
            )
        named += found
    return list(dict.fromkeys(named))


def _matching(study: Study, column: str, reference: str) -> list[Series]:
    """By number or description, or else by a file or folder of the series."""
    orientation = "sagittal" if column == "sagittal" else "axial"
    placed = [series for series in study.series if series.orientation == orientation]
    key, end = name_key(reference), "/" + folded(reference.replace("\\", "/")).strip("/")
    found = [s for s in placed if key in (str(s.number), folded(s.description))] or [
        s for s in placed if any(name.endswith(end) for name in _paths(s))
    ]
    # One number may hold two echoes, or a series and its scouts.
    found = [series for series in found if not series.skip] or found
    found = [series for series in found if _column(series) == column] or found
    # It may also hold a second acquisition at the same positions.
    repeats = orientation == "axial" and len({(s.uid, s.weighting) for s in found}) == 1
    return found[:1] if repeats and found[0].uid else found


def _paths(series: Series) -> Iterator[str]:
    for path in {image.path for image in series.every_image}:
        yield from (folded("/" + one.as_posix()) for one in (path, path.parent))


def _reference(study: Study, column: str, series: Series) -> str:
    """The plainest name that fits only this series. Empty if none does, so it is guessed again."""
    parts = series.images[0].path.parts
    names = [str(series.number or ""), *("/".join(parts[-n:]) for n in (1, 2, 3))]
    return next((n for n in names if n and _matching(study, column, n) == [series]), "")


def _available(study: Study) -> str:
    def described(series: Series) -> str:
        name = _reference(study, _column(series), series) or str(series)
        weighting = series.weighting.upper() if series.weighting in ("t1", "t2") else ""
        kind = " ".join(filter(None, [series.orientation, weighting]))
        details = [series.description, kind, series.skip, f"{len(series.images)} images"]
        return f"{name} ({', '.join(filter(None, details))})"

    return " / ".join(map(described, study.series))
