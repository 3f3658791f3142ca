"""Read a file of weights without running any code from it."""

import re
from collections.abc import Mapping
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeAlias

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from midslice.errors import InputError, TransientError

Tensors: TypeAlias = dict[str, torch.Tensor]

# torchvision's DenseNet files say `norm.1` where its models, and timm's, say `norm1`.
OLD_DENSE_LAYER = re.compile(r"(denselayer\d+\.(?:norm|conv))\.([12])\.")


def read_tensors(path: Path) -> Tensors:
    """The tensors of a `.safetensors` file or a PyTorch state dict that inference needs."""
    stored: Any
    try:
        if path.suffix == ".safetensors":
            stored = load_file(path)
        else:
            stored = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, EOFError, KeyError, RuntimeError, SafetensorError, UnpicklingError) as error:
        raise (TransientError if isinstance(error, OSError) else InputError)(
            f"{path}: not a readable .safetensors file or PyTorch state dict. "
            "If its download was cut short, delete it."
        ) from error
    if isinstance(stored, dict):
        stored = stored.get("state_dict", stored)  # As timm's training script saves it.
    if not isinstance(stored, dict) or not all(map(torch.is_tensor, stored.values())):
        raise InputError(f"{path}: expected a state dict, which maps names to tensors.")
    return {OLD_DENSE_LAYER.sub(r"\1\2.", name): value for name, value in needed(stored).items()}


def needed(tensors: Tensors) -> Tensors:
    """Without batch counters and Inception's auxiliary classifier, which only some files hold."""
    return {
        name: value
        for name, value in tensors.items()
        if not name.endswith("num_batches_tracked") and not name.startswith("AuxLogits.")
    }


def with_classifier(tensors: Tensors, shapes: Mapping[str, tuple[int, ...]], name: str) -> Tensors:
    """No method uses the last layer, so zeros replace one that is absent or of other classes."""
    return tensors | {
        key: torch.zeros(shape)
        for key, shape in shapes.items()
        if key.startswith(f"{name}.") and (key not in tensors or tensors[key].shape != shape)
    }


def check_fit(
    path: Path, tensors: Tensors, shapes: Mapping[str, tuple[int, ...]], network: str
) -> None:
    """Refuse weights that are not exactly the network's: none of it may be left random."""
    faults = {
        "missing": [name for name in shapes if name not in tensors],
        "unexpected": [name for name in tensors if name not in shapes],
        "of the wrong shape": [
            name for name in shapes if name in tensors and tensors[name].shape != shapes[name]
        ],
    }
    found = [
        f"{len(names)} {fault}, such as {names[0]}" for fault, names in faults.items() if names
    ]
    if found:
        raise InputError(
            f"{path}: these are not weights of {network}. Tensors: {'; '.join(found)}."
        )
