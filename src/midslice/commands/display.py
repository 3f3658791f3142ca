"""What the commands print. Users' text is never read as markup."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from midslice.errors import listed

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str, style: str | None = None) -> None:
    # A file name may hold control characters, or bytes that are no text.
    console.print("".join(c if c.isprintable() or c == "\n" else "?" for c in text), style=style)


def show_list(heading: str, lines: list[str]) -> None:
    if lines:
        say(listed(heading, lines))


def show_score(rows: list[dict[str, Any]]) -> None:
    headings = ("Level", "By", "Discs", "Exact %", "Within 1 %", "mm", "Wrong\nlevel", "No\npick")
    for scanner, own in groupby(rows, key=lambda row: row["scanner"]):
        table = Table(*headings, box=box.SIMPLE_HEAD, padding=0, show_edge=False)
        for row in own:
            table.add_row(
                row["level"],
                row["way"],
                str(row["discs"]),
                _with_interval(row, "exact"),
                _with_interval(row, "within_one"),
                "" if row["error_mm"] is None else f"{row['error_mm']:.1f}",
                f"{row['wrong_level']:.1%}",
                f"{row['undecided']:.1%}",
            )
        say(f"Scanner: {scanner}", "bold")
        console.print(table, soft_wrap=False)
    if (found := rows[0]["missing_found"]) is not None:
        say(f"Of the discs that were not scanned, {found:.0%} were called not_covered.")


def _with_interval(row: Mapping[str, Any], name: str) -> str:
    mean, low, high = (100 * row[name + end] for end in ("", "_low", "_high"))
    return f"{mean:.1f} ({low:.0f}-{high:.0f})"
