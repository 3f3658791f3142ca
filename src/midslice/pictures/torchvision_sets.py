"""The MNIST and CIFAR families, through torchvision's readers. Nothing is downloaded."""

import gzip
import hashlib
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, Literal

import numpy as np
from torchvision import datasets
from torchvision.datasets.mnist import read_image_file, read_label_file

from midslice.arrays import Array
from midslice.datasets.picture import Picture
from midslice.errors import InputError

Side = Literal["train", "test"]
Part = tuple[Side, Array, Sequence[str]]

IDX_PREFIXES: dict[Side, str] = {"train": "train", "test": "t10k"}
TRAINING_LABELS = "train-labels-idx1-ubyte"
# The family shares its file names, so Fashion-MNIST is known by its training labels' SHA-256.
FASHION_LABELS = "657fbd221bfc9f4198cc14b5619cc33ec57c58dd0e47af4d99d6650759e869a7"


def read_torchvision_set(root: Path, labels: Path | None) -> list[Picture]:
    """The pictures of the one set in `root`: its own folder, or the root given to torchvision."""
    if labels is not None:
        raise InputError(f"{labels}: MNIST and CIFAR sets carry their labels; unset data.labels")
    found = _sets_in(root)
    if not found:
        raise InputError(
            f"{root}: no MNIST or CIFAR set here. Expected {TRAINING_LABELS} and its three "
            "companions, gzipped or not, or a folder cifar-10-batches-py or cifar-100-python"
        )
    if len(found) > 1:
        folders = ", ".join(str(folder) for folder in found)
        raise InputError(f"{root} holds several sets; make one of them data.root: {folders}")
    [read] = found.values()
    return [
        Picture(
            name=f"{side}/{number:05d}",
            label=label,
            fingerprint=hashlib.sha256(f"{image.shape}".encode() + image.tobytes()).hexdigest(),
            load=partial(_as_rgb, image),
            split=side,
        )
        for side, images, names in read()
        for number, (image, label) in enumerate(zip(images, names, strict=True))
    ]


def _sets_in(root: Path) -> dict[Path, Callable[[], Iterator[Part]]]:
    found: dict[Path, Callable[[], Iterator[Part]]] = {
        file.parent: partial(_read_idx_set, file.parent)
        for place in ("", "raw/", "*/raw/")
        for file in sorted(root.glob(f"{place}{TRAINING_LABELS}*"))
    }
    for reader in (datasets.CIFAR10, datasets.CIFAR100):
        folder = root if root.name == reader.base_folder else root / reader.base_folder
        if folder.is_dir():
            found[folder] = partial(_read_cifar, reader, folder)
    return found


def _read_cifar(reader: Any, folder: Path) -> Iterator[Part]:
    """The files are pickles, which torchvision opens only if they have the published checksums."""
    for side in IDX_PREFIXES:
        try:
            part = reader(folder.parent, train=side == "train", download=False)
        except (RuntimeError, OSError) as error:
            raise InputError(f"{folder}: a file is missing, or is not the published one") from error
        yield side, part.data, [part.classes[target] for target in part.targets]


def _read_idx_set(folder: Path) -> Iterator[Part]:
    names: dict[int, str] = {}
    for side, prefix in IDX_PREFIXES.items():
        images = _read_idx(folder / f"{prefix}-images-idx3-ubyte", read_image_file)
        targets = _read_idx(folder / f"{prefix}-labels-idx1-ubyte", read_label_file)
        if len(images) != len(targets):
            raise InputError(f"{folder}: {len(images)} {side} images, but {len(targets)} labels")
        if hashlib.sha256(targets.astype(np.uint8).tobytes()).hexdigest() == FASHION_LABELS:
            names = dict(enumerate(datasets.FashionMNIST.classes))
        yield side, images, [names.get(target, str(target)) for target in targets.tolist()]


def _read_idx(path: Path, read: Callable[[str], Any]) -> Array:
    try:
        if path.is_file():
            return read(str(path)).numpy()
        path = path.with_suffix(".gz")
        with gzip.open(path) as packed, NamedTemporaryFile() as unpacked:
            shutil.copyfileobj(packed, unpacked)
            unpacked.flush()
            return read(unpacked.name).numpy()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (AssertionError, EOFError, KeyError, RuntimeError, TypeError, ValueError, zlib.error):
        raise InputError(f"{path}: cut short, or not in MNIST's IDX format") from None


def _as_rgb(image: Array) -> Array:
    return np.repeat(image[..., None], 3, axis=2) if image.ndim == 2 else image.copy()
