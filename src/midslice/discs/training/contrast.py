"""Random grey values, so that the network learns shapes and not one scanner's contrast."""

import torch
from torch import Tensor
from torch.nn import functional

from midslice.discs.training.dice import Dice

KNOTS = 7


def vary_contrast(dice: Dice, pair: Tensor) -> Tensor:
    """One image per crop, from two weightings of it whose bright tissue is at about 1."""
    count, _, rows, columns = pair.shape

    def sometimes(share: float, values: Tensor) -> Tensor:
        return values * dice.chance(share, count, 1, 1, 1)

    def each(low: float, high: float) -> Tensor:
        return dice.uniform(low, high, count, 1, 1, 1)

    def smooth_field(cells: int) -> Tensor:
        coarse = dice.normal(count, 1, cells, cells)
        return functional.interpolate(coarse, (rows, columns), mode="bilinear", align_corners=True)

    # T2 less T1 has dark fat and bright water, like STIR. Their sum is like proton density.
    images = (pair[:, :1] + sometimes(0.3, each(-0.75, 0.8)) * pair[:, 1:]).abs()
    present = pair[:, :1] > 0
    images = images / (3 * images.mean((2, 3), keepdim=True) + 1e-3)
    images = images.clamp(1e-6).minimum(1 + each(-0.5, 4)) ** each(-0.4, 0.4).exp()
    images = torch.lerp(images, _remap(dice, images), sometimes(0.4, each(0.4, 1.3).clamp(max=1)))
    images = images * (smooth_field(4) * each(0, 0.4) + smooth_field(14) * each(0, 0.15)).exp()

    # Metal and saturation bands leave dark holes.
    voids = torch.sigmoid(6 * (smooth_field(8) - 1.5))
    images = images * (1 - voids * dice.chance(0.15, count, 1, 1, 1))
    images = torch.lerp(images, _blur(images), sometimes(0.5, each(-0.6, 1.0)))
    noise = dice.normal(count, 1, rows, columns) * sometimes(0.6, each(0, 0.33).square())
    return (images + noise).abs() * present


def _remap(dice: Dice, images: Tensor) -> Tensor:
    """A random polygon for a grey scale, which may swap dark and bright tissues."""
    knots = dice.uniform(0, 1, len(images), KNOTS).square()
    knots[:, 0] *= 0.3
    place = (images.sqrt() * (KNOTS - 1) / 1.4).clamp(max=KNOTS - 1.001).flatten(1)
    below = place.long()
    mapped = torch.lerp(knots.gather(1, below), knots.gather(1, below + 1), place - below)
    return mapped.view_as(images)


def _blur(images: Tensor) -> Tensor:
    padded = functional.pad(images, (1, 1, 1, 1), mode="replicate")
    rows = padded[:, :, :-2] + padded[:, :, 1:-1] + padded[:, :, 2:]
    return (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / 9
