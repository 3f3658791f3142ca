"""What a run keeps of each finished study, for its tables. It is small: there may be thousands."""

import pickle
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from midslice.batch.summary import StudySummary
from midslice.export.catalogue import Export
from midslice.prediction.rows import DiscRow, SelectionRow


class TableRows(NamedTuple):
    selections: list[SelectionRow]
    automatic: list[SelectionRow]
    """The method's own picks, before any reviewed label."""
    discs: list[DiscRow]
    manifests: dict[Export, list[dict[str, Any]]]

    def packed(self) -> bytes:
        return zlib.compress(pickle.dumps(self))


@dataclass(frozen=True, slots=True)
class Finished:
    entry: str
    """Its key in the journal."""
    summary: StudySummary
    failed_exports: str
    has_discs: bool
    packed: bytes

    @property
    def rows(self) -> TableRows:
        rows: TableRows = pickle.loads(zlib.decompress(self.packed))
        return rows


def selections(finished: Iterable[Finished]) -> Iterator[SelectionRow]:
    return (row for study in finished for row in study.rows.selections)
