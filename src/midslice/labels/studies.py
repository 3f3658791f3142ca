"""Studies with their labels, and an account of every study and label that was left out."""

import builtins
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from midslice.errors import InputError, attempt
from midslice.groups import join
from midslice.labels.matching import Matches
from midslice.labels.public_set import (
    NUMBERS_FILE,
    find_numbers_file,
    is_numbers_file,
    match_public_labels,
)
from midslice.labels.table import read_labels
from midslice.labels.table_matching import match_table
from midslice.scans.axial import Axial, Need
from midslice.scans.choose import choose_axial
from midslice.scans.find import Mapper, read_studies
from midslice.scans.readers.slice_folders import folder_studies, lacks_geometry
from midslice.scans.study import Study
from midslice.settings.reading import Reading

DEFAULT_TABLE = "labels.csv"


@dataclass(frozen=True)
class LabelledStudy:
    study: Study
    axial: Axial
    slices: dict[str, int | None]
    """By level, an index into `axial.slices`, or None if not scanned. Unlabelled is absent."""
    split: Literal["train", "test"] | None = None


@dataclass(frozen=True)
class LeftOut:
    pseudonym: str
    """For labels with no scans, their line in the table."""
    name: str
    """Private."""
    reason: str


@dataclass(frozen=True)
class Cohort:
    studies: list[LabelledStudy]
    left_out: list[LeftOut]
    problems: list[str]
    """Private: rows that name no slice or contradict others. Their studies are left out."""
    table: Path

    @property
    def public_layout(self) -> bool:
        return is_numbers_file(self.table)


def label_studies(
    root: Path, labels: Path | None, reading: Reading, map: Mapper = builtins.map
) -> Cohort:
    """Labels may choose another series, so take the slices from the studies that come back."""
    table = find_labels(root, labels)
    public = is_numbers_file(table)
    # Reading the table first means that a mistake in it is reported before the long work.
    rows = [] if public else read_labels(table)
    if lacks_geometry(root):
        names = [(Path(row.file), row.patient or row.study) for row in rows if row.file]
        studies = folder_studies(root, reading, {path.stem: owner for path, owner in names})
    else:
        studies = list(read_studies(root, reading, map))
    if public:
        return _cohort(
            studies, match_public_labels(studies, table, reading), table, reading.sequences
        )
    return _cohort(studies, match_table(studies, rows, root, reading), table, reading.sequences)


def find_labels(root: Path, labels: Path | None) -> Path:
    """The plain table, or the public data set's file of slice numbers."""
    if not root.exists():
        raise InputError(f"{root}: no such folder.")
    if labels is not None and not labels.is_dir():
        return labels
    folder = labels or root
    table = find_numbers_file(root, labels) or folder / DEFAULT_TABLE
    if not table.exists():
        raise InputError(
            f"{folder}: holds neither {DEFAULT_TABLE} nor {NUMBERS_FILE}. Name the label table."
        )
    return table


def _cohort(studies: list[Study], ties: Matches, table: Path, need: Need) -> Cohort:
    tied = {tie.study.name: tie for tie in ties.tied if tie.slices}
    refused = {study.name: error.reason for error in ties.unmatched for study in error.studies}
    # The table may know that two studies are one patient's where the files do not.
    same = join((t.study.patient, f"table:{t.patient}") for t in tied.values() if t.patient)
    labelled_patients = {tie.study.patient for tie in tied.values()}
    labelled, left_out = [], []
    for study in studies:
        if tie := tied.get(study.name):
            patient = same.get(study.patient, study.patient)
            labelled.append(
                LabelledStudy(replace(tie.study, patient=patient), tie.axial, tie.slices, tie.split)
            )
            continue
        elsewhere = study.patient in labelled_patients
        unlabelled = "The patient's labels belong to another study." if elsewhere else "No labels."
        axial = attempt(choose_axial, study, need)
        reason = refused.get(study.name, unlabelled) if isinstance(axial, Axial) else str(axial)
        left_out.append(LeftOut(study.pseudonym, study.name, reason))
    left_out += [
        LeftOut(line, name, "The table labels a patient or study that has no scans.")
        for name, line in ties.without_scans.items()
    ]
    problems = [error.problem for error in ties.unmatched if error.problem]
    return Cohort(labelled, left_out, problems, table)
