"""Decides which files are one study, also where an anonymiser has removed or reused the UIDs."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from midslice.scans.geometry import is_axial
from midslice.scans.header import Header
from midslice.scans.series import kind_of, series_key
from midslice.scans.study import Weighting
from midslice.settings.reading import Reading

# Fewer files than this can differ in every UID and still be sound.
MIN_FILES_TO_DISTRUST_UIDS = 4


def group_studies(headers: list[Header], reading: Reading) -> list[list[Header]]:
    """The files that have an origin, by study, in the order of each study's first file."""
    by_folder = defaultdict(list)
    for header in headers:
        by_folder[header.path.parent].append(header)
    by_identity = defaultdict(list)
    for files in by_folder.values():
        for header in _without_random_uids(files):
            if origin := header.identifiers:
                by_identity[
                    origin.study_uid, origin.study_label, origin.patient_id, origin.name_digest
                ].append(header)
    studies = [study for files in by_identity.values() for study in _separate(files, reading)]
    order = {folder: place for place, folder in enumerate(by_folder)}
    return sorted(studies, key=lambda files: order[files[0].path.parent])


def common_folder(files: list[Header]) -> Path:
    images = [header for header in files if header.frames] or files
    return Path(os.path.commonpath(list({header.path.parent for header in images})))


def _without_random_uids(files: list[Header]) -> list[Header]:
    """Some anonymisers draw new UIDs for each file, which would make a study of each slice."""
    slices = [
        (h.identifiers, h.frames[0].image) for h in files if h.identifiers and len(h.frames) == 1
    ]
    numbers = {(image.series_number, image.instance_number) for _, image in slices}
    if len(slices) < MIN_FILES_TO_DISTRUST_UIDS or len(numbers) < len(slices):
        return files
    random: dict[str, Any] = {}
    if len({origin.series_uid for origin, _ in slices}) == len(slices):
        random["series_uid"] = ""
    if len({origin.study_uid for origin, _ in slices}) == len(slices):
        random["study_uid"] = ""
    if not random:
        return files
    return [
        h._replace(identifiers=h.identifiers and h.identifiers._replace(**random)) for h in files
    ]


def _separate(files: list[Header], reading: Reading) -> list[list[Header]]:
    depth = len(Path(os.path.commonpath(list({h.path.parent for h in files}))).parts)
    by_branch = defaultdict(list)
    for header in files:
        by_branch[header.path.parts[:-1][depth : depth + 1]].append(header)
    branches = list(by_branch.values())
    if len(branches) == 1 or not _are_studies(branches, reading):
        return [files]
    return [study for branch in branches for study in _separate(branch, reading)]


def _are_studies(branches: list[list[Header]], reading: Reading) -> bool:
    """Whether sibling folders with one identity are studies, and not the parts of one."""
    weightings = [_axial_weightings(branch, reading) for branch in branches]
    # A folder with an axial series and any other could be a study by itself.
    whole = sum(
        bool(axial) and (len(axial) > 1 or len(set(map(series_key, branch))) > 1)
        for branch, axial in zip(branches, weightings, strict=True)
    )
    alike = all(axial and axial == weightings[0] for axial in weightings)
    origin = branches[0][0].identifiers
    if origin and origin.study_uid:
        return (whole > 1 or alike) and _numbers_recur(branches)
    if whole:
        return sum(map(bool, weightings)) > 1
    numbered = [
        [h for h in branch if h.identifiers and h.identifiers.series_number] for branch in branches
    ]
    return alike or _numbers_recur(numbered)


def _axial_weightings(files: list[Header], reading: Reading) -> set[Weighting]:
    frames = ((h, f) for h in files for f in h.frames if f.has_geometry and is_axial(f.image))
    return {kind_of(h, f, reading).weighting for h, f in frames} & {"t1", "t2"}


def _numbers_recur(branches: list[list[Header]]) -> bool:
    """Whether two folders have an image with the same series and instance number."""
    numbers = [
        {(f.image.series_number, f.image.instance_number) for h in branch for f in h.frames}
        for branch in branches
    ]
    return len(set().union(*numbers)) < sum(map(len, numbers))
