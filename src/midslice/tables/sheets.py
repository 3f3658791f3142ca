"""A CSV file or an Excel workbook, as lines of cells."""

import csv
import io
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from midslice.errors import InputError, located
from midslice.tables.cells import from_cell

MAX_TABLE_BYTES = 100 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
SEPARATORS = ",;\t|"
EXCEL_SUFFIXES = (".xlsx", ".xlsm")
Line = tuple[int, list[str]]
Opener = Callable[[Path], BinaryIO]


@dataclass(frozen=True)
class Sheet:
    """A CSV file's text, or the filled rows of one sheet of a workbook."""

    path: Path
    content: str | list[Line]
    name: str = ""
    """Such as "sheet 2". Empty unless the workbook has several that are filled."""

    def lines(self) -> list[Line]:
        """The filled rows, each with its line number."""
        return max(map(list, self.readings()), key=lambda lines: sum(len(c) for _, c in lines))

    def readings(self) -> Iterator[Iterator[Line]]:
        """Text is read with each separator in turn."""
        if isinstance(self.content, str):
            for separator in SEPARATORS:
                yield _filled(self.path, _csv_rows(self.path, self.content, separator))
        else:
            yield iter(self.content)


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
        cells = [from_cell(cell) for cell in cells]
        if any(cells):
            yield number, cells


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: past the limit of {MAX_TABLE_BYTES // 2**20} MB for a table.")
