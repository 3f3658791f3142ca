"""Typed records that are stored as JSON."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from midslice.files import json_bytes, read_json


class Schema(BaseModel):
    # A process uses few of these classes, so each is compiled only when it is first needed.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate(read_json(path))

    def to_bytes(self, indent: int | None = None) -> bytes:
        return json_bytes(self.model_dump(mode="json"), indent)
