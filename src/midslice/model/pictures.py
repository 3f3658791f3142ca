"""Classify plain pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from midslice.arrays import Array
from midslice.datasets.catalogue import PREPROCESSING
from midslice.errors import InputError, attempt
from midslice.model.folder import Model
from midslice.model.out_of_distribution import strangeness
from midslice.pictures.files import load_picture
from midslice.records import under
from midslice.selection.joint import log_chances
from midslice.training.task import Scorer

UNFAMILIAR = "Unlike the pictures that the model was trained on. Train a model on ones like it."
LESS_LIKELY = "Of training pictures that scored like this one, more were of the candidate's class."


def prepare(model: Model, paths: Sequence[Path]) -> list[Array | InputError]:
    """Each file as the network takes it, or why it cannot be."""
    preprocess = PREPROCESSING[model.description["preprocessing"]["pictures"]]
    return [attempt(lambda file: preprocess.call(load_picture(file)), path) for path in paths]


def classify(
    model: Model, scorer: Scorer, pictures: Sequence[Array | InputError]
) -> list[dict[str, Any]]:
    """For each its `label`, `status`, `confidence`, `candidate` and `reason`."""
    rows: dict[int, dict[str, Any]] = {}
    images = {}
    for number, picture in enumerate(pictures):
        if isinstance(picture, InputError):
            rows[number] = {"status": "failed", "reason": str(picture)}
        else:
            images[number] = picture
    if images:
        scores, embeddings = scorer(list(images.values()))
        chances = np.exp(log_chances(model.arrays["calibration"], scores))
        strange = strangeness(under("familiar", model.arrays), embeddings) > 1
        for number, own, chance, unfamiliar in zip(images, scores, chances, strange, strict=True):
            # The label is the one that the evaluation measured, whatever the calibration says.
            best, second = np.argsort(-own, kind="stable")[:2]
            rows[number] = _row(model, int(best), int(second), chance, unfamiliar)
    return [rows[number] for number in sorted(rows)]


def _row(model: Model, best: int, second: int, chances: Array, unfamiliar: bool) -> dict[str, Any]:
    if unfamiliar:
        return {"status": "unfamiliar", "candidate": model.classes[best], "reason": UNFAMILIAR}
    chance = float(chances[best])
    row = {"label": model.classes[best], "status": "selected", "confidence": round(chance, 4)}
    if chance < model.description["confidence"]:
        reason = LESS_LIKELY if chances[second] > chance else "The candidate may be right."
        row |= {"status": "uncertain", "candidate": model.classes[second], "reason": reason}
    return row
