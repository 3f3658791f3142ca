"""A pretrained backbone under a new classifier, with some convolution layers left to learn."""

from collections.abc import Collection
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torchvision.transforms import Normalize

from midslice.backbones.network import Network
from midslice.training.blocks import chain_of
from midslice.training.plain import MOMENTUM


class Embedding(nn.Module):
    """The input of the backbone's own classifier, from an image or else from its last map."""

    def __init__(self, backbone: Any, from_map: bool = False) -> None:
        super().__init__()
        self.backbone = backbone
        self.from_map = from_map

    def forward(self, given: Tensor) -> Tensor:
        maps = given if self.from_map else self.backbone.forward_features(given)
        return self.backbone.forward_head(maps, pre_logits=True)


class ClassifierHead(nn.Sequential):
    """Batch normalisation, dropout and a dense layer that starts at zero.

    Adam's steps ignore the gradient's scale, so multiplying the output by `pace` makes this
    layer learn that many times faster than the pretrained ones, under one learning rate.
    """

    def __init__(self, features: int, classes: int, dropout: float, pace: float) -> None:
        dense = nn.Linear(features, classes)
        for weight in dense.parameters():
            nn.init.zeros_(weight)
        standardise = nn.BatchNorm1d(features, eps=1e-3, momentum=MOMENTUM, affine=False)
        super().__init__(standardise, nn.Dropout(dropout), dense)
        self.pace = pace

    def forward(self, features: Tensor) -> Tensor:
        return self.pace * super().forward(features)


def transfer_network(
    backbone: Network, tuned: Collection[str], classes: int, dropout: float, pace: float
) -> nn.Sequential:
    """A copy of the backbone, in which only the `tuned` layers learn.

    It is laid out block by block, so that the blocks before them are computed only once.
    """
    module = deepcopy(backbone.module).requires_grad_(False)
    blocks, map_shape = chain_of(replace(backbone, module=module))
    features = Embedding(module, from_map=True)(torch.zeros(1, *map_shape)).shape[1]
    if not tuned:
        blocks = []  # Kept whole, the frozen backbone is computed once up to its embedding.
    for name in tuned:
        module.get_submodule(name).requires_grad_(True)
    return nn.Sequential(
        Normalize(backbone.mean, backbone.std),
        *blocks,
        Embedding(module, from_map=bool(blocks)),
        ClassifierHead(features, classes, dropout, pace),
    )


def without_blocks(network: nn.Sequential) -> nn.Sequential:
    """The same weights, named as in a network with no tuned layers."""
    return nn.Sequential(network[0], Embedding(network[-2].backbone), network[-1])


def convolutions(backbone: Network) -> dict[str, nn.Conv2d]:
    """By name, in running order. Dense layers that are written as convolutions are left out."""
    names = {
        part: name for name, part in backbone.module.named_modules() if isinstance(part, nn.Conv2d)
    }
    called: list[nn.Conv2d] = []
    with ExitStack() as hooks, torch.no_grad():
        for part in names:
            hooks.enter_context(part.register_forward_pre_hook(lambda it, _: called.append(it)))
        backbone.module.forward_features(torch.zeros(1, 3, backbone.size, backbone.size))
    return {names[part]: part for part in called}
