"""Measure each repeat's predictions on its test patients."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.datasets.image_set import ImageSet
from midslice.evaluation.metrics import confusion, summarise
from midslice.evaluation.splits import UNLABELLED, Split
from midslice.records import read_arrays, read_metadata, record_bytes
from midslice.selection.baselines import by_geometry, each_alone
from midslice.selection.examples import scored_studies, selector_from
from midslice.selection.outcomes import Outcome, figures_by_level, judge
from midslice.stages.evaluate.jobs import Score
from midslice.stages.experiment import Experiment, Repeat
from midslice.stages.predictions import read_predictions
from midslice.stages.work import Unit, Work

KEPT = ("row", "repeat", "failure", "validation", "point", "capped")


def run(job: Score, work: Work) -> None:
    experiment = Experiment(job)
    images = experiment.images
    stored, gauged = job.predictions.files(), job.offsets.files()
    # A unit's name ends in its repeat.
    units = work.missing(
        Unit(name, [path, own], (path, own))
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
            read = read_arrays(heights)["heights"]
            metadata["selection"], arrays = _per_level(images, scores, read, repeat)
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


def _per_level(
    images: ImageSet, scores: Array, heights: Array, repeat: Repeat
) -> tuple[dict[str, Any], Arrays]:
    in_test = np.isin(np.arange(len(scores)), repeat.split.test)[:, None]
    selector = selector_from(images, np.where(in_test, np.nan, scores), heights, repeat.seed)
    levels = selector.levels
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    for study in scored_studies(images, np.where(in_test, scores, np.nan), heights):
        ways = {
            "joint": selector.choose(study.scores, study.heights, study.stack, confidence=0),
            "alone": each_alone(study.scores, levels),
            "geometry": by_geometry(study.stack, levels),
        }
        for way, picks in ways.items():
            outcomes[way] += [judge(picks[k], row, study.stack) for k, row in study.truth.items()]
    scanned = [outcome for outcome in outcomes["joint"] if outcome.scanned]
    arrays = {
        "exact": np.array([outcome.exact for outcome in scanned]),
        "confidence": np.array([o.confidence if o.error_mm is not None else 0.0 for o in scanned]),
    }
    return {way: figures_by_level(found) for way, found in outcomes.items()}, arrays
