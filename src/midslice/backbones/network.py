"""Build a catalogue entry's network, and load its weights strictly."""

import sys
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models import PretrainedCfg

from midslice.backbones.catalogue import backbone_name
from midslice.backbones.tensors import Tensors, check_fit, needed, read_tensors, with_classifier
from midslice.entries import Entry
from midslice.errors import InputError

SIZE_THAT_ALL_TAKE = 224
# As in the slice paper. torchvision's own default is 224.
ALEXNET_SIZE = 227


@dataclass(frozen=True)
class Network:
    module: Any
    """A torch module in evaluation mode, with its ImageNet classifier and timm's interface:
    `forward_features(x)` is the last map, and `forward_head(map, pre_logits=True)` the input of
    the last classification layer."""
    size: int
    """The side of the square input."""
    mean: tuple[float, ...]
    std: tuple[float, ...]
    """By channel, of pixels scaled to 0-1."""


def build_network(entry: Entry, weights: Path | None, size: int | None = None) -> Network:
    """Without weights this is the bare architecture, to count or to restore a saved model into."""
    network: Network = entry.call(weights, size)
    if size is not None and size < SIZE_THAT_ALL_TAKE:
        try:
            with torch.no_grad():
                network.module(torch.zeros(1, 3, size, size))
        except RuntimeError:
            name = backbone_name(entry)
            raise InputError(f"{name} needs images of more than {size} pixels a side.") from None
    return network


def timm_network(
    weights: Path | None, size: int | None, *, name: str, twin: str | None = None
) -> Network:
    config = timm_config(name)
    module: Any = timm.create_model(name).eval()
    if weights is not None:
        tensors = read_tensors(weights)
        if twin is not None:
            tensors = _renamed_from_torchvision(tensors, module, twin)
        # Many of timm's families bring a translation from their authors' own naming.
        translate = getattr(sys.modules[type(module).__module__], "checkpoint_filter_fn", None)
        if translate is not None and tensors.keys() != needed(module.state_dict()).keys():
            tensors = translate(tensors, module)
        _load(module, tensors, weights, name, config.classifier or "")
    native = config.input_size[-1]
    if size not in (None, native) and config.fixed_input_size:
        if not hasattr(module, "set_input_size"):
            raise InputError(f"{name} takes only images of size {native}, not {size}.")
        module.set_input_size(img_size=(size, size))
    return Network(module, size or native, config.mean, config.std)


def timm_config(name: str) -> PretrainedCfg:
    try:
        config = timm.get_pretrained_cfg(name)
    except RuntimeError:  # A known architecture with an unknown tag.
        config = None
    if config is None:
        close = get_close_matches(name, timm.list_models() + timm.list_pretrained(), n=1)
        hint = f" Did you mean 'timm:{close[0]}'?" if close else ""
        raise InputError(f"timm has no model named {name!r}.{hint}")
    return config


class AlexNet(torchvision.models.AlexNet):
    """timm has no AlexNet. This is torchvision's, with timm's interface."""

    num_features = 256

    def forward_features(self, images: torch.Tensor) -> torch.Tensor:
        return self.features(images)

    def forward_head(self, maps: torch.Tensor, pre_logits: bool = False) -> torch.Tensor:
        layers = self.classifier[:-1] if pre_logits else self.classifier
        return layers(self.avgpool(maps).flatten(1))


def alexnet_network(weights: Path | None, size: int | None, *, name: str) -> Network:
    module = AlexNet().eval()
    if weights is not None:
        _load(module, read_tensors(weights), weights, name, "classifier.6")
    return Network(module, size or ALEXNET_SIZE, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)


def _load(
    module: torch.nn.Module, tensors: Tensors, path: Path, name: str, classifier: str
) -> None:
    shapes = {key: tuple(value.shape) for key, value in needed(module.state_dict()).items()}
    tensors = with_classifier(tensors, shapes, classifier)
    check_fit(path, tensors, shapes, name)
    module.load_state_dict(tensors, strict=False)  # Only the batch counters are absent.


def _renamed_from_torchvision(tensors: Tensors, module: torch.nn.Module, twin: str) -> Tensors:
    """Both libraries list the same tensors in the same order. Other files pass unchanged."""
    with torch.device("meta"):
        theirs = needed(torchvision.models.get_model(twin).state_dict())
    if {key: value.shape for key, value in tensors.items()} != {
        key: value.shape for key, value in theirs.items()
    }:
        return tensors
    ours = needed(module.state_dict())
    return {
        new: tensors[old].reshape(ours[new].shape) for old, new in zip(theirs, ours, strict=True)
    }
