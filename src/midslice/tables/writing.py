"""Tables as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from midslice import __version__
from midslice.files import write_whole
from midslice.tables.cells import as_cell

Row = Mapping[str, object] | Sequence[object]
Rows = Iterable[Row]


def stamped(columns: Sequence[str], rows: Rows) -> tuple[list[str], Rows]:
    """A table of results, with a last column that says which version wrote it."""
    return [*columns, "midslice_version"], ([*_values(r, columns), __version__] for r in rows)


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    write_whole(path, table_bytes(columns, rows))


def table_bytes(columns: Sequence[str], rows: Rows) -> bytes:
    text = io.StringIO()
    write_rows(text, columns, rows)
    return text.getvalue().encode()


def write_rows(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    """CSV in which no text is a formula. None and missing keys give empty cells."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(as_cell, columns))
    writer.writerows(map(as_cell, _values(row, columns)) for row in rows)


def _values(row: Row, columns: Sequence[str]) -> Sequence[object]:
    return [row.get(name) for name in columns] if isinstance(row, Mapping) else row
