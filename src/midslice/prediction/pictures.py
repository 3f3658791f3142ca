"""Classify plain pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from typing_extensions import TypedDict

from midslice.arrays import Array
from midslice.datasets.catalogue import PREPROCESSING
from midslice.errors import InputError, attempt
from midslice.model.card import ModelCard, PicturePreprocessing
from midslice.model.out_of_distribution import out_of_distribution_scores
from midslice.model.trained import Model
from midslice.pictures.files import load_picture
from midslice.records import under
from midslice.selection.calibration import log_probabilities
from midslice.selection.picks import Status

UNFAMILIAR = "Unlike the pictures that the model was trained on. Train a model on ones like it."
LESS_LIKELY = "Of training pictures that scored like this one, more were of the candidate's class."


class Classification(TypedDict, total=False):
    """A row of predictions.csv."""

    file: str
    label: str
    status: Status
    confidence: float
    candidate: str
    reason: str


def prepare(model: Model, paths: Sequence[Path]) -> dict[Path, Array | InputError]:
    """Each file as the network takes it, or why it cannot be."""
    how = model.saved.card.preprocessing
    assert isinstance(how, PicturePreprocessing)
    preprocess = PREPROCESSING[how.pictures]
    return {path: attempt(lambda p: preprocess.call(load_picture(p)), path) for path in paths}


def classify(model: Model, pictures: dict[Path, Array | InputError]) -> list[Classification]:
    rows, images, saved = {}, {}, model.saved
    for path, picture in pictures.items():
        if isinstance(picture, InputError):
            rows[path] = Classification(status="failed", reason=str(picture))
        else:
            images[path] = picture
    if images:
        scores, features = model.scorer(list(images.values()))
        probabilities = np.exp(log_probabilities(saved.arrays["calibration"], scores))
        unlike = out_of_distribution_scores(under("out_of_distribution", saved.arrays), features)
        for path, *found in zip(images, scores, probabilities, unlike > 1, strict=True):
            rows[path] = _row(saved.card, *found)
    return [Classification(file=str(path)) | rows[path] for path in pictures]


def _row(card: ModelCard, scores: Array, probabilities: Array, unfamiliar: bool) -> Classification:
    # The label is the one that the evaluation measured, whatever the calibration says.
    best, second = np.argsort(-scores, kind="stable")[:2]
    if unfamiliar:
        return Classification(status="unfamiliar", candidate=card.classes[best], reason=UNFAMILIAR)
    confidence = float(probabilities[best])
    row = Classification(
        label=card.classes[best], status="selected", confidence=round(confidence, 4)
    )
    if confidence < card.confidence:
        reason = (
            LESS_LIKELY if probabilities[second] > confidence else "The candidate may be right."
        )
        row |= Classification(status="uncertain", candidate=card.classes[second], reason=reason)
    return row
