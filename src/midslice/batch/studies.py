"""Pick every study's slices, and write the tables, the review page and the exports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from midslice.batch.finished import Finished, selections
from midslice.batch.folder import OutputFolder
from midslice.batch.journal import StudyEntry
from midslice.batch.result import Prediction
from midslice.batch.study import StudyWork
from midslice.batch.summary import StudySummary
from midslice.batch.workers import feeding_a_gpu
from midslice.errors import InputError, listed
from midslice.export.catalogue import Export
from midslice.files import read_json
from midslice.labels.matching import LabelledStudy
from midslice.labels.studies import read_label_file
from midslice.packed import Spool
from midslice.parallel import forked_map
from midslice.plan.code import installed_key
from midslice.prediction.findings import Findings
from midslice.prediction.picker import Picker
from midslice.prediction.rows import DiscRow, SelectionRow
from midslice.progress import shown_map
from midslice.scans.find import IndexedStudy, index_studies
from midslice.scans.pseudonyms import is_among

PAGE = "review.html"


def pick_studies(
    root: Path,
    folder: OutputFolder,
    picker: Picker,
    *,
    review: bool = True,
    workers: int | None = None,
    known: Mapping[str, Findings] | None = None,
) -> Prediction:
    """`known` holds, by pseudonym, picks that this picker has made elsewhere."""
    headers = partial(shown_map, workers=workers, title="Batches of headers")
    studies = index_studies(root, folder.run.reading, map=headers)
    labels, notes = _labels(studies, root, folder)
    work = StudyWork(
        folder,
        picker,
        installed_key(),
        # A page that an earlier run wrote must not go stale.
        review or ((folder.path / PAGE).exists() and not folder.afresh),
        _training_patients(studies, picker, workers),
        labels,
        known or {},
    )
    if folder.afresh:
        _drop_page(folder.path)
    folder.begin()
    if picker.model and picker.model.device == "cuda" and known is None:
        ready = shown_map(work.prepare, studies, workers=feeding_a_gpu(workers), title="Network")
        found = {one.result.study.pseudonym: work.finish(one) for one in ready if one}
        work = replace(work, known=found)
    finished, spool = [], Spool()
    for study in shown_map(work, studies, workers=workers, title="Studies"):
        study.rows.move_to(spool)
        finished.append(study)

    _write_tables(folder, finished, bool(labels))
    if work.review:
        _write_page(folder, finished, f"Picked by {picker.title}.")
    folder.sweep({study.entry for study in finished})
    if folder.run.neighbours and not folder.run.exports:
        notes.append("No neighbours were written, because no --export was given.")
    return Prediction(
        folder.path / "selections.csv",
        partial(selections, finished),
        picker.title,
        [study.summary for study in finished],
        [study.failed_exports for study in finished if study.failed_exports],
        notes + folder.notes,
        [folder.path / name for name in folder.run.exports if (folder.path / name).is_dir()],
    )


def _labels(
    studies: list[IndexedStudy], root: Path, folder: OutputFolder
) -> tuple[dict[str, LabelledStudy], list[str]]:
    if folder.run.labels is None:
        return {}, []
    table = read_label_file(root, Path(folder.run.labels))
    cohort = table.match((study.load() for study in table.concerns(studies)), root)
    if cohort.problems:
        raise InputError(listed("Some labels cannot be right:", cohort.problems))
    unused = [f"{one.name}: {one.reason}" for one in cohort.left_out if one.labelled]
    unused += [f"{one.study.name}: {why}" for one in cohort.studies for why in one.lost.values()]
    if not cohort.studies:
        raise InputError(listed(f"No label in {table.path} is of a study in {root}.", unused))
    notes = [f"The reviewed labels are those of {table.path}.", *cohort.notes]
    notes += [listed("Labels that could not be used:", unused)] if unused else []
    return {labelled.study.name: labelled for labelled in cohort.studies}, notes


def _training_patients(
    studies: Sequence[IndexedStudy], picker: Picker, workers: int | None
) -> frozenset[str]:
    if not picker.model:
        return frozenset()
    seen = frozenset(picker.model.saved.card.training_data.pseudonyms)
    trained_on = forked_map(lambda study: is_among(study.load(), seen), studies, workers)
    return frozenset(study.patient for study in compress(studies, trained_on))


def _drop_page(out: Path) -> None:
    from midslice.review.released import keep_released_page

    keep_released_page(out)
    (out / PAGE).unlink(missing_ok=True)


def _entry(folder: OutputFolder, study: Finished) -> StudyEntry:
    """Read again when it is needed, so that memory does not grow with the number of files."""
    return StudyEntry.model_validate(read_json(folder.entry(study.entry)))


def _write_page(folder: OutputFolder, finished: Iterable[Finished], heading: str) -> None:
    from midslice.review.cards import Card
    from midslice.review.page import write_page

    written = filter(None, (_entry(folder, study).card for study in finished))
    write_page((Card.model_validate(card.content) for card in written), folder.path, heading)


def _write_tables(folder: OutputFolder, finished: list[Finished], reviewed: bool) -> None:
    def manifest(name: Export) -> Iterator[Mapping[str, object]]:
        return (row for study in finished for row in study.rows.load().manifests[name])

    tables: dict[str, tuple[Sequence[str], Iterable[Mapping[str, object]]]] = {}
    for name in folder.run.exports:
        if columns := [*{key: None for row in manifest(name) for key in row}]:
            tables[f"{name}/manifest.csv"] = columns, manifest(name)
    tables["skipped.csv"] = (
        ("study", "path", "reason"),
        (
            {"study": study.summary.study, "path": path, "reason": reason}
            for study in finished
            for path, reason in _entry(folder, study).skipped
        ),
    )
    if any(study.has_discs for study in finished):
        discs = (row._asdict() for study in finished for row in study.rows.load().discs)
        tables["discs.csv"] = DiscRow._fields, discs
    tables["studies.csv"] = StudySummary._fields, (study.summary._asdict() for study in finished)
    columns = list(SelectionRow.__annotations__)
    if reviewed:
        automatic = (row for study in finished for row in study.rows.load().automatic)
        tables["automatic.csv"] = columns, automatic
    # Last, since other programs take it to mean that the run has ended.
    tables["selections.csv"] = columns, selections(finished)
    folder.drop_tables_but(tables)
    for file, table in tables.items():
        folder.write_table(file, *table)
