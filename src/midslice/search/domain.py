"""A search space as numbers. A row is a point, with each choice replaced by its index."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import skopt.space

from midslice.arrays import Array
from midslice.entries import Choice, Hyperparameters, Integer, Real, Space, Value


class _Options:
    """An axis of unordered values, all equally far apart."""

    def __init__(self, values: tuple[Value, ...]) -> None:
        self.values = tuple(dict.fromkeys(values))
        self.levels = range(len(self.values))

    def from_unit(self, unit: Array) -> Array:
        return np.minimum(np.floor(unit * len(self.values)), len(self.values) - 1)

    def to_unit(self, numbers: Array) -> Array:
        return (numbers + 0.5) / len(self.values)

    def encode(self, numbers: Array) -> Array:
        one_hot = np.eye(len(self.values))[numbers.astype(int)]
        return one_hot[:, :1] if len(self.values) == 2 else one_hot / np.sqrt(2)

    def value(self, number: float) -> Value:
        return self.values[int(number)]

    def number(self, value: Value) -> float:
        if value not in self.values:
            raise ValueError(f"{value!r} is not among the searched values {self.values}")
        return self.values.index(value)


class _Steps(_Options):
    """An axis of ordered values, evenly spaced."""

    def encode(self, numbers: Array) -> Array:
        return self.to_unit(numbers)[:, None]


class _Range:
    """An axis of real or whole numbers, on a linear or a log scale."""

    def __init__(self, span: Real | Integer) -> None:
        self.span = span
        self.levels = range(span.low, span.high + 1) if isinstance(span, Integer) else None
        # Half a step more at each end gives the end values of a whole number their full share.
        margin = 0.5 if isinstance(span, Integer) else 0.0
        prior = "log-uniform" if span.log else "uniform"
        self.scale = skopt.space.Real(
            span.low - margin, span.high + margin, prior, transform="normalize"
        )

    def from_unit(self, unit: Array) -> Array:
        numbers = np.asarray(self.scale.inverse_transform(unit))
        if self.levels is not None:
            numbers = np.rint(numbers)
        return numbers.clip(self.span.low, self.span.high)

    def to_unit(self, numbers: Array) -> Array:
        return self.scale.transform(numbers.clip(self.span.low, self.span.high))

    def encode(self, numbers: Array) -> Array:
        return self.to_unit(numbers)[:, None]

    def value(self, number: float) -> Value:
        return float(number) if self.levels is None else int(number)

    def number(self, value: Value) -> float:
        return float(value)


def _axis(span: Real | Integer | Choice) -> _Options | _Range:
    if isinstance(span, Choice):
        return _Steps(span.values) if span.ordered else _Options(span.values)
    return _Options((span.low,)) if span.low == span.high else _Range(span)


class Domain:
    """Draws rows that have not been evaluated, and encodes rows for the Gaussian process."""

    def __init__(self, space: Space) -> None:
        self.names = list(space)
        self.axes = [_axis(span) for span in space.values()]
        self.visited: list[tuple[float, ...]] = []

    def visit(self, hyperparameters: Hyperparameters) -> None:
        named = zip(self.names, self.axes, strict=True)
        self.visited.append(tuple(axis.number(hyperparameters[name]) for name, axis in named))

    def hyperparameters(self, row: Array) -> Hyperparameters:
        columns = zip(self.names, self.axes, row, strict=True)
        return {name: axis.value(number) for name, axis, number in columns}

    def encode(self, rows: Array) -> Array:
        return np.hstack([axis.encode(rows[:, i]) for i, axis in enumerate(self.axes)])

    def anywhere(self, count: int, rng: np.random.Generator) -> Array:
        """Up to `count` new rows. There are none only when the space is exhausted."""
        rows = self._new_rows(rng.random((count, len(self.axes))))
        return rows if len(rows) else np.array(list(self._remaining()), dtype=float)

    def near(self, row: Array, count: int, reach: float, rng: np.random.Generator) -> Array:
        """Up to `count` new rows around one, with steps from `reach` down to a twentieth of it."""
        centre = np.hstack([axis.to_unit(row[i : i + 1]) for i, axis in enumerate(self.axes)])
        steps = reach * 20.0 ** -rng.random((count, 1))
        return self._new_rows((centre + steps * rng.normal(size=(count, len(row)))).clip(0, 1))

    def _new_rows(self, unit: Array) -> Array:
        rows = np.column_stack([axis.from_unit(unit[:, i]) for i, axis in enumerate(self.axes)])
        visited = set(self.visited)
        new = [row for row in dict.fromkeys(map(tuple, rows.tolist())) if row not in visited]
        return np.array(new).reshape(-1, len(self.axes))

    def _remaining(self) -> Iterator[tuple[int, ...]]:
        levels = [axis.levels for axis in self.axes if axis.levels is not None]
        if len(levels) == len(self.axes):
            visited = set(self.visited)
            yield from (row for row in product(*levels) if row not in visited)
