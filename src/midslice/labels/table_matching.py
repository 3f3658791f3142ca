"""Matches a plain table's rows to slices, and refuses every row that could mean two."""

import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from midslice.errors import attempt
from midslice.labels.matching import (
    Match,
    Matches,
    Patients,
    UnmatchedError,
    axial_of,
    name_series,
    runs_downwards,
    slice_index,
)
from midslice.labels.table import OTHER, Label
from midslice.names import folded, name_key
from midslice.scans.axial import Axial, Need
from midslice.scans.choose import axial_candidates, choose_axial, skipped_files
from midslice.scans.pairing import overlap
from midslice.scans.study import Image, Series, Study
from midslice.settings.reading import Reading


class Hit(NamedTuple):
    study: Study
    series: Series
    image: Image


class Files:
    """Finds axial images by file name, with or without its extension, or by the end of a path."""

    def __init__(self, studies: list[Study], root: Path, need: Need) -> None:
        self._root = root.absolute()
        self._by_name: dict[str, dict[str, list[Hit]]] = defaultdict(dict)
        self._by_folder: dict[tuple[Path, str], list[Hit]] = defaultdict(list)
        for study in studies:
            series = axial_candidates(study, need)
            for hit in (Hit(study, s, image) for s in series for image in s.every_image):
                path = hit.image.path
                for name in map(folded, {path.name, path.stem}):
                    self._by_name[name].setdefault(study.name, []).append(hit)
                    self._by_folder[path.parent, name].append(hit)

    def find(self, label: Label, among: set[str] | None) -> list[Hit]:
        named = Path(os.path.normpath(label.file))
        name = folded(named.name)

        def fitting(hits: Iterable[Hit]) -> list[Hit]:
            own = (hit for hit in hits if not among or hit.study.name in among)
            return [hit for hit in own if label.frame in (None, hit.image.frame + 1)]

        if exact := fitting(self._by_folder.get(((self._root / named).parent, name), [])):
            return exact
        by_study = self._by_name.get(name, {})
        hits = fitting(
            hit for study in sorted(among or by_study) for hit in by_study.get(study, [])
        )
        end = folded(f"/{named.parent}") if named.parent.parts else ""
        return [hit for hit in hits if folded(str(hit.image.path.parent)).endswith(end)]


def match_table(studies: list[Study], labels: list[Label], root: Path, reading: Reading) -> Matches:
    ties = Matches()
    patients, files = Patients(studies), Files(studies, root, reading.sequences)
    by_name = {name: s for s in studies for name in (s.pseudonym, s.name)}
    by_key, by_subject, claims = defaultdict(list), defaultdict(list), defaultdict(set)
    for study in studies:
        by_key[name_key(study.name)].append(study)
    for label in labels:
        subject = name_key(label.patient), label.study
        by_subject[subject].append(label)
        claims[label.file].add(subject)
    contested = {file for file, subjects in claims.items() if len(subjects) > 1}
    rows: dict[str, list[tuple[Label, list[Hit]]]] = defaultdict(list)
    for own in by_subject.values():
        first = own[0]
        if first.study in by_name:
            candidates = [by_name[first.study]]
        elif first.study:
            key = name_key(first.study)
            candidates = by_key[key] or [
                s for s in patients.studies_of(first.patient) if key in _folder_keys(s)
            ]
        else:
            candidates = patients.studies_of(first.patient) or _by_file(own, files, contested)
        if not candidates:
            ties.without_scans[first.study or first.patient] = first.place
            continue
        try:
            for study, label, hits in _place(own, candidates, files, reading.sequences):
                rows[study.name].append((label, hits))
        except UnmatchedError as error:
            ties.unmatched.append(error)
    refused = {study.name for error in ties.unmatched for study in error.studies}
    for name, placed in rows.items():
        try:
            ties.tied += [] if name in refused else [_tie(by_name[name], placed, reading)]
        except UnmatchedError as error:
            ties.unmatched.append(error)
    return ties


def _folder_keys(study: Study) -> set[str]:
    return set(map(name_key, study.name.split("/")))


def _by_file(own: list[Label], files: Files, contested: set[str]) -> list[Study]:
    """For a patient known only to the table: the studies that their files alone single out."""
    found = {}
    for label in own:
        # A bare name such as IM3 says nothing, unless no other patient's row could claim it.
        telling = "/" in label.file or label.file not in contested
        hits = files.find(label, None) if label.file and telling else []
        if len({hit.study.name for hit in hits}) == 1:
            found[hits[0].study.name] = hits[0].study
    return list(found.values())


def _place(
    own: list[Label], candidates: list[Study], files: Files, need: Need
) -> list[tuple[Study, Label, list[Hit]]]:
    """Each row's study. Rows that name files settle it for the rows that do not."""
    if not any(isinstance(attempt(choose_axial, study, need), Axial) for study in candidates):
        raise UnmatchedError(str(attempt(choose_axial, candidates[0], need)), candidates)
    placed = []
    for label in (label for label in own if label.file):
        hits = files.find(label, {study.name for study in candidates})
        if not hits:
            raise _no_such_file(label, candidates)
        _check_one([hit.study for hit in hits], "A labelled file name is in")
        placed.append((hits[0].study, label, hits))
    if rest := [label for label in own if not label.file]:
        usable = [study for study in candidates if axial_candidates(study, need)]
        lumbar = [study for study in usable if not study.non_lumbar] or usable
        studies = [study for study, _, _ in placed] or lumbar
        _check_one(studies, "The labels fit")
        placed += [(studies[0], label, []) for label in rest]
    return placed


def _check_one(studies: list[Study], opening: str) -> None:
    different = list({study.name: study for study in studies}.values())
    if len(different) > 1:
        listing = "; ".join(name_series(study, axial_candidates(study)) for study in different)
        advice = "Add a study column, or give each slice's path."
        raise UnmatchedError(
            f"Ambiguous. {opening} several studies: {listing}. {advice}", different
        )


def _no_such_file(label: Label, studies: list[Study]) -> UnmatchedError:
    end = folded("/" + os.path.normpath(label.file).lstrip("/"))
    files = (file for study in studies for file in skipped_files(study, None, []))
    skipped = (file.reason for file in files if folded(str(file.path)).endswith(end))
    reason = next(skipped, None)
    cause = f"is not an axial slice in use ({reason})" if reason else "does not exist"
    name = f"frame {label.frame} of {label.file}" if label.frame else label.file
    problem = f"{label.where}: {name} {cause} for {label.study or label.patient}."
    return UnmatchedError(f"The file labelled in {label.place} {cause}.", studies, problem)


def _tie(study: Study, rows: list[tuple[Label, list[Hit]]], reading: Reading) -> Match:
    named = [hits[0].series for _, hits in rows if len({hit.series for hit in hits}) == 1]
    required = [series for series in dict.fromkeys(named) if series]
    for a, b in combinations(required, 2):
        if a.weighting == b.weighting and overlap(a.images, b.images):
            reason = f"Ambiguous. The labels are spread over {name_series(study, [a, b])}."
            raise UnmatchedError(reason, [study])
    axial = attempt(choose_axial, study, reading.sequences)
    if not isinstance(axial, Axial) or not set(required) <= set(axial.series):
        axial = axial_of(study, reading.sequences, required)

    slices: dict[str, int | None] = {}
    first = rows[0][0]
    for label, hits in rows:
        index = _from_file(study, axial, label, hits) if label.file else None
        if label.number is not None:
            index = _from_number(study, axial, label, label.number, required)
        if label.level != OTHER and slices.setdefault(label.level, index) != index:
            raise _contradiction(study, label, f"gives {label.level} a second slice")
        if not runs_downwards(slices):
            raise _contradiction(study, label, "puts the levels out of order from head to foot")
        if label.patient and first.patient and name_key(label.patient) != name_key(first.patient):
            raise _contradiction(study, label, "gives the study a second patient")
    splits = {label.split for label, _ in rows} - {None}
    if len(splits) > 1:
        raise _contradiction(study, first, "begins a study that is in both train and test")
    return Match(study, axial, slices, name_key(first.patient), next(iter(splits), None))


def _contradiction(study: Study, label: Label, cause: str) -> UnmatchedError:
    problem = f"{label.where}: this row {cause}."
    return UnmatchedError(f"{label.place.capitalize()} of the table {cause}.", [study], problem)


def _from_file(study: Study, axial: Axial, label: Label, hits: list[Hit]) -> int:
    if axial.need == "t2":
        hits = [hit for hit in hits if hit.series.weighting == "t2"] or hits
    indices = {slice_index(study, axial, hit.image) for hit in hits}
    index = indices.pop()
    if index is not None and not indices:
        return index
    where = name_series(study, list({hit.series: None for hit in hits if hit.series}))
    if len(hits) == 1:
        raise UnmatchedError(f"The file in {label.place} has no T2 slice: {where}.", [study])
    advice = "Add a frame column." if hits[0].image.frames > 1 else "Give its path."
    reason = f"Ambiguous. The file in {label.place} could be several slices: {where}. {advice}"
    raise UnmatchedError(reason, [study])


def _from_number(
    study: Study, axial: Axial, label: Label, number: int, required: list[Series]
) -> int:
    """A number counts slices from the head, and must be that slice's own number too."""
    t2 = [series for series in axial_candidates(study) if series.weighting == "t2"]
    standing = {(series.caveat, series.preferred) for series in t2 if series in axial.series}
    rivals = [series for series in t2 if (series.caveat, series.preferred) in standing]
    if not all(series in axial.series for series in rivals) and not set(required) & set(t2):
        reason = f"Ambiguous. A slice number fits {name_series(study, rivals)}. Give file paths."
        raise UnmatchedError(reason, [study])
    own = [pair.shown.frame_number or pair.shown.instance_number for pair in axial.slices]
    exists = 1 <= number <= len(own)
    if not exists and number not in own:
        cause = f"slice {number} does not exist, as the study has {len(own)}"
        problem = f"{label.where}: for {label.study or label.patient}, {cause}."
        raise UnmatchedError(f"The labelled {cause}.", [study], problem)
    if not exists or own[number - 1] not in (number, None) or own.count(number) > 1:
        reason = (
            f"Ambiguous. In {name_series(study, rivals)}, slice {number} from the head is not "
            f"the one slice with InstanceNumber {number}. Give file names."
        )
        raise UnmatchedError(reason, [study])
    return number - 1
