"""What `predict` prints."""

from collections import Counter

from midslice.batch.result import Prediction
from midslice.cli.display.text import say, show_list


def show_prediction(done: Prediction) -> None:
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
    by_geometry, reviewed = set(), 0
    causes: dict[str, dict[str, None]] = {"unfamiliar": {}, "failed": {}}
    for row in done.each_row():
        if row.get("method") == "geometry" and row["file"]:
            by_geometry.add(row["study"])
        reviewed += row.get("method") == "reviewed"
        if row["status"] in causes:
            causes[row["status"]][f"{row.get('study') or row['file']}: {row['reason']}"] = None
    if by_geometry:
        say(f"Studies picked by geometry alone, whose levels need review: {len(by_geometry)}.")
    if reviewed:
        say(f"Discs with reviewed labels: {reviewed}.")
    for status, lines in causes.items():
        show_list(f"{status.capitalize()}:", list(lines))
    unread = [f"{one.study}: {one.unread_files}" for one in done.studies if one.unread_files]
    show_list("Files that look like scans but could not be read (see skipped.csv):", unread)
    show_list("Exports that failed:", done.failed_exports)
    for note in done.notes:
        say(note)
    if done.exports:
        say(f"The exports are in {', '.join(map(str, done.exports))}.")
    page = done.table.with_name("review.html")
    say(f"Wrote {done.table}" + (f". Review the picks in {page}." if page.exists() else "."))
