"""The data of one fit, and the work on them that the trials of a search share."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from midslice.arrays import Array

Result = TypeVar("Result")


class Cache:
    """Keeps results up to a size in bytes, and drops the least recently used beyond it."""

    def __init__(self, capacity: int = 0) -> None:
        self.capacity = capacity
        self.size = 0
        self._results: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key in self._results:
            self._results.move_to_end(key)
        else:
            self._results[key] = compute()
            self.size += _bytes(self._results[key])
        result: Result = self._results[key]
        while self.size > self.capacity:
            self.size -= _bytes(self._results.popitem(last=False)[1])
        return result


@dataclass(frozen=True)
class Workspace:
    features: Array
    """float32, one row per image. Never modified."""
    labels: Array
    """Class numbers from 0. Every class occurs."""
    weights: Array
    cache: Cache = field(default_factory=Cache)
    name: Hashable = None
    """Tells these data from the others in the same cache."""

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    def shared(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """`compute()`, or its earlier result. The key names every setting that it depends on."""
        return self.cache.get((self.name, key), compute)


def _bytes(result: Any) -> int:
    if isinstance(result, dict):
        return sum(map(_bytes, result.values()))
    if isinstance(result, tuple | list):
        return sum(map(_bytes, result))
    return result.nbytes if isinstance(result, np.ndarray) else 0
