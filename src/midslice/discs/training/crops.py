"""Random crops of the training slices, as other patients and other scanners might look.

Everything is drawn on the training device, for a whole batch at once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from midslice.discs.training.contrast import vary_contrast
from midslice.discs.training.dice import Dice
from midslice.discs.training.examples import NEGATIVE_SIDE_MM, Example, as_large_as_a_spine
from midslice.discs.view import PIXEL_MM, upright
from midslice.errors import located

# Interpolating from pixels of this size blurs as much as making a view does.
STORED_PIXEL_MM = 0.9
HIGHER_KEPT = 4
NOWHERE_MM = -1e4

PICTURE_SHARE = 0.05
WRONG_WAY_SHARE = 0.04
NECK_SHARE = 0.03
NOISE_SHARE = 0.015
# Shrunk to this, a lumbar spine has the size of a neck.
NECK_SCALE = (0.38, 0.52)
SCALE = (0.72, 1.3)
STRETCH = 1.17
TURN_DEGREES = 20
BEND_MM = 5.0
COLLAPSE_MM = 3.5


@dataclass(frozen=True)
class Crops:
    """Positions are in mm from each crop's first pixel."""

    images: Tensor
    ends: Tensor
    """Crops by levels by (front, back) by (x, y)."""
    higher: Tensor
    box: Tensor
    """The lowest and the highest position that is in view."""
    spine: Tensor
    """False for a crop in which nothing is to be found."""
    exact: Tensor
    """False where the lines are the network's own."""


class Cropper:
    def __init__(
        self,
        labelled: Sequence[Example],
        self_labelled: Sequence[Example],
        negatives: Sequence[Path],
        dice: Dice,
    ) -> None:
        examples = [*labelled, *self_labelled]
        pictures, corners = [], []
        for path, plane in [
            *((example.path, example.load()) for example in examples),
            *((path, as_large_as_a_spine(path)) for path in negatives),
        ]:
            with located(path):
                view = upright(plane, STORED_PIXEL_MM)
            pictures.append(view.pixels / max(np.percentile(view.pixels, 99), 1e-6))
            corners.append(view.axes @ view.origin)

        stack = np.zeros((len(pictures), *np.max([p.shape for p in pictures], 0)), np.float16)
        for layer, picture in zip(stack, pictures, strict=True):
            layer[: picture.shape[0], : picture.shape[1]] = picture.clip(max=4)
        # A negative borrows a spine's positions, which only place its crop.
        ends = np.tile(examples[0].ends - examples[0].ends.mean((0, 1)), (len(pictures), 1, 1, 1))
        ends += NEGATIVE_SIDE_MM / 2
        higher = np.full((len(pictures), HIGHER_KEPT, 2), NOWHERE_MM)
        for at, example in enumerate(examples):
            ends[at] = example.ends - corners[at]
            higher[at, : len(example.higher)] = example.higher[:HIGHER_KEPT] - corners[at]

        self.dice = dice
        self.labelled, self.spines = len(labelled), len(examples)
        self.stack = torch.from_numpy(stack).to(dice.device)
        self.ends, self.higher = dice.tensor(ends), dice.tensor(higher)
        self.partner = dice.tensor([*_partners(examples), *range(self.spines, len(stack))]).long()
        shares = [*_shares(examples), *[PICTURE_SHARE / max(len(negatives), 1)] * len(negatives)]
        self.shares = dice.tensor(shares)

    def draw(self, count: int, rows: int, columns: int) -> Crops:
        dice = self.dice
        chosen = torch.multinomial(self.shares, count, True, generator=dice.generator)
        kind = dice.uniform(0, 1, count)
        wrong_way, neck = kind < WRONG_WAY_SHARE, kind > 1 - NECK_SHARE
        source_ends = self.ends[chosen]
        size = dice.tensor([columns - 1, rows - 1]) * PIXEL_MM
        warp = _Warp(dice, source_ends.mean((1, 2)), size / 2, wrong_way, neck)

        grid = dice.grid(rows, columns) * PIXEL_MM
        source = _collapse(dice, warp.to_source(grid.view(1, -1, 2)), source_ends)
        stored = dice.tensor(self.stack.shape[:0:-1])
        source = (2 * source / STORED_PIXEL_MM + 1) / stored - 1
        pair = self.stack[torch.stack([chosen, self.partner[chosen]], dim=1)].float()
        pair = functional.grid_sample(
            pair, source.view(count, rows, columns, 2), align_corners=False
        )

        points = warp.to_crop(torch.cat([source_ends.flatten(1, 2), self.higher[chosen]], dim=1))
        ends = points[:, :-HIGHER_KEPT].view(source_ends.shape)
        box = _field_of_view(dice, ends, size, neck)
        inside = ((grid >= box[:, None, None, 0]) & (grid <= box[:, None, None, 1])).all(-1)
        noise = (kind - 0.5).abs() < NOISE_SHARE / 2
        pair = torch.where(noise[:, None, None, None], _noise(dice, pair), pair)
        images = vary_contrast(dice, pair) * inside[:, None]
        spine = (chosen < self.spines) & ~wrong_way & ~neck & ~noise
        return Crops(images, ends, points[:, -HIGHER_KEPT:], box, spine, chosen < self.labelled)


class _Warp:
    """A random scaling, turn and smooth bend between each crop and its source."""

    def __init__(
        self, dice: Dice, spine: Tensor, middle: Tensor, wrong_way: Tensor, neck: Tensor
    ) -> None:
        count = len(spine)
        scale = torch.where(neck, dice.uniform(*NECK_SCALE, count), dice.logarithmic(*SCALE, count))
        stretch = dice.logarithmic(1 / STRETCH, STRETCH, count)
        angle = dice.uniform(-1, 1, count) * math.radians(TURN_DEGREES)
        angle += wrong_way * dice.uniform(0.4, 1.6, count) * math.pi
        turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
        scales = torch.stack([scale * stretch, scale], dim=1)
        self.forward, self.backward = scales[..., None] * turn, turn.mT / scales[:, None]

        far = 1 + 2.0 * dice.chance(0.1, count, 1)
        self.spine = spine[:, None]
        self.place = (middle + dice.uniform(-1, 1, count, 2) * far * dice.tensor([40, 55]))[:, None]
        self.waves = dice.uniform(-1, 1, count, 2, 2) * 2 * math.pi / 200
        self.phases = dice.uniform(0, 2 * math.pi, count, 1, 2)
        self.bends = dice.uniform(0, BEND_MM, count, 1, 2)

    def _bend(self, points: Tensor) -> Tensor:
        return self.bends * torch.sin(_times(points, self.waves) + self.phases)

    def to_source(self, points: Tensor) -> Tensor:
        return _times(points + self._bend(points) - self.place, self.backward) + self.spine

    def to_crop(self, points: Tensor) -> Tensor:
        bent = found = _times(points - self.spine, self.forward) + self.place
        for _ in range(5):
            found = bent - self._bend(found)
        return found


def _times(points: Tensor, matrices: Tensor) -> Tensor:
    return points.expand(len(matrices), -1, -1) @ matrices


def _noise(dice: Dice, like: Tensor) -> Tensor:
    """Grains of any size, on any background."""
    count, _, rows, columns = like.shape
    grains = sum(
        dice.uniform(0, 1, count, 1, 1, 1) ** 3
        * functional.interpolate(
            dice.normal(count, 1, rows // grain, columns // grain), (rows, columns), mode="bilinear"
        )
        for grain in (2, 8)
    )
    return (dice.uniform(0, 2, count, 1, 1, 1) + grains).abs()


def _collapse(dice: Dice, source: Tensor, ends: Tensor) -> Tensor:
    """Thins one disc about its mid-height line, as degeneration does."""
    count = len(ends)
    level = dice.uniform(0, ends.shape[1] - 0.01, count).long()
    front, back = ends[torch.arange(count, device=dice.device), level].unbind(1)
    along = functional.normalize(back - front, dim=1)
    across = torch.stack([-along[:, 1], along[:, 0]], dim=1)
    depth, height = (
        (source - (front + back)[:, None] / 2) @ torch.stack([along, across], 2)
    ).unbind(2)
    amount = dice.uniform(0, COLLAPSE_MM, count, 1) * dice.chance(0.4, count, 1)
    fading = torch.exp(-((height / 16).square() + (depth / 30).square().square()).clamp(max=30))
    return source + (amount * torch.tanh(height / 1.2) * fading)[..., None] * across[:, None]


def _field_of_view(dice: Dice, ends: Tensor, size: Tensor, neck: Tensor) -> Tensor:
    """Often cut short, most of all above the sacrum, so that a lowest disc need not be L5/S1."""
    count = len(ends)
    x, y = ends.flatten(1, 2).unbind(2)
    lowest = y[:, -2:].mean(1)
    cuts: list[tuple[float | Tensor, Tensor, float | Tensor]] = [
        (0.15, x.amin(1) - dice.uniform(0, 50, count), 0),
        (0.2, lowest - dice.uniform(50, 200, count), 0),
        (0.15, x.amax(1) + dice.uniform(15, 70, count), size[0]),
        (0.3 + neck, lowest + dice.uniform(-90, 60, count) * (1 - 0.6 * neck), size[1]),
    ]
    edges = [torch.where(dice.chance(share, count), cut, whole) for share, cut, whole in cuts]
    return torch.stack(edges, dim=1).view(count, 2, 2).clamp(min=0).minimum(size)


def _partners(examples: Sequence[Example]) -> list[int]:
    """For each slice, another weighting with the very same lines; else the slice itself."""
    alike: dict[bytes, list[int]] = {}
    for at, example in enumerate(examples):
        alike.setdefault(example.ends.tobytes(), []).append(at)
    groups = [alike[example.ends.tobytes()] for example in examples]
    return [group[group.index(at) - 1] for at, group in enumerate(groups)]


def _shares(examples: Sequence[Example]) -> list[float]:
    """A small folder is drawn more often than its size alone would give: it is another scanner."""
    folders = [example.path.parent for example in examples]
    weights = np.array([folders.count(folder) ** -0.3 for folder in folders])
    return list((1 - PICTURE_SHARE) * weights / weights.sum())
