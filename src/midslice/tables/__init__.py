"""Tables that users write or open: CSV and Excel in, CSV out."""

from midslice.tables.cells import MISSING, as_cell, whole_number
from midslice.tables.reading import TableRow, read_table
from midslice.tables.sheets import read_lines
from midslice.tables.writing import stamped, table_bytes, write_rows, write_table

__all__ = [
    "MISSING",
    "TableRow",
    "as_cell",
    "read_lines",
    "read_table",
    "stamped",
    "table_bytes",
    "whole_number",
    "write_rows",
    "write_table",
]
