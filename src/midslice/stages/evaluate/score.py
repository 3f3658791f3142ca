"""Measure each repeat's predictions on its test patients."""

from pathlib import Path
from typing import Any

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.datasets.image_set import ImageSet
from midslice.evaluation.metrics import confusion, summarise
from midslice.evaluation.splits import UNLABELLED, Split
from midslice.files import key_of
from midslice.records import read_arrays, read_metadata, record_bytes
from midslice.selection.outcomes import figures_by_level
from midslice.selection.studies import ScoredStudies
from midslice.stages.evaluate.jobs import Score
from midslice.stages.experiment import Experiment, Repeat
from midslice.stages.predictions import read_predictions
from midslice.stages.register.found_discs import read_sagittal
from midslice.stages.work import Unit, Work

KEPT = ("row", "repeat", "failure", "validation", "point", "capped")


def run(job: Score, work: Work) -> None:
    experiment = Experiment(job)
    images = experiment.images
    stored, gauged = job.predictions.files(), job.offsets.files()
    discs = job.discs.files()
    sagittal, found = read_sagittal(discs), key_of([path.name for path in discs.values()])
    # A unit's name ends in its repeat.
    units = work.missing(
        Unit(name, [path, own, found], (path, own))
        for name, path in stored.items()
        for own in [gauged.get(f"offsets {name.split()[-1]}")]
    )

    def score(task: tuple[Path, Path | None]) -> bytes:
        path, heights = task
        metadata = {key: value for key, value in read_metadata(path).items() if key in KEPT}
        if "failure" in metadata:
            return record_bytes(metadata)
        protocol, scores = metadata["row"][0], read_predictions(path).scores
        repeat = experiment.repeat(protocol, metadata["repeat"])
        metadata |= _per_image(images, scores, repeat.split)
        if heights:
            studies = ScoredStudies(images, scores, read_arrays(heights)["offsets"], sagittal)
            metadata["selection"], arrays = _per_level(studies, repeat)
            return record_bytes(metadata, arrays)
        return record_bytes(metadata)

    work.compute(units, score)


def _per_image(images: ImageSet, scores: Array, split: Split) -> dict[str, Any]:
    labels, classes = images.labels[split.test], len(images.classes)
    matrix = confusion(labels, scores[split.test].argmax(axis=1), classes)
    trained_on = np.concatenate([fold.held_out for fold in split.folds] + [split.train])
    known = images.labels[trained_on]
    commonest = np.full(len(labels), np.bincount(known[known != UNLABELLED]).argmax())
    sizes = [len(split.test), len(split.train)]
    if split.balanced:
        sizes = [len(np.unique(images.groups[rows])) for rows in (split.test, trained_on)]
    return {
        "confusion": matrix.tolist(),
        "metrics": summarise(matrix),
        "majority": summarise(confusion(labels, commonest, classes)),
        "test_ratio": sizes[0] / sizes[1],
        "class_sizes": np.bincount(known[-len(split.train) :], minlength=classes).tolist(),
    }


def _per_level(studies: ScoredStudies, repeat: Repeat) -> tuple[dict[str, Any], Arrays]:
    each = studies.outcomes(repeat.split.test, repeat.seed)
    joint = each.get("both") or each["model"]
    outcomes = {"joint": joint, "alone": each["paper"], "geometry": each["geometry"]}
    scanned = [outcome for outcome in outcomes["joint"] if outcome.scanned]
    arrays = {
        "exact": np.array([outcome.exact for outcome in scanned]),
        "confidence": np.array([o.confidence if o.error_mm is not None else 0.0 for o in scanned]),
    }
    return {way: figures_by_level(found) for way, found in outcomes.items()}, arrays
