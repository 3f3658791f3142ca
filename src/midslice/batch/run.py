"""What a run of `predict` was asked to do, as its output folder remembers it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, model_validator

from midslice import __version__
from midslice.export.catalogue import Export
from midslice.selection.crossings import Target
from midslice.settings.reading import Reading

PROGRESS = ".progress"
RUN = Path(PROGRESS, "run.json")


class Run(BaseModel):
    input: str
    reading: Reading
    model: str | None = None
    """Its key."""
    method: Literal["sagittal", "geometry", "model"] = "geometry"
    at: Target = "centre"
    finder: str | None = None
    """The SHA-256 of a site's own weights."""
    exports: list[Export] = []
    neighbours: int | None = None
    labels: str | None = None
    midslice: str = __version__

    @model_validator(mode="after")
    def _method_of_a_model(self) -> Self:
        # Version 0.1.0 did not record the method.
        self.method = "model" if self.model else self.method
        return self

    def picks_as(self, other: "Run") -> bool:
        """Whether the two pick in the same way from the same folder."""
        names = ("input", "model", "method", "at", "finder")
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def added_to(self, earlier: "Run") -> Self:
        """What an earlier run was asked for stays, unless this one asks for something else."""
        return self.model_copy(
            update={
                "exports": sorted({*earlier.exports, *self.exports}),
                "labels": self.labels or earlier.labels,
                "neighbours": earlier.neighbours if self.neighbours is None else self.neighbours,
            }
        )
