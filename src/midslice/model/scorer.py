"""A saved model as a function from images to class scores and embeddings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from midslice.arrays import Array
from midslice.backbones.catalogue import backbone_entry
from midslice.backbones.features import Extractor
from midslice.backbones.hardware import has_bfloat16
from midslice.backbones.weights import fetch_weights
from midslice.entries import Entry
from midslice.errors import InputError
from midslice.files import file_digest
from midslice.learners.catalogue import LEARNERS
from midslice.learners.stored import learner_scores
from midslice.model.folder import SavedModel
from midslice.records import under
from midslice.reduction.stored import reduce
from midslice.training.catalogue import METHODS
from midslice.training.task import Scorer


def load_scorer(model: SavedModel, device: str, weight_files: Sequence[Path] = ()) -> Scorer:
    """A model names its parts, and only this package's catalogues turn names into code."""
    method = model.card.method
    if method.name != "features":
        restore = _known(METHODS, method.name).load().restore
        scorer: Scorer = restore(method.network, under("network", model.arrays), device)
        return scorer

    learner = _known(LEARNERS, method.learner)
    reducer, state = under("reducer", model.arrays), under("learner", model.arrays)
    # The two precisions give all but the same features, and emulated bfloat16 is very slow.
    precision = method.precision if device == "cuda" or has_bfloat16() else "float32"
    extractors = [
        Extractor(
            backbone_entry(name),
            _weights(name, digest, weight_files),
            device=device,
            precision=precision,
            size=method.view.size or method.own_sizes.get(name),
            mirror=method.view.mirror,
        )
        for name, digest in method.weights_sha256.items()
    ]

    def score(images: Sequence[Array]) -> tuple[Array, Array]:
        features = np.hstack([extract(images) for extract in extractors])
        return learner_scores(learner, method.point, state, reduce(reducer, features)), features

    return score


def _known(catalogue: Mapping[str, Entry], name: str) -> Entry:
    if name not in catalogue:
        raise InputError(f"The model uses {name}, which this midslice lacks. Upgrade midslice.")
    return catalogue[name]


def _weights(backbone: str, digest: str, given: Sequence[Path]) -> Path:
    advice = f"Give the file whose SHA-256 is {digest} with --weights."
    try:
        files = given or [fetch_weights(backbone_entry(backbone), None)]
    except InputError:
        raise InputError(f"The weights of {backbone} cannot be downloaded. {advice}") from None
    for file in files:
        if file_digest(file) == digest:
            return file
    raise InputError(
        f"{', '.join(map(str, files))}: these are not the weights of {backbone} that the model was "
        f"trained with. {advice}"
    )
