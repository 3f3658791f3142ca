"""A table's rows by column name, wherever its header is and however the names are written."""

import itertools
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from types import MappingProxyType

from midslice.errors import InputError
from midslice.tables.sheets import Line, Opener, Sheet, read_sheets

log = logging.getLogger(__name__)

HEADER_WITHIN_ROWS = 30
# One slip in seven letters. Shorter names are too like other words.
LONG_NAME = 7
MISSPELT_LIKENESS = 0.85


Aliases = Mapping[str, Sequence[str]]

NO_COLUMNS: Aliases = MappingProxyType({})


class TableRow(dict[str, str]):
    """Trimmed cells by column name. An optional column that the table lacks reads as ""."""

    def __init__(self, cells: Mapping[str, str], path: Path, place: str) -> None:
        super().__init__(cells)
        self.path = path
        self.place = place
        """Such as "line 3" or "sheet 2, line 3". It holds no name, so it may be shared."""

    @property
    def where(self) -> str:
        return f"{self.path}, {self.place}"


class NoHeaderError(InputError):
    def __init__(self, path: Path, required: Iterable[str], missing: list[str]) -> None:
        super().__init__(
            f"{path}: no header row names the columns {', '.join(required)}. "
            f"Missing: {', '.join(missing)}."
        )
        self.missing = missing


def read_table(
    path: Path, required: Aliases, optional: Aliases = NO_COLUMNS, opener: Opener | None = None
) -> list[TableRow]:
    """The rows below the header, on every sheet. A mapping gives each column's other names."""
    sheets = read_sheets(path, opener)
    rows, lacking = [], []
    for sheet in sheets:
        try:
            rows += sheet_rows(sheet, required, optional)
        except NoHeaderError as error:
            lacking.append((sheet, error))
    if len(lacking) == len(sheets):
        raise min((error for _, error in lacking), key=lambda error: len(error.missing))
    for sheet, refusal in lacking:
        missing = " or ".join(refusal.missing)
        log.warning("%s: %s is not read, as it has no column %s.", path, sheet.name, missing)
    return rows


def sheet_rows(sheet: Sheet, required: Aliases, optional: Aliases) -> list[TableRow]:
    wanted = {**required, **optional}
    nearest: dict[str, int] = {}
    for lines in sheet.readings():
        for _, header in itertools.islice(lines, HEADER_WITHIN_ROWS):
            columns = _find_columns(header, wanted, sheet.path)
            if columns and required.keys() <= columns.keys():
                _check_spelling(sheet.path, header, columns, wanted)
                below = (line for line in lines if line[1] != header)
                return [_row(sheet, line, len(header), columns, wanted) for line in below]
            nearest = max(nearest, columns, key=len)
    raise NoHeaderError(sheet.path, required, [n for n in required if n not in nearest])


def _row(
    sheet: Sheet, line: Line, width: int, columns: dict[str, int], wanted: Aliases
) -> TableRow:
    number, cells = line
    place = f"{sheet.name}, line {number}" if sheet.name else f"line {number}"
    if any(cells[width:]):
        raise InputError(
            f"{sheet.path}, {place}: more cells than the header has. "
            "Put quotes around text that holds the separator."
        )
    cells = cells + [""] * width
    named = {name: cells[columns[name]] if name in columns else "" for name in wanted}
    return TableRow(named, sheet.path, place)


def _find_columns(header: list[str], wanted: Aliases, path: Path) -> dict[str, int]:
    cells = [_plain(cell) for cell in header]
    columns = {}
    for name, aliases in wanted.items():
        found = next((a for a in map(_plain, [name, *aliases]) if a in cells), None)
        if found is None:
            continue
        if cells.count(found) > 1:
            raise InputError(f"{path}: two columns are called {found}. Rename one.")
        columns[name] = cells.index(found)
    return columns


def _check_spelling(
    path: Path, header: list[str], columns: dict[str, int], wanted: Aliases
) -> None:
    """A misspelt optional column would be ignored, and without `patient` a split leaks."""
    unused = {_plain(cell): cell for at, cell in enumerate(header) if at not in columns.values()}
    for name in wanted:
        if name in columns or len(name) < LONG_NAME:
            continue
        if close := get_close_matches(_plain(name), unused, n=1, cutoff=MISSPELT_LIKENESS):
            raise InputError(
                f"{path}: the column {unused[close[0]]!r} looks like {name}. Call it that, or "
                "something less alike."
            )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
