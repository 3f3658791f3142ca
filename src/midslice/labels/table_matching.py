"""Matches a table's rows to slices, and refuses every row that could mean two."""

from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from midslice.labels.files import AxialFiles, Hit, unused_file
from midslice.labels.matching import (
    FailedStudy,
    LabelledStudy,
    Matches,
    UnmatchedError,
    axial_of,
    failure,
    name_series,
    originals,
    runs_downwards,
    slice_index,
)
from midslice.labels.table import OTHER, Label
from midslice.names import name_key
from midslice.scans.axial import Axial, Need
from midslice.scans.choose import axial_candidates
from midslice.scans.lookup import StudyLookup
from midslice.scans.pairing import overlap
from midslice.scans.study import Series, Study


class PlacedLabel(NamedTuple):
    study: Study
    label: Label
    hits: list[Hit]
    """The images that its file could be."""
    unread: str = ""
    """Why its file could not be read."""


def match_table(studies: list[Study], labels: list[Label], root: Path, need: Need) -> Matches:
    matches = Matches()
    lookup, files = StudyLookup(studies), AxialFiles(studies, root, need)
    by_subject, claims = defaultdict(list), defaultdict(set)
    for label in labels:
        subject = name_key(label.patient), label.study
        by_subject[subject].append(label)
        claims[label.file].add(subject)
    contested = {file for file, subjects in claims.items() if len(subjects) > 1}
    by_study: dict[str, list[PlacedLabel]] = defaultdict(list)
    for own in by_subject.values():
        first = own[0]
        candidates = lookup.studies(first.study, first.patient)
        if not candidates and not first.study:
            candidates = _by_file(own, files, contested)
        if not candidates:
            matches.without_scans[first.study or first.patient] = first.place
            continue
        try:
            for placed in _place(own, candidates, files, need):
                by_study[placed.study.name].append(placed)
        except UnmatchedError as error:
            matches.unmatched.append(error)
    refused = {study.name for error in matches.unmatched for study in error.studies}
    for rows in (rows for name, rows in by_study.items() if name not in refused):
        try:
            found = _match(rows, need)
        except UnmatchedError as error:
            matches.unmatched.append(error)
        else:
            if isinstance(found, FailedStudy):
                matches.failed.append(found)
            else:
                matches.matched.append(found)
    return matches


def _by_file(own: list[Label], files: AxialFiles, contested: set[str]) -> list[Study]:
    """For a patient known only to the table: the studies that their files alone single out."""
    found = {}
    for label in own:
        # A bare name such as IM3 says nothing, unless no other patient's row could claim it.
        telling = "/" in label.file or label.file not in contested
        hits = files.find(label) if label.file and telling else []
        if len(holders := _holders(hits)) == 1:
            found[holders[0].name] = holders[0]
    return list(found.values())


def _holders(hits: list[Hit]) -> list[Study]:
    return originals(list({hit.study.name: hit.study for hit in hits}.values()))


def _place(
    own: list[Label], candidates: list[Study], files: AxialFiles, need: Need
) -> list[PlacedLabel]:
    """Each row's study. Rows that name files settle it for the rows that do not."""
    placed = [_place_file(label, candidates, files, need) for label in own if label.file]
    if rest := [label for label in own if not label.file]:
        usable = [study for study in candidates if axial_candidates(study, need)] or candidates[:1]
        lumbar = [study for study in usable if not study.non_lumbar] or usable
        studies = [one.study for one in placed] or originals(lumbar)
        _check_one(studies, "The labels fit")
        placed += [PlacedLabel(studies[0], label, []) for label in rest]
    return placed


def _place_file(label: Label, studies: list[Study], files: AxialFiles, need: Need) -> PlacedLabel:
    if hits := files.find(label, {study.name for study in studies}):
        holders = _holders(hits)
        _check_one(holders, "A labelled file name is in")
        return PlacedLabel(holders[0], label, [hit for hit in hits if hit.study is holders[0]])
    cause = "does not exist"
    for study in studies:
        if file := unused_file(label, study, need):
            if file.unread or failure(study, need):
                return PlacedLabel(study, label, [], file.reason)
            cause = f"is not an axial slice in use ({file.reason})"
    if all(failure(study, need) for study in studies):
        return PlacedLabel(studies[0], label, [], "the study failed")
    name = f"frame {label.frame} of {label.file}" if label.frame else label.file
    problem = f"{label.where}: {name} {cause} for {label.study or label.patient}."
    raise UnmatchedError(f"The file labelled in {label.place} {cause}.", studies, problem)


def _check_one(studies: list[Study], opening: str) -> None:
    different = list({study.name: study for study in studies}.values())
    if len(different) > 1:
        listing = "; ".join(map(name_series, different))
        advice = "Add a study column, or give each slice's path."
        raise UnmatchedError(f"{opening} several studies: {listing}. {advice}", different)


def _match(rows: list[PlacedLabel], need: Need) -> LabelledStudy | FailedStudy:
    study, labels = rows[0].study, [row.label for row in rows]
    of_discs = [label for label in labels if label.level != OTHER]
    patient = _patient(study, labels)
    required = _named_series(study, rows)
    try:
        axial = axial_of(study, need, required)
    except UnmatchedError as error:
        scanned = {label.level: label.names_a_slice for label in of_discs}
        return FailedStudy(study, scanned, error.reason, patient)

    slices: dict[str, int | None] = {}
    lost: dict[str, str] = {}
    given: dict[str, Label] = {}
    for _, label, hits, unread in rows:
        index = _from_file(study, axial, label, hits) if hits else None
        if label.number is not None:
            index = _from_number(study, axial, label, label.number, required)
        if label.level == OTHER:
            continue
        earlier = given.setdefault(label.level, label)
        if label.file and index is None:
            cause = unread or "it has no T2 image"
            lost[label.level] = f"The slice labelled {label.level} cannot be used: {cause}."
        elif slices.setdefault(label.level, index) != index:
            whose = ", by another reader" if earlier.reader != label.reader else ""
            raise _contradiction(study, label, f"gives {label.level} a second slice{whose}")
        if not runs_downwards(slices):
            raise _contradiction(study, label, "puts the levels out of order from head to foot")
    splits = {label.split for label in labels} - {None}
    if len(splits) > 1:
        raise _contradiction(study, labels[0], "begins a study that is in both train and test")
    readers = {level: label.reader for level, label in given.items() if label.reader}
    lost = {level: cause for level, cause in lost.items() if level not in slices}
    return LabelledStudy(study, axial, slices, next(iter(splits), None), patient, lost, readers)


def _patient(study: Study, labels: list[Label]) -> str:
    named = [label for label in labels if label.patient]
    for label in named:
        if name_key(label.patient) != name_key(named[0].patient):
            raise _contradiction(study, label, "gives the study a second patient")
    return named[0].patient if named else ""


def _named_series(study: Study, rows: list[PlacedLabel]) -> list[Series]:
    certain = [row.hits for row in rows if len({hit.series for hit in row.hits}) == 1]
    named = list(dict.fromkeys(hits[0].series for hits in certain))
    for a, b in combinations(named, 2):
        pair = {a.weighting, b.weighting}
        if pair != {"t1", "t2"} and (len(pair) > 1 or overlap(a.images, b.images)):
            reason = f"The labels are spread over {name_series(study, [a, b])}. Label one of these."
            raise UnmatchedError(reason, [study])
    return named


def _contradiction(study: Study, label: Label, cause: str) -> UnmatchedError:
    problem = f"{label.where}: this row {cause}."
    return UnmatchedError(f"{label.place.capitalize()} of the table {cause}.", [study], problem)


def _from_file(study: Study, axial: Axial, label: Label, hits: list[Hit]) -> int | None:
    """None for a T1 image that lies where no slice does."""
    if axial.need != "t1+t2":
        # A bare name that T1 and T2 share means the T2, wherever T1 is not needed.
        hits = [hit for hit in hits if hit.series.weighting == "t2"] or hits
    # A series of another kind competes for a bare name only if it is the one in use.
    main = [hit for hit in hits if hit.series.weighting in ("t1", "t2")]
    indices = {slice_index(study, axial, hit.image) for hit in main or hits}
    if len(indices) == 1 and (None not in indices or len(hits) == 1):
        return indices.pop()
    where = name_series(study, list({hit.series: None for hit in hits}))
    advice = (
        "Add a frame column." if hits[0].image.frames > 1 and not label.frame else "Give its path."
    )
    reason = f"The file in {label.place} could be several slices: {where}. {advice}"
    raise UnmatchedError(reason, [study])


def _from_number(
    study: Study, axial: Axial, label: Label, number: int, required: list[Series]
) -> int:
    """A number counts slices from the head, and must be that slice's own number too."""
    alike = [s for s in axial_candidates(study) if s.weighting == axial.series[0].weighting]
    standing = {(series.caveat, series.preferred) for series in alike if series in axial.series}
    rivals = [series for series in alike if (series.caveat, series.preferred) in standing]
    if not all(series in axial.series for series in rivals) and not set(required) & set(alike):
        reason = (
            f"A slice number could be of any of {name_series(study, rivals)}. Give file paths "
            "instead."
        )
        raise UnmatchedError(reason, [study])
    own = [pair.shown.frame_number or pair.shown.instance_number for pair in axial.slices]
    exists = 1 <= number <= len(own)
    if not exists and number not in own:
        cause = f"slice {number} does not exist, as the study has {len(own)}"
        problem = f"{label.where}: for {label.study or label.patient}, {cause}."
        raise UnmatchedError(f"The labelled {cause}.", [study], problem)
    if not exists or own[number - 1] not in (number, None) or own.count(number) > 1:
        in_one_file = axial.slices[0].shown.frames > 1
        its_number = f"frame {number}" if in_one_file else f"InstanceNumber {number}"
        advice = "Give file names and frames." if in_one_file else "Give file names."
        reason = (
            f"The number {number} is ambiguous. In {name_series(study, rivals)}, counting from the "
            f"head and taking {its_number} do not agree on one slice. {advice}"
        )
        raise UnmatchedError(reason, [study])
    return number - 1
