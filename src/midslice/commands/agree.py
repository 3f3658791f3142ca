"""Measure how well two readers' label tables agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, cast

from midslice import __version__
from midslice.audit.cohorts import read_cohorts
from midslice.audit.readers import Disagreement, compare, labelled_by_one
from midslice.commands.reading import reading_from
from midslice.errors import InputError, listed
from midslice.evaluation.comparison import Comparison
from midslice.evaluation.outcomes import DISC_METRICS, SAME_LEVEL
from midslice.evaluation.statistics import bounded
from midslice.files import as_path
from midslice.labels.studies import Cohort

if TYPE_CHECKING:
    import pandas as pd

METRICS = {
    "exact": DISC_METRICS["exact"],
    "within_one": DISC_METRICS["within_one"],
    "same_level": SAME_LEVEL,
    "distance_mm": DISC_METRICS["error_mm"],
}


class AgreementRow(TypedDict):
    """Shares run from 0 to 1. Each `_low` and `_high` is an end of a 95% interval over patients."""

    level: str
    """Or "all"."""
    discs: int
    """Those that both readers labelled, and for which at least one named a slice."""
    patients: int
    exact: float
    exact_low: float
    exact_high: float
    within_one: float
    within_one_low: float
    within_one_high: float
    same_level: float | None
    """Where both named a slice, the share whose slices lie within 15 mm, and so in one disc."""
    same_level_low: float | None
    same_level_high: float | None
    distance_mm: float | None
    """The mean, where both named a slice."""
    distance_mm_low: float | None
    distance_mm_high: float | None


@dataclass(frozen=True)
class Agreement:
    """What `agree` measured. Its attributes are the keys that `midslice agree --json` prints."""

    rows: list[AgreementRow]
    """One for all discs, then one per level."""
    disagreements: list[Disagreement]
    """The furthest first."""
    both_not_scanned: int
    """Discs that both readers call not scanned. They count in no figure."""
    left_out: list[str]
    """Labels that could not be compared, with the reason."""
    synthetic: bool
    """Whether the scans are synthetic."""
    midslice: str = __version__
    """The version that measured it."""

    def to_frame(self) -> "pd.DataFrame":
        """The rows, as a table."""
        import pandas as pd

        return pd.DataFrame(self.rows)


def agree(
    first: Path | str,
    second: Path | str,
    scans: Path | str,
    *,
    params: Path | str | None = None,
    sample_sheet: Path | str | None = None,
    workers: int | None = None,
) -> Agreement:
    """Measure the agreement of two readers, on the discs that both of them labelled.

    A disc that one reader gives a slice and the other calls not scanned is a disagreement.

    Args:
        first: One reader's label table, such as the review page saves.
        second: The other reader's.
        scans: The folder of scans that both tables refer to.
        params: A params.yaml whose `reading` section says how to recognise series.
        sample_sheet: A table that states studies' patients and series, and overrides every guess.
        workers: How many processes to use. With None, there is one for each core.

    Returns:
        Shares from 0 to 1 and distances in mm, each with a 95% interval over patients, and the
        list of disagreements.

    Raises:
        InputError: A table cannot be read, a label cannot be right, or the tables share no disc.
    """
    reading = reading_from(params, sample_sheet)
    a, b = read_cohorts(as_path(scans), [as_path(first), as_path(second)], reading, "any", workers)
    if a.table.resolve() == b.table.resolve():
        raise InputError(f"{first} is given twice. Give each reader's own table.")
    found, left_out = compare(a, b), [*_not_compared(a, b), *_not_compared(b, a)]
    everything = Comparison({"readers": [found.outcomes]}, "readers")
    if not everything.scanned:
        raise InputError(listed(f"{first} and {second} have no scanned disc in common.", left_out))
    rows = []
    for level, part in [("all", everything), *everything.by(lambda disc: disc.level).items()]:
        row: dict[str, object] = {"level": level, "discs": part.discs, "patients": part.patients}
        for name, metric in METRICS.items():
            row |= bounded(name, part.samples["readers"].estimate(metric))
        rows.append(cast(AgreementRow, row))
    unscanned = sum(not disc.scanned for disc in found.outcomes)
    return Agreement(rows, found.disagreements, unscanned, left_out, found.synthetic)


def _not_compared(cohort: Cohort, other: Cohort) -> Iterator[str]:
    table = cohort.table
    for study, count in labelled_by_one(cohort, other).items():
        yield f"{study}: Only {table} labels {count} of its discs."
    for labelled in cohort.studies:
        yield from (f"{labelled.study.name}, in {table}: {why}" for why in labelled.lost.values())
    failed = {one.study.name for one in cohort.failed}
    for one in cohort.left_out:
        if one.step == "no_scans" or one.name in failed:
            yield f"{one.name}, in {table}: {one.reason}"
