"""What the exports share: which slices they hold, their names, and their manifest's columns.

Each export writes `PSEUDONYM/` in the folder that it is given, and lists paths from that folder.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from midslice.errors import InputError
from midslice.files import replacing
from midslice.prediction.study import StudyPicks
from midslice.scans.axial import SlicePair
from midslice.scans.study import Image
from midslice.selection.picks import Pick

ManifestRow = dict[str, object]


@dataclass(frozen=True)
class Chosen:
    """A pick's slice, or one of its neighbours."""

    result: StudyPicks
    pick: Pick
    index: int
    pair: SlicePair
    neighbour: int = 0
    """How many slices it lies below the pick. Those above are negative."""

    @property
    def images(self) -> dict[str, Image]:
        return self.pair.images

    def file(self, ending: str) -> str:
        side = "above" if self.neighbour < 0 else "below"
        place = f"_{side}{abs(self.neighbour)}" if self.neighbour else ""
        return f"{self.result.study.pseudonym}/{self.pick.level.replace('/', '-')}{place}{ending}"

    def row(self, **columns: object) -> ManifestRow:
        confidence = self.pick.confidence
        return {
            "pseudonym": self.result.study.pseudonym,
            "level": self.pick.level,
            "status": self.pick.status,
            "confidence": None if confidence is None else round(float(confidence), 4),
            **columns,
            "method": self.pick.method,
            "neighbour": self.neighbour,
        }


def chosen_slices(result: StudyPicks, neighbours: int = 0) -> list[Chosen]:
    slices = result.axial.slices if result.axial else []
    return [
        Chosen(result, pick, row, slices[row], row - pick.slice)
        for pick in result.picks
        if pick.slice is not None
        for row in result.around(pick.slice, neighbours)
    ]


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Like `replacing`, but a failure costs only this study's export."""
    try:
        with replacing(path) as partial:
            yield partial
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}.") from error
