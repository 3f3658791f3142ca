"""Tables that users write or open: CSV and Excel in, CSV out."""

import csv
import io
import itertools
import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from numbers import Number
from pathlib import Path
from types import MappingProxyType
from typing import BinaryIO

from midslice.errors import InputError, located
from midslice.files import write_whole

log = logging.getLogger(__name__)

MAX_TABLE_BYTES = 100 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
HEADER_WITHIN_ROWS = 30
# One slip in seven letters. Shorter names are too like other words.
LONG_NAME = 7
MISSPELT_LIKENESS = 0.85
SEPARATORS = ",;\t|"
EXCEL_SUFFIXES = (".xlsx", ".xlsm")
# What R, pandas, SAS, databases and spreadsheets write for an empty cell.
MISSING = ("na", "n/a", "n.a.", "#n/a", "nan", "<na>", "null", "\\n", ".", "?")

# A leading apostrophe makes a spreadsheet show the rest as text.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# How a table spells a byte of a file name that is not UTF-8.
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")

Aliases = Mapping[str, Sequence[str]]
Line = tuple[int, list[str]]
Opener = Callable[[Path], BinaryIO]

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


@dataclass(frozen=True)
class Sheet:
    """A CSV file's text, or the filled rows of one sheet of a workbook."""

    path: Path
    content: str | list[Line]
    name: str = ""
    """Such as "sheet 2". Empty unless the workbook has several that are filled."""

    def lines(self) -> list[Line]:
        """The filled rows, each with its line number."""
        return max(map(list, self._readings()), key=lambda lines: sum(len(c) for _, c in lines))

    def rows(self, required: Aliases, optional: Aliases = NO_COLUMNS) -> list[TableRow]:
        wanted = {**required, **optional}
        nearest: dict[str, int] = {}
        for lines in self._readings():
            for _, header in itertools.islice(lines, HEADER_WITHIN_ROWS):
                columns = _find_columns(header, wanted, self.path)
                if columns and required.keys() <= columns.keys():
                    _check_spelling(self.path, header, columns, wanted)
                    below = (line for line in lines if line[1] != header)
                    return [self._row(line, len(header), columns, wanted) for line in below]
                nearest = max(nearest, columns, key=len)
        raise NoHeaderError(self.path, required, [n for n in required if n not in nearest])

    def _readings(self) -> Iterator[Iterator[Line]]:
        """Text is read with each separator in turn."""
        if isinstance(self.content, str):
            for separator in SEPARATORS:
                yield _filled(self.path, _csv_rows(self.path, self.content, separator))
        else:
            yield iter(self.content)

    def _row(self, line: Line, width: int, columns: dict[str, int], wanted: Aliases) -> TableRow:
        number, cells = line
        place = f"{self.name}, line {number}" if self.name else f"line {number}"
        if any(cells[width:]):
            raise InputError(
                f"{self.path}, {place}: more cells than the header has. "
                "Put quotes around text that holds the separator."
            )
        cells = cells + [""] * width
        named = {name: cells[columns[name]] if name in columns else "" for name in wanted}
        return TableRow(named, self.path, place)


def read_table(
    path: Path, required: Aliases, optional: Aliases = NO_COLUMNS, opener: Opener | None = None
) -> list[TableRow]:
    """The rows below the header, on every sheet. A mapping gives each column's other names."""
    sheets = read_sheets(path, opener)
    rows, lacking = [], []
    for sheet in sheets:
        try:
            rows += sheet.rows(required, optional)
        except NoHeaderError as error:
            lacking.append((sheet, error))
    if len(lacking) == len(sheets):
        raise min((error for _, error in lacking), key=lambda error: len(error.missing))
    for sheet, refusal in lacking:
        missing = " or ".join(refusal.missing)
        log.warning("%s: %s is not read, as it has no column %s.", path, sheet.name, missing)
    return rows


def read_lines(path: Path) -> list[Line]:
    """The filled rows of a table with no header, each with its line number."""
    return [line for sheet in read_sheets(path) for line in sheet.lines()]


def read_sheets(path: Path, opener: Opener | None = None) -> list[Sheet]:
    """At least one. An opener can reach a table that is no plain file, such as one in a zip."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: this kind of workbook is not read. Save it as .xlsx or CSV.")
    if not (opener or path.is_file()):
        raise InputError(f"{path}: no such table.")
    try:
        with located(path), opener(path) if opener else path.open("rb") as file:
            data = file.read(MAX_TABLE_BYTES + 1)
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such table.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    _check_size(path, len(data))
    if path.suffix.lower() in EXCEL_SUFFIXES:
        filled = {n: lines for n, lines in enumerate(_workbook(path, data), 1) if lines} or {1: []}
        several = len(filled) > 1
        return [Sheet(path, lines, f"sheet {n}" if several else "") for n, lines in filled.items()]
    try:
        return [Sheet(path, io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read())]
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx.") from error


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
    return text.getvalue().encode()


def as_cell(value: object) -> str:
    """Valid UTF-8 that `read_table` turns back into the value, and that is never a formula."""
    text = "" if value is None else str(value).replace("\r", "\n")
    text = text.encode(errors="backslashreplace").decode()
    return f"'{text}" if not isinstance(value, Number) and _needs_apostrophe(text) else text


def whole_number(text: str) -> int | None:
    """The value of `7`, `0007`, a spreadsheet's `7.0` or R's `1e+05`; None for anything else."""
    if match := re.fullmatch(r"(\d{1,18})([.,]0{1,2})?", text):
        return int(match[1])
    if re.fullmatch(r"\d(\.\d{1,17})?[eE]\+(0?\d|1[0-7])", text) and Decimal(text) % 1 == 0:
        return int(Decimal(text))
    return None


def _needs_apostrophe(text: str) -> bool:
    """Whether it would be taken for a formula, or for an empty cell."""
    formula = _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return bool(formula) or text.lstrip("'").casefold() in MISSING


def _from_cell(text: str) -> str:
    text = text.strip("\0").strip()
    if text.casefold() in MISSING:
        return ""
    if text.startswith("'") and _needs_apostrophe(text):
        text = text[1:].strip()
    return _ESCAPED_BYTE.sub(lambda byte: chr(int(byte[1], 16)), text) if "\\" in text else text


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


def _workbook(path: Path, data: bytes) -> list[list[Line]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_size(path, sum(entry.file_size for entry in archive.infolist()))
        with io.BytesIO(data) as file, warnings.catch_warnings(action="ignore"):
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
