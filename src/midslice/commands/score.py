"""Measure a table of picks against labels, beside geometry."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast, get_args

from midslice.batch.run import RUN
from midslice.errors import InputError, listed
from midslice.evaluation.outcomes import Outcome
from midslice.evaluation.statistics import patient_interval
from midslice.files import read_json
from midslice.labels.levels import LEVELS
from midslice.labels.studies import LabelledStudy, label_studies
from midslice.parallel import forked_map
from midslice.scans.axial import Axial
from midslice.selection.baselines import by_geometry
from midslice.selection.outcomes import figures, judge
from midslice.selection.picks import Pick, Status
from midslice.selection.stack import Stack
from midslice.settings.reading import Reading
from midslice.tables import TableRow, read_table, whole_number

SAME_PLACE_MM = 1.0
REQUIRED: dict[str, list[str]] = {name: [] for name in ("study", "level", "status", "t2_file")}
OPTIONAL: dict[str, list[str]] = {name: [] for name in ("frame", "position_mm", "in_training")}


@dataclass(frozen=True)
class Judged:
    patient: str
    scanner: str
    ways: dict[str, Outcome]


@dataclass
class Score:
    rows: list[dict[str, Any]] = field(default_factory=list)
    """For each scanner, level and way: the figures, with 95% intervals over patients."""
    left_out: list[str] = field(default_factory=list)
    synthetic: bool = False


def score(
    selections: Path, labels: Path, scans: Path | None = None, workers: int | None = None
) -> Score:
    """`scans` is the folder that was predicted, if it has moved since. Raises InputError."""
    if selections.is_dir():
        selections /= "selections.csv"
    if (selections.parent / "predictions.csv").exists():
        raise InputError(f"{selections.parent} holds classes of pictures. score measures slices.")
    picks: dict[str, dict[str, TableRow]] = defaultdict(dict)
    for row in read_table(selections, REQUIRED, OPTIONAL):
        if row["status"] not in get_args(Status):
            raise InputError(f"{row.where}: {row['status']!r} is no status.")
        picks[row["study"]][row["level"]] = row
    record = selections.parent / RUN
    run = read_json(record) if record.exists() else {}
    if not (scans or run):
        raise InputError(f"{selections} has left its output folder. Name the scans with --scans.")
    reading = Reading(**run.get("reading", {}))
    if not run.get("model"):
        reading = reading.model_copy(update={"sequences": "t2"})
    headers = partial(forked_map, workers=workers)
    cohort = label_studies(scans or Path(run["input"]), labels, reading, map=headers)
    if cohort.problems:
        raise InputError(listed("Some labels cannot be right:", cohort.problems))

    result = Score(left_out=[f"{study.name}: {study.reason}" for study in cohort.left_out])
    judged: list[Judged] = []
    for labelled in cohort.studies:
        study, rows = labelled.study, picks.get(labelled.study.name, {})
        if not rows:
            result.left_out.append(f"{study.name}: It is not in {selections.name}.")
        elif any(row["in_training"].lower() == "true" for row in rows.values()):
            result.left_out.append(f"{study.name}: The model was trained on it.")
        else:
            judged += _judge(labelled, rows)
            result.synthetic |= study.synthetic
    if not any(one.ways["picks"].scanned for one in judged):
        raise InputError(
            listed(f"No label in {labels} has a pick to compare with.", result.left_out)
        )
    result.rows = list(_table(judged))
    return result


def _judge(labelled: LabelledStudy, rows: Mapping[str, TableRow]) -> Iterator[Judged]:
    study, stack = labelled.study, Stack.of(labelled.axial.slices)
    levels = [level for level in LEVELS if level in rows]
    for level, geometry in zip(levels, by_geometry(stack, levels), strict=True):
        if level in labelled.slices:
            row, truth = rows[level], labelled.slices[level]
            pick = Pick(level, cast(Status, row["status"]), _place(row, labelled.axial))
            ways = {
                "picks": judge(pick, truth, stack, study.pseudonym, 0),
                "geometry": judge(geometry, truth, stack, study.pseudonym, 0),
            }
            yield Judged(study.patient, study.scanner or "unknown", ways)


def _place(row: TableRow, axial: Axial) -> int | None:
    """By position, which also finds a pick made in a repeat of the labelled series."""
    if not row["t2_file"]:
        return None
    frame, parts = (whole_number(row["frame"]) or 1) - 1, Path(row["t2_file"]).parts[-2:]
    for place, pair in enumerate(axial.slices):
        if pair.t2 and (pair.t2.path.parts[-2:], pair.t2.frame) == (parts, frame):
            return place
    try:
        position = float(row["position_mm"].replace(",", "."))
    except ValueError:
        return None
    away, place = min((abs(p.position_mm - position), n) for n, p in enumerate(axial.slices))
    return place if away <= SAME_PLACE_MM else None


def _table(judged: list[Judged]) -> Iterator[dict[str, Any]]:
    levels = sorted({one.ways["picks"].level for one in judged})
    scanners = sorted({one.scanner for one in judged})
    for scanner in ["all", *(scanners if len(scanners) > 1 else [])]:
        for level in ["all", *levels]:
            chosen = [
                one
                for one in judged
                if scanner in ("all", one.scanner) and level in ("all", one.ways["picks"].level)
            ]
            scanned = [one for one in chosen if one.ways["picks"].scanned]
            for way in ("picks", "geometry") if scanned else ():
                row: dict[str, Any] = {"scanner": scanner, "level": level, "way": way}
                row |= {"discs": len(scanned)} | figures([one.ways[way] for one in chosen])
                for name in ("exact", "within_one"):
                    hits = [getattr(one.ways[way], name) for one in scanned]
                    interval = patient_interval(hits, [one.patient for one in scanned])
                    row |= {f"{name}_low": interval.low, f"{name}_high": interval.high}
                yield row
