"""Measure a table of picks against labels, beside geometry."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, cast

from midslice import __version__
from midslice.audit.cohorts import read_cohorts
from midslice.audit.judging import Audit, audit
from midslice.audit.picks_table import AUTOMATIC, read_picks
from midslice.batch.folder import check_apart, read_run
from midslice.batch.run import Run
from midslice.commands.reading import reading_from
from midslice.errors import InputError, listed
from midslice.evaluation.outcomes import DISC_METRICS, MISSING_FOUND
from midslice.evaluation.statistics import bounded
from midslice.files import as_path
from midslice.report.words import FINDER_KNOWS_THEM, MODEL_LABELLED

if TYPE_CHECKING:
    import pandas as pd

NOT_AT_THE_CANAL = (
    "RSNA's labels mark the slice through the disc's back edge, but these picks aim at its "
    "centre. For a fair comparison, predict with --at canal and no --model."
)


class ScoreRow(TypedDict):
    """Shares run from 0 to 1. Each `_low` and `_high` is an end of a 95% interval over patients."""

    scanner: str
    """Or "all"."""
    level: str
    """Or "all"."""
    way: str
    """"picks" for the table's picks, or "geometry" for the baseline."""
    discs: int
    """Those whose label names a slice. One with no pick is a miss."""
    patients: int
    exact: float
    exact_low: float
    exact_high: float
    within_one: float
    within_one_low: float
    within_one_high: float
    error_mm: float | None
    """The mean distance from the labelled slice, over the discs with a pick."""
    error_mm_low: float | None
    error_mm_high: float | None
    wrong_level: float
    """The share picked more than 15 mm away."""
    wrong_level_low: float
    wrong_level_high: float
    undecided: float
    """The share with no pick."""
    undecided_low: float
    undecided_high: float
    missing_found: float | None
    """Of the discs labelled as not scanned, the share reported as `not_covered`."""


class Gain(TypedDict):
    """The picks' share of exact slices minus geometry's, on the same discs."""

    difference: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Score:
    """What `score` measured. Its attributes are the keys that `midslice score --json` prints."""

    rows: list[ScoreRow]
    """One per scanner and level, for the picks and for geometry. The first is of all the picks."""
    left_out: list[str] = field(default_factory=list)
    """Each study that does not count, with the reason."""
    synthetic: bool = False
    """Whether the scans are synthetic."""
    notes: list[str] = field(default_factory=list)
    """What a reader of the figures should know, such as why discs had no pick."""
    by_geometry: bool = False
    """Whether geometry made the picks, so that the baseline is no comparison."""
    gain_over_geometry: Gain | None = None
    """The share of exact slices minus that of geometry: `difference`, `low`, `high`, `p_value`."""
    report: str | None = None
    """The path of report.html, if one was asked for."""
    midslice: str = __version__
    """The version that measured it."""

    def to_frame(self) -> "pd.DataFrame":
        """The rows, as a table."""
        import pandas as pd

        return pd.DataFrame(self.rows)


def score(
    selections: Path | str,
    labels: Path | str,
    scans: Path | str | None = None,
    workers: int | None = None,
    *,
    out: Path | str | None = None,
    params: Path | str | None = None,
    sample_sheet: Path | str | None = None,
) -> Score:
    """Measure picks against labels: for all discs, by level and by scanner, beside geometry.

    Every labelled disc counts, and one with no pick is a miss. Studies that the model was trained
    on are left out. Reviewed picks are never counted: the method's own are read from
    automatic.csv, where that lies beside selections.csv.

    Args:
        selections: The output folder of `predict`, or its selections.csv.
        labels: A label table, such as the review page saves, or a public data set's label file.
        scans: The folder that was predicted, if it has moved since.
        workers: How many processes to use. With None, there is one for each core.
        out: A folder for report.html, with its tables as CSV and its figures as SVG.
        params: A params.yaml whose `reading` section says how to recognise series, if not as
            `predict` did.
        sample_sheet: A table that states studies' patients and series, if not that of `predict`.

    Returns:
        Shares from 0 to 1 and distances in mm, each with a 95% interval over patients.

    Raises:
        InputError: A table cannot be read, a label cannot be right, or nothing can be compared.
    """
    table = read_picks(as_path(selections))
    run = read_run(table.path.parent)
    if not (source := scans or (run and run.input)):
        raise InputError(
            f"{table.path} has left its output folder, which records where the scans are. Name the "
            "scans with --scans."
        )
    root = as_path(source)
    if not (scans or root.exists()):
        raise InputError(f"The scans are no longer in {root}. Name their folder with --scans.")
    if out:
        check_apart(as_path(out), root)
    trained = run.reading if run and run.model else None
    reading = reading_from(params, sample_sheet, run.reading if run else None, trained)
    need = reading.sequences if trained else "any"
    (cohort,) = read_cohorts(root, [as_path(labels)], reading, need, workers)

    found = audit(table, cohort)
    left_out = [f"{one.name}: {one.reason}" for one in found.left_out]
    if not (found.rows_found and any(disc.scanned for disc in found.picks)):
        causes = [
            f"{one.study.name}: It is not in {table.path.name}." for one in found.studies.values()
        ]
        heading = f"No label in {labels} has a pick to compare with."
        raise InputError(listed(heading, [*causes * (not found.rows_found), *left_out]))
    if found.model_labelled:
        found.notes.insert(0, MODEL_LABELLED)
    if table.path.name == AUTOMATIC:
        found.notes.append(f"These are the method's own picks, from {AUTOMATIC}, before review.")
    if cohort.source == "rsna" and run and run.at != "canal":
        found.notes.append(NOT_AT_THE_CANAL)
    if cohort.public_layout and not found.synthetic and found.used_finder:
        found.notes.append(FINDER_KNOWS_THEM)

    by_geometry = _made_by_geometry(found, run)
    comparison = found.comparison(with_geometry=not by_geometry)
    if out:
        from midslice.audit.folder import write_report
        from midslice.audit.report import audit_report
        from midslice.report.page import report_files

        write_report(as_path(out), report_files(audit_report(found, comparison, run)))
    gain = None
    if difference := comparison.gains.get("geometry"):
        value, low, high = difference.estimate
        gain = Gain(difference=value, low=low, high=high, p_value=difference.p_value)
    page = str(as_path(out) / "report.html") if out else None
    return Score(
        list(_rows(found)), left_out, found.synthetic, found.notes, by_geometry, gain, page
    )


def _made_by_geometry(found: Audit, run: Run | None) -> bool:
    return found.methods.keys() == {"geometry"} or bool(run and run.method == "geometry")


def _rows(found: Audit) -> Iterator[ScoreRow]:
    everything = found.comparison()
    scanners = everything.by(found.scanner)
    for scanner, own in [("all", everything), *(scanners.items() if len(scanners) > 1 else ())]:
        for level, part in [("all", own), *own.by(lambda disc: disc.level).items()]:
            for way, sample in part.samples.items():
                row: dict[str, object] = {"scanner": scanner, "level": level, "way": way}
                row |= {"discs": part.discs, "patients": part.patients}
                for metric in DISC_METRICS:
                    row |= bounded(metric, part.estimate(metric, way))
                yield cast(ScoreRow, row | {"missing_found": sample.mean(MISSING_FOUND)})
