"""What a run keeps of each finished study, for its tables. It is small: there may be thousands."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from midslice.batch.summary import StudySummary
from midslice.export.catalogue import Export
from midslice.packed import Packed
from midslice.prediction.rows import DiscRow, SelectionRow


class TableRows(NamedTuple):
    selections: list[SelectionRow]
    automatic: list[SelectionRow]
    """The method's own picks, before any reviewed label."""
    discs: list[DiscRow]
    manifests: dict[Export, list[dict[str, Any]]]


@dataclass(frozen=True, slots=True)
class Finished:
    entry: str
    """Its key in the journal."""
    summary: StudySummary
    failed_exports: str
    has_discs: bool
    rows: Packed[TableRows]


def selections(finished: Iterable[Finished]) -> Iterator[SelectionRow]:
    return (row for study in finished for row in study.rows.load().selections)
