"""Tables as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from midslice.files import write_whole
from midslice.tables.cells import as_cell


def write_table(
    path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object] | Sequence[object]]
) -> None:
    write_whole(path, table_bytes(columns, rows))


def table_bytes(
    columns: Sequence[str], rows: Iterable[Mapping[str, object] | Sequence[object]]
) -> bytes:
    text = io.StringIO()
    write_rows(text, columns, rows)
    return text.getvalue().encode()


def write_rows(
    file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object] | Sequence[object]]
) -> None:
    """CSV in which no text is a formula. None and missing keys give empty cells."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(as_cell, columns))
    for row in rows:
        values = [row.get(name) for name in columns] if isinstance(row, Mapping) else row
        writer.writerow(map(as_cell, values))
