"""Typed records that are stored as JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self, TypeVar

from pydantic import BaseModel, ConfigDict

from midslice.files import json_bytes, read_json

Part = TypeVar("Part")


class Schema(BaseModel):
    # A process uses few of these classes, so each is compiled only when it is first needed.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate(read_json(path))

    def to_bytes(self, indent: int | None = None) -> bytes:
        return json_bytes(self.model_dump(mode="json"), indent)


def parts_of(value: object, kind: type[Part]) -> Iterator[Part]:
    """Every value of a type, at any depth of a record."""
    if isinstance(value, kind):
        yield value
    elif isinstance(value, BaseModel | dict | list):
        for part in value if isinstance(value, list) else dict(value).values():
            yield from parts_of(part, kind)
