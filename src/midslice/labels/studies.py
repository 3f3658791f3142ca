"""Studies with their labels, and an account of every study and label that was left out."""

import builtins
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from midslice.errors import InputError
from midslice.labels.matching import FailedStudy, LabelledStudy, Matches, failure
from midslice.labels.public_set import (
    NUMBERS_FILE,
    find_numbers_file,
    is_numbers_file,
    match_public_labels,
)
from midslice.labels.rsna import (
    COORDINATES_FILE,
    MAX_SIDES_APART_SLICES,
    is_coordinates_file,
    read_coordinates,
)
from midslice.labels.table import Label, read_labels
from midslice.labels.table_matching import match_table
from midslice.names import name_key
from midslice.scans.axial import Need
from midslice.scans.find import index_studies
from midslice.scans.listing import Mapper
from midslice.scans.lookup import STATED, Found, StudyLookup, stated_patients
from midslice.scans.readers.archives import file_exists, is_archive
from midslice.scans.study import Study
from midslice.settings.reading import Reading

DEFAULT_TABLE = "labels.csv"

Source = Literal["table", "public", "rsna"]
"""A user's table, the Lumbar Spine MRI Dataset's slice numbers, or RSNA 2024's coordinates."""
Step = Literal["unreadable", "unlabelled", "no_scans"]
"""A study has no usable slices, or no usable labels; or labels have no study."""


@dataclass(frozen=True)
class LeftOut:
    pseudonym: str
    """For labels with no scans, their line in the table."""
    name: str
    """Private."""
    reason: str
    step: Step
    patient: str = ""
    """Private. Empty for labels with no scans."""
    labelled: bool = True
    """Whether the table has labels for it, which could not be used."""


@dataclass(frozen=True)
class Cohort:
    studies: list[LabelledStudy]
    failed: list[FailedStudy]
    """Labelled studies with no axial slices. They are among `left_out` too."""
    left_out: list[LeftOut]
    problems: list[str]
    """Private: rows that name no slice or contradict others. Their studies are left out."""
    notes: list[str]
    """What the user should be told, such as where the table overruled a guess. May be shared."""
    table: Path
    source: Source
    model_labelled: bool = False
    """Whether any label is one of midslice's own picks."""

    @property
    def public_layout(self) -> bool:
        return self.source == "public"


@dataclass(frozen=True)
class LabelFile:
    """Labels that are read, but not yet matched to scans."""

    path: Path
    source: Source
    rows: list[Label] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def concerns(self, studies: Sequence[Found]) -> list[Found]:
        """The studies, or entries of an index, that `match` needs: the rest need not be loaded."""
        lookup = StudyLookup(studies)
        subjects = {(row.study, row.patient) for row in self.rows}
        found = {subject: lookup.studies(*subject) for subject in subjects}
        if not found or not all(own or study for (study, _), own in found.items()):
            return list(studies)  # only their files can tell whose some labels are
        names = {study.name for own in found.values() for study in own}
        return [study for study in studies if study.name in names]

    def match(self, studies: Iterable[Study], root: Path, need: Need = "any") -> Cohort:
        """`root` is the folder that the studies were read from."""
        studies = list(studies)
        if self.source == "public":
            matches = match_public_labels(studies, self.path, need)
        else:
            matches = match_table(studies, self.rows, root, need)
        patients = _patients(studies, matches)

        def settled(study: Study) -> Study:
            return replace(study, patient=patients[study.name])

        matched = {one.study.name: one for one in matches.matched if one.slices or one.lost}
        labelled = [
            replace(matched[s.name], study=settled(s)) for s in studies if s.name in matched
        ]
        failed = [replace(one, study=settled(one.study)) for one in matches.failed if one.scanned]
        # RSNA's few impossible labels are not the user's to mend, so they stop nothing.
        problems = [e.problem for e in matches.unmatched if e.problem and self.source != "rsna"]
        rest = [settled(study) for study in studies if study.name not in matched]
        left_out = _left_out(rest, matches, {one.study.patient for one in labelled}, need)
        notes = self.notes + _overruled([s for s in studies if s.name in matched], patients)
        picked = any(row.automatic for row in self.rows)
        return Cohort(labelled, failed, left_out, problems, notes, self.path, self.source, picked)


def read_label_file(root: Path, labels: Path | None) -> LabelFile:
    """`labels` is a file or a folder that holds one. By default it is looked for in `root`."""
    path = find_labels(root, labels)
    if is_numbers_file(path):
        return LabelFile(path, "public")
    if not is_coordinates_file(path):
        return LabelFile(path, "table", read_labels(path))
    rows, apart = read_coordinates(path)
    note = (
        f"Discs left unlabelled because RSNA marked their left and right sides more than "
        f"{MAX_SIDES_APART_SLICES} slices apart: {apart}."
    )
    return LabelFile(path, "rsna", rows, [note] if apart else [])


def label_studies(
    root: Path,
    labels: Path | None,
    reading: Reading,
    map: Mapper = builtins.map,
    need: Need | None = None,
) -> Cohort:
    """Reads the scans and matches the labels. By default the need is `reading.sequences`."""
    # Reading the table first means that a mistake in it is reported before the long work.
    file = read_label_file(root, labels)
    owners = {Path(row.file).stem: row.patient or row.study for row in file.rows if row.file}
    studies = (study.load() for study in index_studies(root, reading, map, owners))
    return file.match(studies, root, need or reading.sequences)


def find_labels(root: Path, labels: Path | None) -> Path:
    """The plain table, or a public data set's own label file."""
    if not root.exists():
        raise InputError(f"{root}: no such folder.")
    if labels is not None and not labels.is_dir() and not is_archive(labels):
        return labels
    folder = labels or root
    usual = [folder / DEFAULT_TABLE, folder / COORDINATES_FILE]
    table = find_numbers_file(folder) or next(filter(file_exists, usual), None)
    if table is None:
        raise InputError(
            f"{folder}: holds none of {DEFAULT_TABLE}, {NUMBERS_FILE} and {COORDINATES_FILE}. Name "
            "the label table itself, with --labels or as data.labels in params.yaml."
        )
    return table


def _patients(studies: list[Study], matches: Matches) -> dict[str, str]:
    """A sample sheet's word comes first, then the label table's, and then any guess."""
    labelled: list[LabelledStudy | FailedStudy] = [*matches.matched, *matches.failed]
    in_table = {one.study.name: name_key(one.patient) for one in labelled if one.patient}
    in_sheet = {
        s.name: s.patient.removeprefix(STATED) for s in studies if s.patient.startswith(STATED)
    }
    renamed = {in_table[name]: patient for name, patient in in_sheet.items() if name in in_table}
    stated = {name: renamed.get(patient, patient) for name, patient in in_table.items()}
    return stated_patients(studies, stated | in_sheet)


def _overruled(studies: list[Study], patients: dict[str, str]) -> list[str]:
    by_guess, by_word = defaultdict(list), defaultdict(list)
    for study in studies:
        by_guess[study.patient].append(study)
        by_word[patients[study.name]].append(study)
    parted = [own for own in by_guess.values() if len({patients[s.name] for s in own}) > 1]
    joined = [own for own in by_word.values() if len({s.patient for s in own}) > 1]
    return [
        f"The files suggest that {', '.join(s.pseudonym for s in own)} are of {guess}, "
        f"but the label table says {word}. The table is followed."
        for groups, guess, word in (
            (parted, "one patient", "that they are not"),
            (joined, "different patients", "that they are one patient's"),
        )
        for own in groups
    ]


def _left_out(
    studies: list[Study], matches: Matches, labelled_patients: set[str], need: Need
) -> list[LeftOut]:
    reasons = {study.name: error.reason for error in matches.unmatched for study in error.studies}
    reasons |= {one.study.name: one.reason for one in matches.failed}

    def left_out(study: Study) -> LeftOut:
        failed = failure(study, need)
        has_labels = study.patient in labelled_patients
        unlabelled = "The patient's labels belong to another study." if has_labels else "No labels."
        reason = failed or reasons.get(study.name, unlabelled)
        step: Step = "unreadable" if failed else "unlabelled"
        return LeftOut(
            study.pseudonym, study.name, reason, step, study.patient, study.name in reasons
        )

    no_scans = "The table labels a patient or study that has no scans."
    return [
        *map(left_out, studies),
        *(LeftOut(at, name, no_scans, "no_scans") for name, at in matches.without_scans.items()),
    ]
