"""Every labelled disc against its pick. A disc that has no pick, for any reason, is a miss."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from midslice.audit.picks_table import AUTOMATIC, PickRow, PicksTable
from midslice.audit.placing import judge_image
from midslice.evaluation.comparison import Comparison
from midslice.evaluation.outcomes import Outcome
from midslice.labels.levels import LEVELS
from midslice.labels.matching import FailedStudy, LabelledStudy
from midslice.labels.studies import Cohort
from midslice.scans.study import Image, Study
from midslice.selection.baselines import by_geometry
from midslice.selection.outcomes import judge
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack

UNPLACED = -1
"""The number of a labelled slice that cannot be read."""
ODDITIES = {
    "no row": "Labelled discs with no row in the table of picks, which count as misses: {}.",
    "failed": "Labelled discs in studies with no usable axial slices, which count as misses: {}.",
    "lost": "Discs whose labelled file cannot be used, which count as misses: {}.",
    "not found": "Picks whose file is not among the scans, which count as misses: {}.",
    "other series": "Picks in another series than the labelled one, matched by position: {}.",
    "reviewed": f"Discs left out because reviewed labels replaced their picks, and {AUTOMATIC} is "
    "not beside the table: {}. If those were corrections, the figures are too good.",
}


class NotCounted(NamedTuple):
    """A study, or labels that have none. Its name and patient are private."""

    pseudonym: str
    name: str
    reason: str
    step: str
    patient: str


@dataclass
class Audit:
    picks: list[Outcome] = field(default_factory=list)
    geometry: list[Outcome] = field(default_factory=list)
    studies: dict[str, LabelledStudy | FailedStudy] = field(default_factory=dict)
    """Those that count, by pseudonym."""
    left_out: list[NotCounted] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """They may be shared."""
    methods: Counter[str] = field(default_factory=Counter)
    """How many of the picks each method made."""
    rows_found: int = 0
    model_labelled: bool = False

    def comparison(self, with_geometry: bool = True) -> Comparison:
        baseline = {"geometry": [self.geometry]} if with_geometry else {}
        return Comparison({"picks": [self.picks], **baseline}, "picks")

    def scanner(self, disc: Outcome) -> str:
        return self.studies[disc.study].study.scanner or "unknown"

    @property
    def used_finder(self) -> bool:
        return bool(self.methods.keys() & {"sagittal", "model+sagittal"})

    @property
    def synthetic(self) -> bool:
        return any(one.study.synthetic for one in self.studies.values())


def audit(table: PicksTable, cohort: Cohort) -> Audit:
    failed = {one.study.name for one in cohort.failed}
    found = Audit(
        left_out=[
            NotCounted(o.pseudonym, o.name, o.reason, o.step, o.patient)
            for o in cohort.left_out
            if o.name not in failed
        ],
        model_labelled=cohort.model_labelled,
    )
    oddities: Counter[str] = Counter()
    patients: dict[str, int] = {}
    every: list[LabelledStudy | FailedStudy] = [*cohort.studies, *cohort.failed]
    for labelled in every:
        study, rows = labelled.study, table.rows_of(labelled.study)
        if any(row.in_training for row in rows.values()):
            found.left_out.append(_left_out(study, "in_training", "The model was trained on it."))
            continue
        labels = _labels(labelled)
        reviewed = labels.keys() & {level for level in rows if rows[level].method == "reviewed"}
        oddities["reviewed"] += len(reviewed)
        if not (levels := [level for level in LEVELS if level in labels.keys() - reviewed]):
            found.left_out.append(_left_out(study, "reviewed", "All of its picks are reviewed."))
            continue
        found.studies[study.pseudonym] = labelled
        found.rows_found += len(rows)
        found.methods.update(rows[level].method for level in levels if level in rows)
        patient = patients.setdefault(study.patient, len(patients))
        _judge_study(labelled, levels, rows, patient, found, oddities)
    found.notes = cohort.notes + [ODDITIES[kind].format(n) for kind, n in oddities.items() if n]
    return found


def _left_out(study: Study, step: str, reason: str) -> NotCounted:
    return NotCounted(study.pseudonym, study.name, reason, step, study.patient)


def _labels(labelled: LabelledStudy | FailedStudy) -> dict[str, int | None]:
    if isinstance(labelled, FailedStudy):
        return {level: UNPLACED if named else None for level, named in labelled.scanned.items()}
    return labelled.slices | dict.fromkeys(labelled.lost, UNPLACED)


def _judge_study(
    labelled: LabelledStudy | FailedStudy,
    levels: Collection[str],
    rows: dict[str, PickRow],
    patient: int,
    found: Audit,
    oddities: Counter[str],
) -> None:
    labels, name = _labels(labelled), labelled.study.pseudonym
    if isinstance(labelled, LabelledStudy):
        stack = Stack.of(labelled.axial.slices)
        geometry = {pick.level: pick for pick in by_geometry(stack)}
    for level in levels:
        row, scanned = rows.get(level), labels[level] is not None
        pick = row.pick if row else Pick(level, "failed")
        if isinstance(labelled, FailedStudy) or level in labelled.lost:
            oddities["failed" if isinstance(labelled, FailedStudy) else "lost"] += scanned
            missed = Outcome(name, patient, level, pick.status, None, labels[level])
            found.picks.append(missed)
            found.geometry.append(missed._replace(status="failed"))
            continue
        image = row.image(labelled) if row else None
        found.picks.append(judge_image(pick, image, labelled, stack, patient))
        found.geometry.append(judge(geometry[level], labels[level], stack, name, patient))
        if scanned and (oddity := _oddity(row, image, labelled)):
            oddities[oddity] += 1


def _oddity(row: PickRow | None, image: Image | None, labelled: LabelledStudy) -> str:
    if row is None:
        return "no row"
    if image is None:
        return "not found" if row.file else ""
    labelled_series = any(image in series.every_image for series in labelled.axial.series)
    return "" if labelled_series else "other series"
