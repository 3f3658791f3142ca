"""Pick the slices of one study or thousands, or classify pictures."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from midslice.arrays import Array
from midslice.backbones.hardware import resolve_device
from midslice.commands.batch import Batch
from midslice.commands.output import check_apart, claimed
from midslice.commands.selections import NOT_EXPORTED, Export, pick_studies
from midslice.errors import InputError
from midslice.model.folder import Model, open_model
from midslice.model.pictures import classify, prepare
from midslice.model.slices import GeometryPicker, ModelPicker
from midslice.pictures.files import find_pictures
from midslice.settings.reading import Reading
from midslice.tables import write_table
from midslice.training.task import Scorer

PICTURES_AT_ONCE = 16
PREDICTION_COLUMNS = ("file", "label", "status", "confidence", "candidate", "reason")


@dataclass(frozen=True)
class Prediction:
    table: Path
    """selections.csv, or predictions.csv for pictures."""
    rows: list[dict[str, Any]]
    method: str

    @property
    def statuses(self) -> Counter[str]:
        return Counter(row["status"] for row in self.rows)

    @property
    def failed_exports(self) -> list[str]:
        noted = (f"{row['study']}: {row['notes']}" for row in self.rows if row.get("notes"))
        return [note for note in dict.fromkeys(noted) if NOT_EXPORTED in note]


def predict(
    path: Path | str,
    out: Path | str,
    model: Path | str | None = None,
    *,
    method: Literal["model", "geometry"] = "model",
    exports: Collection[Export] = (),
    reading: Reading | None = None,
    weights: Sequence[Path] = (),
    device: Literal["auto", "cpu", "cuda"] = "auto",
    overwrite: bool = False,
    workers: int | None = None,
) -> Prediction:
    """Write the picks for everything under `path` into `out`, resuming an interrupted run.

    `reading` replaces the model's own way of recognising series. There are as many `workers` as
    cores, unless given. Raises InputError.
    """
    path, out = Path(path).absolute(), Path(out)
    if (method == "model") != (model is not None):
        raise InputError("Give either --model DIR, or --method geometry, which needs no model.")
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    check_apart(out, path)
    saved = open_model(Path(model)) if model else None
    of_pictures = saved is not None and saved.description["kind"] == "pictures"
    if of_pictures and exports:
        raise InputError("Exports are of slices, and this model classifies plain pictures.")
    reading = _reading(saved, reading)
    run = {
        "input": str(path.resolve()),
        "model": saved and saved.key,
        "exports": sorted(exports),
        "reading": reading.model_dump(mode="json"),
    }
    with claimed(out, run, overwrite) as journal:
        picker: GeometryPicker | ModelPicker = GeometryPicker()
        batch = Batch(journal, workers)
        if saved:
            # Only a model needs torch, which takes seconds to load.
            from midslice.model.scoring import load_scorer

            resolved = resolve_device(device)
            scorer = load_scorer(saved, resolved, weights)
            batch = Batch(journal, workers, on_gpu=resolved == "cuda")
            if of_pictures:
                return _classify(path, out, saved, scorer, batch)
            picker = ModelPicker(saved, scorer)
        table, rows = pick_studies(path, out, picker, reading, exports, batch)
        return Prediction(table, rows, picker.title)


def _reading(model: Model | None, given: Reading | None) -> Reading:
    if model is None:
        return given or Reading()
    trained = Reading(**model.description["preprocessing"].get("reading", {}))
    return given.model_copy(update={"sequences": trained.sequences}) if given else trained


def _classify(path: Path, out: Path, model: Model, scorer: Scorer, batch: Batch) -> Prediction:
    files = find_pictures(path)
    batch.journal.begin()

    def finish(_: list[Path], pictures: list[Array | InputError]) -> dict[str, Any]:
        rows = classify(model, scorer, pictures)
        return {"rows": rows, "failed": any(row["status"] == "failed" for row in rows)}

    groups = [files[at : at + PICTURES_AT_ONCE] for at in range(0, len(files), PICTURES_AT_ONCE)]
    entries = [batch.journal.entry(group) for group in groups]
    results = batch.run("Batches of pictures", groups, entries, partial(prepare, model), finish)
    answers = [row for result in results for row in result["rows"]]
    rows = [{"file": str(file), **row} for file, row in zip(files, answers, strict=True)]
    write_table(out / "predictions.csv", PREDICTION_COLUMNS, rows)
    return Prediction(out / "predictions.csv", rows, model.title)
