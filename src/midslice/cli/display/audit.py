"""What `score` and `agree` print."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, cast

from rich import box
from rich.table import Table

from midslice.cli.display.text import console, say, show_list

if TYPE_CHECKING:
    from midslice.commands.agree import Agreement
    from midslice.commands.score import Score

SYNTHETIC = "These scans are synthetic, so the figures say nothing about real patients."
INTERVALS = "Brackets hold 95% intervals over patients."


def show_json(measured: "Score | Agreement") -> None:
    print(json.dumps(vars(measured), indent=2))


def show_score(measured: "Score") -> None:
    headings = ("Level", "By", "Discs", "Exact %", "Within 1 %", "mm", "Wrong\nlevel", "No\npick")
    # Geometry is no baseline for itself, nor where it picks nothing.
    baseline = not measured.by_geometry and measured.rows[1]["undecided"] < 1
    shown = [row for row in measured.rows if row["way"] == "picks" or baseline]
    shown = [row for row in shown if "all" in (row["scanner"], row["level"])]
    for scanner, own in groupby(shown, key=lambda row: row["scanner"]):
        say(f"Scanner: {scanner}", "bold")
        rows = (
            [
                *(row["level"], row["way"], str(row["discs"])),
                *(_with_interval(row, name) for name in ("exact", "within_one")),
                "" if row["error_mm"] is None else f"{row['error_mm']:.1f}",
                *(f"{row['wrong_level']:.1%}", f"{row['undecided']:.1%}"),
            ]
            for row in own
        )
        _show_table(headings, rows)
    say(f"{INTERVALS} A disc with no pick is a miss.")
    if gain := measured.gain_over_geometry:
        say(
            f"The picks differ from geometry by {100 * gain['difference']:+z.1f} points of exact "
            f"slices ({100 * gain['low']:z.1f} to {100 * gain['high']:z.1f})."
        )
    if (found := measured.rows[0]["missing_found"]) is not None:
        say(f"Of the discs that were not scanned, {found:.0%} were called not_covered.")
    for note in [*measured.notes, *[SYNTHETIC] * measured.synthetic]:
        say(note)
    show_list(f"Left out ({len(measured.left_out)}):", measured.left_out)
    if measured.report:
        say(f"Wrote {measured.report}, with its tables and figures.")


def show_agreement(measured: "Agreement") -> None:
    headings = ("Level", "Discs", "Exact %", "Within 1 %", "Same level %", "Distance mm")
    rows = (
        [
            *(row["level"], str(row["discs"])),
            *(_with_interval(row, name) for name in ("exact", "within_one", "same_level")),
            _with_interval(row, "distance_mm", scale=1, digits=1),
        ]
        for row in measured.rows
    )
    _show_table(headings, rows)
    say(f"{INTERVALS} Patients: {measured.rows[0]['patients']}.")
    if measured.both_not_scanned:
        say(
            f"Discs that both call not scanned, which are not counted: {measured.both_not_scanned}."
        )
    if measured.synthetic:
        say(SYNTHETIC)
    show_list(f"Not compared ({len(measured.left_out)}):", measured.left_out)
    say(f"Disagreements: {len(measured.disagreements)}", "bold")
    for one in measured.disagreements:
        first, second = (
            f"slice {number}" if number else "not scanned"
            for number in (one["first_slice"], one["second_slice"])
        )
        apart = "" if one["distance_mm"] is None else f", {one['distance_mm']:.1f} mm apart"
        say(f"  {one['study']}, {one['level']}: {first} against {second}{apart}")


def _show_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headings, box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    for row in rows:
        table.add_row(*row)
    console.print(table, soft_wrap=False)


def _with_interval(row: Mapping[str, object], name: str, scale: int = 100, digits: int = 0) -> str:
    if row[name] is None:
        return ""
    mean, low, high = (scale * cast(float, row[name + end]) for end in ("", "_low", "_high"))
    return f"{mean:.1f} ({low:.{digits}f}-{high:.{digits}f})"
