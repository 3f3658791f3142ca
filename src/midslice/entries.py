"""Catalogue entries. They name code by import string, so that planning never imports it."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Literal, TypeAlias

Value: TypeAlias = bool | int | float | str
Hyperparameters: TypeAlias = dict[str, Value]


@dataclass(frozen=True)
class Real:
    low: float
    high: float
    log: bool = False
    kind: Literal["real"] = field(default="real", repr=False)


@dataclass(frozen=True)
class Integer:
    low: int
    high: int
    log: bool = False
    kind: Literal["integer"] = field(default="integer", repr=False)


@dataclass(frozen=True)
class Choice:
    values: tuple[Value, ...]
    ordered: bool = False
    """Whether neighbouring values are more alike than distant ones."""


Space: TypeAlias = dict[str, Real | Integer | Choice]


@dataclass(frozen=True)
class Entry:
    """A class or function (`module:name`), its fixed arguments, and the ranges of searched ones."""

    target: str
    options: dict[str, Any] = field(default_factory=dict)
    space: Space = field(default_factory=dict)
    code: str = field(default="", compare=False)
    """The key of its code, which the planner fills in."""

    def load(self) -> Any:
        return resolve_name(self.target)

    def call(self, *args: Any, **kwargs: Any) -> Any:
        return self.load()(*args, **{**self.options, **kwargs})
