"""Seeded random numbers, made on the training device."""

import math
from functools import cache

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor


class Dice:
    def __init__(self, seed: int, device: torch.device) -> None:
        self.device = device
        self.generator = torch.Generator(device).manual_seed(seed)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self.device).uniform_(low, high, generator=self.generator)

    def logarithmic(self, low: float, high: float, *shape: int) -> Tensor:
        return self.uniform(math.log(low), math.log(high), *shape).exp()

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, device=self.device, generator=self.generator)

    def chance(self, probability: float | Tensor, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < probability

    def tensor(self, values: npt.ArrayLike) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32)).to(self.device, non_blocking=True)

    def grid(self, rows: int, columns: int) -> Tensor:
        """Each pixel's (column, row)."""
        return _grid(rows, columns, self.device)


@cache
def _grid(rows: int, columns: int, device: torch.device) -> Tensor:
    axes = torch.meshgrid(torch.arange(columns), torch.arange(rows), indexing="xy")
    return torch.stack(axes, dim=-1).float().to(device)
