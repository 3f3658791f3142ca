"""A pretrained backbone cut into an early and a late half, with a new head."""

import math
from collections import OrderedDict
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import nn
from torchvision.transforms import Normalize

from midslice.backbones.catalogue import backbone_entry
from midslice.backbones.network import build_network
from midslice.entries import Hyperparameters
from midslice.errors import InputError
from midslice.training.blocks import chain_of

ACTIVATIONS = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid}


@dataclass(frozen=True)
class SplitBackbone:
    early: nn.Sequential
    late: nn.Sequential
    map_shape: tuple[int, ...]
    """Channels, rows and columns of the last map."""

    def network(self, hyperparameters: Hyperparameters, classes: int) -> nn.Sequential:
        """A fresh copy with children `early`, `late` and `head`, of which some are frozen."""
        return nn.Sequential(
            OrderedDict(
                early=deepcopy(self.early).requires_grad_(bool(hyperparameters["train_early"])),
                late=deepcopy(self.late).requires_grad_(bool(hyperparameters["train_late"])),
                head=_head(self.map_shape, hyperparameters, classes),
            )
        )


def load_backbone(name: str, weights: Path | None, size: int) -> SplitBackbone:
    """Cut between blocks, where the halves' numbers of convolutions are nearest to equal."""
    pretrained = build_network(backbone_entry(name), weights, size)
    blocks, map_shape = chain_of(pretrained)
    convolutions = [sum(isinstance(m, nn.Conv2d) for m in block.modules()) for block in blocks]
    # A half starts with a convolution, so that none is parted from its batch norm.
    starts = np.flatnonzero(convolutions)[1:]
    if len(map_shape) != 3 or not len(starts):
        raise InputError(
            f"{name} is not a chain of convolution blocks, so it cannot be cut into an early and "
            "a late half. Choose another of bayes.backbones."
        )
    cut = min(starts, key=lambda at: abs(2 * sum(convolutions[:at]) - sum(convolutions)))
    early = nn.Sequential(Normalize(pretrained.mean, pretrained.std), *blocks[:cut])
    return SplitBackbone(early, nn.Sequential(*blocks[cut:]), map_shape)


def count_parameters(*modules: nn.Module) -> int:
    """With the batch-norm means and variances, as Keras and the paper count."""
    return sum(
        value.numel()
        for module in modules
        for value in module.state_dict().values()
        if value.is_floating_point()
    )


def _head(
    map_shape: tuple[int, ...], hyperparameters: Hyperparameters, classes: int
) -> nn.Sequential:
    """The baseline has no convolution block, and gets a dense layer alone."""
    if "feature_maps" not in hyperparameters:
        return nn.Sequential(nn.Flatten(), nn.Linear(math.prod(map_shape), classes))
    channels, *sides = map_shape
    maps, width, pool = (
        int(hyperparameters[key]) for key in ("feature_maps", "filter_size", "pool_size")
    )
    return nn.Sequential(
        nn.ZeroPad2d(((width - 1) // 2, width // 2, (width - 1) // 2, width // 2)),
        nn.Conv2d(channels, maps, width),
        ACTIVATIONS[str(hyperparameters["activation"])](),
        nn.MaxPool2d(pool, ceil_mode=True),
        nn.Flatten(),
        nn.Dropout(float(hyperparameters["dropout"])),
        nn.Linear(maps * math.prod(math.ceil(side / pool) for side in sides), classes),
    )
