"""Classify every picture under a folder, and write predictions.csv."""

from functools import partial
from pathlib import Path

from midslice.batch.folder import OutputFolder
from midslice.batch.journal import key_of_files
from midslice.batch.result import Prediction
from midslice.batch.workers import feeding_a_gpu
from midslice.files import json_bytes, read_json, write_whole
from midslice.model.trained import Model
from midslice.pictures.files import find_pictures
from midslice.plan.code import installed_key
from midslice.prediction.pictures import Classification, classify, prepare
from midslice.progress import shown_map

PICTURES_AT_ONCE = 16
TABLE = "predictions.csv"


def classify_pictures(
    root: Path, folder: OutputFolder, model: Model, workers: int | None
) -> Prediction:
    files, code = find_pictures(root), installed_key()
    folder.begin()
    groups = [files[at : at + PICTURES_AT_ONCE] for at in range(0, len(files), PICTURES_AT_ONCE)]
    entries = {folder.entry(key_of_files(group, code)): group for group in groups}
    found = {entry: read_json(entry)["rows"] for entry in entries if entry.exists()}
    due = {entry: group for entry, group in entries.items() if entry not in found}

    each = partial(shown_map, items=list(due.values()), title="Batches of pictures")
    if model.device == "cuda":
        ready = each(partial(prepare, model), workers=feeding_a_gpu(workers))
        classified = (classify(model, pictures) for pictures in ready)
    else:
        classified = (rows for rows in each(partial(_classified, model), workers=workers))
    for entry, rows in zip(due, classified, strict=True):
        found[entry] = rows
        # A failure may pass, as when a network drive comes back.
        if all(row["status"] != "failed" for row in rows):
            write_whole(entry, json_bytes({"rows": rows}))

    rows = [row for entry in entries for row in found[entry]]
    folder.write_table(TABLE, list(Classification.__annotations__), rows)
    folder.sweep({entry.stem for entry in entries})
    return Prediction(folder.path / TABLE, rows.__iter__, model.saved.title, notes=folder.notes)


def _classified(model: Model, paths: list[Path]) -> list[Classification]:
    return classify(model, prepare(model, paths))
