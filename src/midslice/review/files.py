"""How a label table names each slice of a study."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import Self

from pydantic import BaseModel


class FileNames(BaseModel):
    """What the names share is stored once, which keeps a page of thousands of studies small."""

    start: str
    middles: list[str]
    end: str
    frames: list[int | None]
    """From 1. Empty where every slice is a file of its own."""

    @classmethod
    def of(cls, slices: Sequence[tuple[str, int | None]]) -> Self:
        """From each slice's cell and frame."""
        start = _shared_start([cell for cell, _ in slices])
        rests = [cell.removeprefix(start) for cell, _ in slices]
        end = _shared_start([rest[::-1] for rest in rests])[::-1]
        frames = [frame for _, frame in slices]
        middles = [rest.removesuffix(end) for rest in rests]
        return cls(start=start, middles=middles, end=end, frames=frames if any(frames) else [])


def _shared_start(texts: list[str]) -> str:
    return commonprefix(texts)  # noqa: RUF071 (letter by letter is what is meant)
