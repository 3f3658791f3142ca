"""What the commands print. Users' text is never read as markup."""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table

from midslice.errors import listed

if TYPE_CHECKING:
    from midslice.batch.result import Prediction

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str, style: str | None = None) -> None:
    # A file name may hold control characters, or bytes that are no text.
    console.print("".join(c if c.isprintable() or c == "\n" else "?" for c in text), style=style)


def show_list(heading: str, lines: list[str]) -> None:
    if lines:
        say(listed(heading, lines))


def show_prediction(done: "Prediction") -> None:
    counts = ", ".join(f"{count} {status}" for status, count in done.statuses.most_common())
    say(f"Picked by {done.method}." if done.studies else f"Classified by {done.method}.")
    if done.studies:
        outcomes = Counter(study.outcome for study in done.studies)
        found, read = len(done.studies), len(done.studies) - outcomes["unreadable"]
        say(
            f"Studies: {found} found, {read} read; {outcomes['picked']} picked, "
            f"{outcomes['for_review']} for review, {outcomes['declined']} declined, "
            f"{outcomes['failed'] + outcomes['unreadable']} failed."
        )
    say(f"{'Discs' if done.studies else 'Pictures'}: {counts}.")
    by_geometry = {row["study"] for row in done.rows if row.get("method") == "geometry"}
    if by_geometry:
        say(f"Studies picked by geometry alone, whose levels need review: {len(by_geometry)}.")
    if reviewed := sum(row.get("method") == "reviewed" for row in done.rows):
        say(f"Discs with reviewed labels: {reviewed}.")
    for status in ("unfamiliar", "failed"):
        rows = [row for row in done.rows if row["status"] == status]
        causes = {f"{row.get('study') or row['file']}: {row['reason']}": None for row in rows}
        show_list(f"{status.capitalize()}:", list(causes))
    unread = [f"{one.study}: {one.unread_files}" for one in done.studies if one.unread_files]
    show_list("Files that look like scans but could not be read (see skipped.csv):", unread)
    show_list("Exports that failed:", done.failed_exports)
    for note in done.notes:
        say(note)
    page = done.table.with_name("review.html")
    say(f"Wrote {done.table}" + (f". Review the picks in {page}." if page.exists() else "."))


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
