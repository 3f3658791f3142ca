"""One study's share of a run: its picks, its card and its exports, each made only if it is due."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from midslice.batch.finished import Finished, TableRows
from midslice.batch.folder import SCRATCH, OutputFolder, remove_written
from midslice.batch.journal import Mark, StudyEntry, Written, key_of_files, recall
from midslice.batch.summary import summarise
from midslice.errors import InputError
from midslice.export.catalogue import Export, export_study
from midslice.files import json_bytes, key_of, remove, write_whole
from midslice.labels.matching import LabelledStudy
from midslice.packed import Packed
from midslice.prediction.findings import Findings
from midslice.prediction.picker import Picker, Prepared
from midslice.prediction.reviewed import with_labels
from midslice.prediction.rows import disc_rows
from midslice.prediction.study import StudyPicks
from midslice.scans.choose import skipped_files
from midslice.scans.find import IndexedStudy
from midslice.scans.readers.archives import source_file

NOT_EXPORTED = "Not exported"


@dataclass(frozen=True)
class StudyWork:
    folder: OutputFolder
    picker: Picker
    code: str
    """A key of the source that picks and writes."""
    review: bool = True
    training_patients: frozenset[str] = frozenset()
    labels: Mapping[str, LabelledStudy] = field(default_factory=dict)
    """By the study's name."""
    known: Mapping[str, Findings] = field(default_factory=dict)
    """By pseudonym, the picks that were made elsewhere: on a GPU, or by a pipeline's jobs."""

    def __call__(self, indexed: IndexedStudy) -> Finished:
        study = indexed.load()
        series = self.picker.series_of(study)
        path = self._entry_of(series)
        earlier = recall(path)
        findings = self.known.get(study.pseudonym)
        if findings is None and earlier and earlier.findings.lasting:
            findings = earlier.findings
        result = (
            findings.into(series) if findings else self.picker.finish(self.picker.prepare(series))
        )
        skipped = skipped_files(study, result.axial, result.sagittal)
        entry = StudyEntry(
            findings=findings or Findings.of(result),
            skipped=[(str(file.path), file.reason) for file in skipped],
        )
        in_training = study.patient in self.training_patients
        if self.review:
            entry.card = self._card(result, in_training, earlier.card if earlier else None)
        final = result
        if labelled := self.labels.get(study.name):
            final = with_labels(result, labelled.axial, labelled.slices)
        for name in self.folder.run.exports:
            entry.exports[name] = self._export(
                name, final, earlier.exports.get(name) if earlier else None
            )
        if entry != earlier:
            write_whole(path, json_bytes(entry.model_dump(mode="json")))
            remove_written(self.folder.path, set(earlier.wrote if earlier else ()) - {*entry.wrote})

        rows = final.rows
        automatic = rows if final is result else result.rows
        for row in (*rows, *automatic):
            row["in_training"] = in_training
        problems = {name: one.problem for name, one in entry.exports.items() if one.problem}
        note = " ".join(f"{NOT_EXPORTED} as {name}: {why}" for name, why in problems.items())
        for row in rows if note else ():
            row["notes"] = f"{row['notes']} {note}".strip()
        discs = []
        if result.sagittal and self.picker.method != "geometry":
            discs = disc_rows(study, result.spine, result.movement, result.saw_sagittal)
        manifests = {name: written.content for name, written in entry.exports.items()}
        unread = sum(file.unread for file in study.skipped)
        return Finished(
            path.stem,
            summarise(rows, unread, readable=not study.problem),
            note and f"{study.name}: {note}",
            bool(discs),
            Packed(TableRows(rows, automatic, discs, manifests)),
        )

    def prepare(self, indexed: IndexedStudy) -> Prepared | None:
        """The work before the network's, unless the study has its picks."""
        series = self.picker.series_of(indexed.load())
        earlier = recall(self._entry_of(series))
        return None if earlier and earlier.findings.lasting else self.picker.prepare(series)

    def finish(self, prepared: Prepared) -> Findings:
        result = self.picker.finish(prepared)
        entry, path = StudyEntry(findings=Findings.of(result)), self._entry_of(result)
        if earlier := recall(path):
            entry = earlier.model_copy(update={"findings": entry.findings})
        write_whole(path, json_bytes(entry.model_dump(mode="json")))
        return entry.findings

    def _entry_of(self, chosen: StudyPicks) -> Path:
        study = chosen.study
        paths = [image.path for series in study.series for image in series.every_image]
        paths += [file.path for file in study.skipped if file.unread]
        # Settings, sample sheets and sidecars act only through the series that are then chosen.
        series = [*(chosen.axial.series if chosen.axial else ()), *chosen.sagittal]
        choice = [(one.weighting, repr(one.images[0]), len(one.images)) for one in series]
        identity = self.code, study.name, study.pseudonym, choice
        return self.folder.entry(key_of_files(map(source_file, paths), identity))

    def _card(self, result: StudyPicks, in_training: bool, earlier: Written | None) -> Written:
        key = key_of(result.rows, in_training)
        if earlier and earlier.holds(key, self.folder.path):
            return earlier
        from midslice.review.cards import write_card

        root = Path(self.folder.run.input)
        card = write_card(result, self.folder.path, root=root, in_training=in_training)
        return Written(key=key, files=card.wrote, content=card.model_dump(mode="json"))

    def _export(self, name: Export, result: StudyPicks, earlier: Written | None) -> Written:
        out, neighbours = self.folder.path, self.folder.run.neighbours or 0
        key = key_of(result.rows, neighbours)
        if earlier and earlier.holds(key, out):
            return earlier
        # Written aside, so that a failure leaves no part of a study behind.
        scratch = out / SCRATCH / f"{result.study.pseudonym}-{name}"
        try:
            rows = export_study(name, result, scratch, neighbours)
            files = []
            for file in sorted(filter(Path.is_file, scratch.rglob("*"))):
                files.append((name / file.relative_to(scratch)).as_posix())
                (out / files[-1]).parent.mkdir(parents=True, exist_ok=True)
                file.replace(out / files[-1])
        except InputError as error:
            return Written(key=key, content=[], problem=str(error))
        finally:
            remove(scratch)
        marks = {file: Mark.of(out / file) for file in files}
        return Written(key=key, files=files, marks=marks, content=rows)
