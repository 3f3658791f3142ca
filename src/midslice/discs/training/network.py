"""The finder's network: a small U-Net, with its own normalisation of the grey values."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from midslice.discs.sightings import HEAT, MAP_COUNT

WIDTHS = (16, 32, 64, 96, 128)


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    # An even kernel halves the image without shifting it.
    padding = (kernel - 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_layer(width, width), _layer(width, width)[:2])

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.layers(features))


def _local_mean(images: Tensor, cell: int) -> Tensor:
    coarse = functional.avg_pool2d(images, cell)
    coarse = functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False)
    return functional.interpolate(coarse, scale_factor=cell, mode="bilinear")


def normalise(images: Tensor) -> Tensor:
    """Two channels that depend neither on the scanner's gain nor on the coil's shading."""
    root = (images / (images.mean((2, 3), keepdim=True) + 1e-12)).clamp(min=0).sqrt()
    relative = root / (_local_mean(root, 16) + 0.1)
    detail = relative - _local_mean(relative, 4)
    return torch.cat([relative - 1, detail / (2 * _local_mean(detail.abs(), 8) + 0.05)], dim=1)


class FinderNetwork(nn.Module):
    def __init__(self, bfloat16: bool = False) -> None:
        """bfloat16 is used only in training."""
        super().__init__()
        self.trains_in_bfloat16 = bfloat16
        steps = list(pairwise(WIDTHS))
        self.stem = _layer(2, WIDTHS[0], 4, 2)
        self.down = nn.ModuleList(
            nn.Sequential(_layer(fine, coarse, 4, 2), _Residual(coarse)) for fine, coarse in steps
        )
        self.narrow = nn.ModuleList(_layer(coarse, fine, 1) for fine, coarse in steps[:0:-1])
        self.up = nn.ModuleList(_layer(fine, fine) for fine, _ in steps[:0:-1])
        self.last = _layer(WIDTHS[1], WIDTHS[2])
        self.head = nn.Conv2d(WIDTHS[2], MAP_COUNT, 1)
        with torch.no_grad():
            self.head.weight.mul_(0.1)
            # Few cells lie on a disc.
            self.head.get_parameter("bias")[HEAT] = -4.0

    def forward(self, images: Tensor) -> Tensor:
        features = normalise(images).contiguous(memory_format=torch.channels_last)
        with torch.autocast(
            images.device.type, torch.bfloat16, enabled=self.trains_in_bfloat16 and self.training
        ):
            features = self.stem(features)
            skipped = []
            for down in self.down:
                features = down(features)
                skipped.append(features)
            for narrow, up, skip in zip(self.narrow, self.up, skipped[-2::-1], strict=True):
                features = up(skip + functional.interpolate(narrow(features), scale_factor=2))
            features = self.last(features)
        # Positions need more digits than bfloat16 has.
        return self.head(features.float())
