"""A table's cells as text for the page, and as numbers for CSV."""

from midslice.evaluation.statistics import Estimate
from midslice.report.parts import Cell, Compound, Plain, Share, Table
from midslice.tables import stamped, table_bytes

SIGNIFICANT_DIGITS = 6


def shown(cell: Cell, column: str = "") -> str:
    share = isinstance(column, Share)
    if isinstance(cell, Compound):
        return cell.text
    if isinstance(cell, Estimate):
        value, low, high = (f"{100 * end:z.1f}" if share else f"{end:z.2f}" for end in cell)
        return f"{value}{'%' * share} {bracket(low, high)}"
    if isinstance(cell, float):
        if share:
            return f"{cell:z.1%}"
        return f"{cell:.3f}" if cell == 0 or abs(cell) >= 0.0005 else f"{cell:.1e}"
    return f"{cell:,}" if isinstance(cell, int) else cell or ""


def bracket(low: str, high: str) -> str:
    """With no-break spaces, so that a narrow column keeps an interval on one line."""
    return f"({low}\xa0to\xa0{high})"


def sorted_by(cell: Cell) -> Plain:
    return next(iter(_values(cell).values()))


def csv_bytes(table: Table, headings: list[str]) -> bytes:
    """With each part of a cell, such as a value and its two bounds, in a column of its own."""
    rows = [list(map(_values, row)) for row in table.rows]
    columns = [
        (place, part)
        for place in range(len(headings))
        for part in dict.fromkeys(part for row in rows for part in row[place]) or [""]
    ]
    header = [f"{headings[place]} {part}".strip() for place, part in columns]
    values = ([_rounded(row[place].get(part)) for place, part in columns] for row in rows)
    return table_bytes(*stamped(header, values))


def _values(cell: Cell) -> dict[str, Plain]:
    if isinstance(cell, Estimate):
        return {"": cell.value, "low": cell.low, "high": cell.high}
    return cell.values if isinstance(cell, Compound) else {"": cell}


def _rounded(value: Plain) -> Plain:
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if isinstance(value, float) else value
