"""What the exports share: which picks they hold, their names, and their manifest's columns.

Each export writes `out/FOLDER/PSEUDONYM/`, and gives paths relative to `out/FOLDER`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from midslice.errors import InputError
from midslice.files import replacing
from midslice.scans.axial import Axial, SlicePair
from midslice.scans.study import Image, Study
from midslice.selection.picks import Pick

ManifestRow = dict[str, Any]


@dataclass(frozen=True)
class Chosen:
    """A pick that has a slice."""

    study: Study
    axial: Axial
    pick: Pick
    index: int

    @property
    def pair(self) -> SlicePair:
        return self.axial.slices[self.index]

    @property
    def images(self) -> dict[str, Image]:
        return self.pair.images

    def file(self, ending: str) -> str:
        return f"{self.study.pseudonym}/{self.pick.level.replace('/', '-')}{ending}"

    def row(self, **columns: object) -> ManifestRow:
        confidence = self.pick.confidence
        return {
            "pseudonym": self.study.pseudonym,
            "level": self.pick.level,
            "status": self.pick.status,
            "confidence": None if confidence is None else round(float(confidence), 4),
            **columns,
        }


def chosen_slices(study: Study, axial: Axial, picks: Sequence[Pick]) -> list[Chosen]:
    return [Chosen(study, axial, pick, pick.slice) for pick in picks if pick.slice is not None]


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Like `replacing`, but a failure costs only this study's export."""
    try:
        with replacing(path) as partial:
            yield partial
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}.") from error
