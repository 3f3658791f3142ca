"""Tables that users write or open: CSV and Excel in, CSV out."""

import csv
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from types import MappingProxyType

from midslice.errors import InputError
from midslice.files import write_whole

MAX_TABLE_BYTES = 100 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
HEADER_WITHIN_ROWS = 30
# One slip in seven letters. Shorter names are too like other words.
LONG_NAME = 7
MISSPELT_LIKENESS = 0.85
SEPARATORS = ",;\t|"
EXCEL_SUFFIXES = (".xlsx", ".xlsm")

# A leading apostrophe makes a spreadsheet show the rest as text.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

Aliases = Mapping[str, Sequence[str]]
Line = tuple[int, list[str]]


class Row(dict[str, str]):
    """Trimmed cells by column name. An optional column that the table lacks reads as ""."""

    def __init__(self, cells: Mapping[str, str], line: int) -> None:
        super().__init__(cells)
        self.line = line


def read_table(
    path: Path, required: Aliases, optional: Aliases = MappingProxyType({})
) -> list[Row]:
    """The rows below the header. Each mapping gives a column's name and its other names."""
    wanted = {**required, **optional}
    nearest: dict[str, int] = {}
    for lines in _readings(path):
        for _, header in itertools.islice(lines, HEADER_WITHIN_ROWS):
            columns = _find_columns(header, wanted, path)
            if columns and required.keys() <= columns.keys():
                _check_spelling(path, header, columns, wanted)
                return [
                    _row(path, line, header, columns, wanted) for line in lines if line[1] != header
                ]
            nearest = max(nearest, columns, key=len)
    missing = ", ".join(name for name in required if name not in nearest)
    raise InputError(
        f"{path}: no header row names the columns {', '.join(required)}. Missing: {missing}."
    )


def read_lines(path: Path) -> list[Line]:
    """The filled rows of a table with no header, each with its line number."""
    return max(map(list, _readings(path)), key=lambda lines: sum(len(row) for _, row in lines))


def write_table(
    path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object] | Sequence[object]]
) -> None:
    write_whole(path, table_bytes(columns, rows))


def table_bytes(
    columns: Sequence[str], rows: Iterable[Mapping[str, object] | Sequence[object]]
) -> bytes:
    """CSV in which no text is a formula. None and missing keys give empty cells."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_cell, columns))
    for row in rows:
        values = [row.get(name) for name in columns] if isinstance(row, Mapping) else row
        writer.writerow(map(as_cell, values))
    return text.getvalue().encode(errors="backslashreplace")


def as_cell(value: object) -> str:
    text = "" if value is None else str(value).replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def whole_number(text: str) -> int | None:
    """The value of `7`, `0007` or a spreadsheet's `7.0`; None for anything else."""
    match = re.fullmatch(r"([0-9]{1,18})([.,]0{1,2})?", text)
    return int(match[1]) if match else None


def _from_cell(text: str) -> str:
    text = text.strip("\0").strip()
    return text[1:].strip() if text.startswith("'") and _FORMULA.match(text) else text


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


def _row(
    path: Path, line: Line, header: list[str], columns: dict[str, int], wanted: Aliases
) -> Row:
    number, cells = line
    if any(cells[len(header) :]):
        raise InputError(
            f"{path}, line {number}: more cells than the header has. "
            "Put quotes around text that holds the separator."
        )
    cells = cells + [""] * len(header)
    return Row({name: cells[columns[name]] if name in columns else "" for name in wanted}, number)


def _readings(path: Path) -> Iterator[Iterator[Line]]:
    """The ways to read the file as rows: one for each sheet, or for each separator."""
    if not path.is_file():
        raise InputError(f"{path}: no such table.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: this kind of workbook is not read. Save it as .xlsx or CSV.")
    _check_size(path, path.stat().st_size)
    if path.suffix.lower() in EXCEL_SUFFIXES:
        yield from (iter(sheet) for sheet in _sheets(path))
        return
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    for separator in SEPARATORS:
        yield _filled(path, _csv_rows(path, text, separator))


def _csv_rows(path: Path, text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if reader.line_num > start and _has_open_quote(text, cells):
                raise csv.Error("a quote is never closed")
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {start}: {error}.") from error


def _has_open_quote(text: str, cells: list[str]) -> bool:
    """Such a quote swallows the rest of the file into one cell."""
    return text.endswith('"' + cells[-1])


def _sheets(path: Path) -> list[list[Line]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(entry.file_size for entry in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = []
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()
                rows = (["" if v is None else str(v) for v in row] for row in sheet.values)
                sheets.append(list(_filled(path, enumerate(rows, start=1))))
            return sheets
    except InputError:
        raise
    except Exception as error:  # openpyxl has no one error for a damaged workbook
        raise InputError(f"{path}: not a readable Excel workbook ({error}).") from error


def _filled(path: Path, lines: Iterable[Line]) -> Iterator[Line]:
    for number, cells in lines:
        if number > MAX_ROWS or len(cells) > MAX_COLUMNS:
            raise InputError(
                f"{path}: past the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns."
            )
        cells = [_from_cell(cell) for cell in cells]
        if any(cells):
            yield number, cells


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: past the limit of {MAX_TABLE_BYTES // 2**20} MB for a table.")
