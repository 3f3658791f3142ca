"""What `predict` returns."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from midslice.batch.summary import StudySummary

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Prediction:
    """A finished run of `predict`."""

    table: Path
    """selections.csv, or predictions.csv for pictures."""
    each_row: Callable[[], Iterator[Any]]
    """Call it for the table's rows one at a time, which takes less memory than `rows`."""
    method: str
    """How the picks were made, in words."""
    studies: list[StudySummary] = field(default_factory=list)
    """The rows of studies.csv."""
    failed_exports: list[str] = field(default_factory=list)
    """Each export that could not be written, with its study and the cause."""
    notes: list[str] = field(default_factory=list)
    """What else the run has to say, such as labels that it could not use."""
    exports: list[Path] = field(default_factory=list)
    """The folder of each export that was written."""

    @cached_property
    def rows(self) -> list[Any]:
        """The table's rows, as dictionaries."""
        return list(self.each_row())

    @cached_property
    def statuses(self) -> Counter[str]:
        """How many rows have each status."""
        return Counter(row["status"] for row in self.each_row())

    def to_frame(self) -> "pd.DataFrame":
        """The table, with one row per study and level, or per picture."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.statuses.most_common())
        return f"<Prediction in {self.table}: {counts}>"
