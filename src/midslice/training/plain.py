"""A plain CNN of given widths."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

MOMENTUM = 0.25
"""High, so that batch statistics settle within the few steps that a small set takes."""


class Centred(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return 2 * pixels - 1


def plain_network(
    filters: Sequence[int], neurons: Sequence[int], classes: int, size: int, dropout: float
) -> nn.Sequential:
    """3 x 3 convolutions that each halve the image, dense layers, dropout, and the logits."""
    layers: list[nn.Module] = [Centred()]
    for given, made in pairwise([3, *filters]):
        # Pooling comes first, which leaves the steps after it a quarter of the work. Without
        # batch normalisation, ten epochs on a few hundred images end at chance.
        layers += [
            nn.Conv2d(given, made, 3, padding=1, bias=False),
            nn.MaxPool2d(2),
            nn.BatchNorm2d(made, momentum=MOMENTUM),
            nn.ReLU(),
        ]
    widths = [filters[-1] * (size // 2 ** len(filters)) ** 2, *neurons]
    layers.append(nn.Flatten())
    for given, made in pairwise(widths):
        layers += [nn.Linear(given, made), nn.ReLU()]
    layers += [nn.Dropout(dropout), nn.Linear(widths[-1], classes)]
    return nn.Sequential(*layers)
