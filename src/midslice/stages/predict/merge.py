"""Merge the batches into the folder that `midslice predict` would write, and version its tables."""

from collections.abc import Iterable, Mapping, Sequence

from midslice.batch.folder import claimed, read_run
from midslice.batch.run import Run
from midslice.batch.studies import pick_studies
from midslice.batch.summary import StudySummary
from midslice.files import file_digest, write_whole
from midslice.plan.inventory import check_unchanged
from midslice.prediction.rows import DiscRow, SelectionRow, disc_rows
from midslice.scans.study import Study
from midslice.stages.ingest.user_files import check_scans_unchanged
from midslice.stages.predict.jobs import MergePicks
from midslice.stages.predict.pick import open_picker, read_findings
from midslice.stages.work import Work
from midslice.tables import stamped, table_bytes

# These name folders or files, which may name patients.
PRIVATE_COLUMNS = ("study", "t1_file", "t2_file", "file", "candidate_file", "notes")


def run(job: MergePicks, work: Work) -> None:
    known = read_findings(job.picks)
    picker = open_picker(job.method, job.files.model_copy(update={"device": "cpu"}))
    check_scans_unchanged(job.scans)
    reading = job.scans.reading
    if picker.need != "any":
        # `score` takes it from here, and another project's model may read other weightings.
        reading = reading.model_copy(update={"sequences": picker.need})
    asked = Run(
        input=str(job.scans.root.resolve()),
        reading=reading,
        model=picker.model and picker.model.saved.key,
        method=picker.method,
        at=picker.at,
        finder=picker.finder and file_digest(picker.finder),
        exports=job.exports,
        neighbours=job.neighbours,
        labels=job.labels and str(job.labels.absolute()),
    )
    earlier, marker = read_run(job.folder), job.marker(work.name)
    with claimed(job.folder, asked, overwrite=not (earlier and asked.picks_as(earlier))) as folder:
        # The command would keep an earlier run's exports and labels. Here the settings say all.
        folder.run = asked
        for old in marker.parent.glob("job-*"):
            old.unlink()
        done = pick_studies(
            job.scans.root, folder, picker, review=job.review, workers=work.workers, known=known
        )
        check_scans_unchanged(job.scans)
        if job.labels and job.labels_digest:
            check_unchanged(job.labels, job.labels_digest)
        write_whole(marker, b"")

    def publish(name: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
        shared = dict.fromkeys(["pseudonym", *columns])
        columns = [column for column in shared if column not in PRIVATE_COLUMNS]
        cells = sorted(([row[c] for c in columns] for row in rows), key=lambda row: str(row[0]))
        work.publish(f"picks/{name}", table_bytes(*stamped(columns, cells)))

    discs = [
        {**row._asdict(), "pseudonym": name}
        for name, found in known.items()
        if found.saw_sagittal
        for row in disc_rows(Study(name, "", name), found.spine, found.movement, readable=True)
    ]
    publish("selections.csv", list(SelectionRow.__annotations__), done.rows)
    publish("discs.csv", DiscRow._fields, discs)
    publish("studies.csv", StudySummary._fields, (study._asdict() for study in done.studies))

    for line in (*done.notes, *done.failed_exports):
        work.say(line)
    work.say(", ".join(f"{count:,} {status}" for status, count in done.statuses.most_common()))
    work.say(f"open {job.folder / 'review.html' if job.review else done.table}")
