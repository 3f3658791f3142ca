"""A run's outcome for each study, as studies.csv lists it."""

from typing import Literal, NamedTuple

from midslice.prediction.rows import SelectionRow


class StudySummary(NamedTuple):
    study: str
    pseudonym: str
    outcome: Literal["picked", "for_review", "declined", "failed", "unreadable"]
    picks: int
    for_review: int
    reason: str
    unread_files: int


def summarise(rows: list[SelectionRow], unread_files: int, readable: bool) -> StudySummary:
    picked = [row for row in rows if row["status"] in ("selected", "uncertain")]
    doubted = [
        row
        for row in rows
        if row["status"] == "uncertain" or (row["status"] == "not_covered" and row["doubt"])
    ]
    failed = [row for row in rows if row["status"] == "failed"]
    summary = StudySummary(
        rows[0]["study"],
        rows[0]["pseudonym"],
        "picked",
        len(picked),
        len(doubted),
        "",
        unread_files,
    )
    if failed:
        outcome: Literal["failed", "unreadable"] = "failed" if readable else "unreadable"
        return summary._replace(outcome=outcome, reason=failed[0]["reason"])
    if not picked:
        return summary._replace(outcome="declined", reason=rows[-1]["reason"])
    if doubted:
        return summary._replace(outcome="for_review", reason=doubted[0]["reason"])
    return summary
