"""The model folder: a card, arrays and their checksums. Opening it runs no code from it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from safetensors.numpy import load

from midslice.arrays import Arrays
from midslice.errors import InputError
from midslice.files import json_bytes, key_of
from midslice.model.card import FORMAT, ModelCard
from midslice.model.migration import from_format_1
from midslice.records import record_bytes

CARD = "model.json"
ARRAYS = "arrays.safetensors"
CHECKSUMS = "SHA256SUMS"


@dataclass(frozen=True)
class SavedModel:
    card: ModelCard
    arrays: Arrays
    key: str
    """Changes whenever a file of the model does."""

    @property
    def title(self) -> str:
        method, data = self.card.method, self.card.training_data
        parts = " ".join(filter(None, (method.backbone, method.reducer, method.learner)))
        kinds = "synthetic " * data.synthetic + "model-labelled " * data.model_labelled
        return f"{parts}, trained on {data.images} {kinds}images"


def model_files(card: ModelCard, arrays: Arrays) -> dict[str, bytes]:
    files = {
        CARD: json_bytes(card.model_dump(mode="json"), indent=2),
        ARRAYS: record_bytes({"format": FORMAT}, arrays),
    }
    return files | {CHECKSUMS: "".join(_checksum_line(*file) for file in files.items()).encode()}


def open_model(folder: Path) -> SavedModel:
    text = _read(folder, CARD)
    try:
        card = json.loads(text)
        version = card["format"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / CARD} is damaged: it states no format.") from None
    if version not in (1, FORMAT):
        raise InputError(
            f"{folder} is a model of format {version}, and this midslice reads formats 1 to "
            f"{FORMAT}. Upgrade midslice."
        )
    stored, checksums = _read(folder, ARRAYS), _read(folder, CHECKSUMS)
    for name, content in ((CARD, text), (ARRAYS, stored)):
        if _checksum_line(name, content).encode() not in checksums:
            raise InputError(
                f"{folder / name} is damaged or was altered: it does not match {CHECKSUMS}. "
                "Copy the model folder again."
            )
    arrays = load(stored)
    if version == 1:
        card, arrays = from_format_1(card, arrays)
    try:
        return SavedModel(ModelCard.model_validate(card), arrays, key_of(checksums.hex()))
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(
            f"{folder / CARD}: this midslice does not understand {where}. Upgrade midslice."
        ) from None


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise InputError(
            f"{folder / name}: {error.strerror}. Give a whole model folder, such as results/model."
        ) from None


def _checksum_line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}\n"
