"""Pick every study's slices, and write selections.csv, the review page and the exports."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from midslice.commands.batch import Batch
from midslice.errors import InputError, attempt
from midslice.files import remove
from midslice.model.slices import GeometryPicker, ModelPicker, Prepared
from midslice.progress import shown_map
from midslice.review.cards import write_card
from midslice.review.page import write_page
from midslice.scans.axial import Axial
from midslice.scans.choose import choose_axial, choose_sagittal, skipped_files
from midslice.scans.find import read_studies
from midslice.scans.readers.archives import source_file
from midslice.scans.study import Study
from midslice.selection.picks import Pick
from midslice.settings.reading import Reading
from midslice.tables import write_table

Export = Literal["files", "nifti", "key-objects"]

NOT_EXPORTED = "Not exported"
COLUMNS = (
    *("study", "level", "status", "reason", "t1_file", "t2_file", "instance_number"),
    *("position_mm", "confidence", "frame", "candidate_file", "candidate_frame"),
    *("pseudonym", "scanner", "in_training", "notes"),
)


def pick_studies(
    root: Path,
    out: Path,
    picker: GeometryPicker | ModelPicker,
    reading: Reading,
    exports: Collection[Export],
    batch: Batch,
) -> tuple[Path, list[dict[str, Any]]]:
    def axial_of(study: Study) -> Axial | None:
        axial = attempt(choose_axial, study, picker.need)
        return axial if isinstance(axial, Axial) else None

    def prepare(study: Study) -> Prepared | InputError:
        return attempt(lambda: picker.prepare(study, choose_axial(study, picker.need)))

    def finish(study: Study, prepared: Prepared | InputError) -> dict[str, Any]:
        axial = axial_of(study) or Axial([])
        if isinstance(prepared, InputError):
            picks = [Pick(level, "failed", reason=str(prepared)) for level in picker.levels]
            prepared = Prepared()
        else:
            picks = picker.pick(study, axial, prepared)
        manifests, problems = {}, []
        for name in exports:
            # An earlier run may have picked a level that this one declines.
            remove(out / name / study.pseudonym)
            try:
                manifests[name] = _export(name, study, axial, picks, prepared, out)
            except InputError as error:
                problems.append(f"{NOT_EXPORTED} as {name}: {error}")
        study = replace(study, notes=[*study.notes, *axial.notes, *problems])
        trained = study.patient in training_patients
        card = write_card(study, axial, picks, out, prepared.planes, root=root, in_training=trained)
        pictures = [card[kind]["source"] for kind in ("sheet", "sagittal") if kind in card]
        exported = [path for name in exports for path in (out / name / study.pseudonym).glob("*")]
        return {
            "wrote": pictures + [path.relative_to(out).as_posix() for path in exported],
            "failed": bool(problems) or any(pick.status == "failed" for pick in picks),
            "rows": [{**_row(study, axial, pick), "in_training": trained} for pick in picks],
            "card": card,
            "manifests": manifests,
        }

    def entry(study: Study) -> Path:
        files = [source_file(image.path) for series in study.series for image in series.images]
        part = [study.name, study.pseudonym, study.notes, study.patient in training_patients]
        return batch.journal.entry(filter(Path.exists, files), part)

    headers = partial(shown_map, workers=batch.workers, title="Batches of headers")
    studies, skipped = [], []
    for study in read_studies(root, reading, map=headers):
        axial = axial_of(study)
        files = skipped_files(study, axial, choose_sagittal(study, axial))
        skipped += [(study.name, str(file.path), file.reason) for file in files]
        studies.append(replace(study, skipped=[]))
    batch.journal.begin()
    write_table(out / "skipped.csv", ("study", "path", "reason"), skipped)
    del skipped
    training_patients = {s.patient for s in studies if s.pseudonym in picker.training_studies}

    results = batch.run("Studies", studies, list(map(entry, studies)), prepare, finish)
    for name in exports:
        if listed := [row for result in results for row in result["manifests"].get(name, [])]:
            write_table(out / name / "manifest.csv", list(listed[0]), listed)
        else:
            remove(out / name / "manifest.csv")
    write_page([result["card"] for result in results], out, f"Picked by {picker.title}.")
    rows = [row for result in results for row in result["rows"]]
    write_table(out / "selections.csv", COLUMNS, rows)
    return out / "selections.csv", rows


def _row(study: Study, axial: Axial, pick: Pick) -> dict[str, Any]:
    row: dict[str, Any] = dict.fromkeys(COLUMNS) | {
        "study": study.name,
        "level": pick.level,
        "status": pick.status,
        "reason": pick.reason,
        "confidence": None if pick.confidence is None else round(pick.confidence, 4),
        "pseudonym": study.pseudonym,
        "scanner": study.scanner,
        "notes": " ".join(study.notes),
    }
    if pick.slice is not None:
        pair = axial.slices[pick.slice]
        row |= {
            "t1_file": pair.t1 and str(pair.t1.path),
            "t2_file": pair.t2 and str(pair.t2.path),
            "instance_number": pair.shown.instance_number,
            "frame": pair.shown.frame_number,
            "position_mm": round(pair.position_mm, 3) if study.has_geometry else None,
        }
    if pick.candidate is not None:
        image = axial.slices[pick.candidate].shown
        row |= {"candidate_file": str(image.path), "candidate_frame": image.frame_number}
    return row


def _export(
    name: Export, study: Study, axial: Axial, picks: list[Pick], prepared: Prepared, out: Path
) -> list[dict[str, Any]]:
    # Each has a slow library of its own to load.
    if name == "nifti":
        from midslice.export.nifti import export_nifti

        return export_nifti(study, axial, picks, prepared.alignments, out)
    if name == "key-objects":
        from midslice.export.key_objects import export_key_objects

        return export_key_objects(study, axial, picks, out)
    from midslice.export.files import export_files

    return export_files(study, axial, picks, out)
