"""Decides which files are one study, also where an anonymiser has removed or reused the UIDs."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import combinations, pairwise
from pathlib import Path

from midslice.scans.geometry import height_above, sideways, tilt_between
from midslice.scans.header import Identifiers
from midslice.scans.listing import Part, numbers_of
from midslice.scans.people import id_key, is_patient_like
from midslice.scans.readers.archives import is_archive
from midslice.scans.slabs import IN_LINE_MM, PARALLEL_DEGREES, SAME_PLACE_MM

# More spellings than this under one UID are people, to whom an anonymiser gave the same one.
MAX_SPELLINGS = 4
MAX_NEIGHBOUR_MM = 15.0

Group = list[Part]


def group_studies(parts: list[Part]) -> list[Group]:
    """The parts that have identifiers, by study, in the order of each study's first file."""
    named = _without_random_uids([part for part in parts if part.identifiers])
    order = {id(part): place for place, part in enumerate(named)}
    studies = [
        study
        for same_uid in _by((part for part in named if not _label(part)), _study_key)
        for person in _people(same_uid)
        for in_folder in _by_folder(person)
        for study in _by_date(in_folder)
    ]
    studies += [study for own in _by(filter(_label, named), _label) for study in _by_sidecar(own)]
    return sorted(studies, key=lambda study: min(order[id(part)] for part in study))


def with_strays(studies: list[Group], parts: list[Part], root: Path) -> list[Group]:
    """Gives each stray file to the nearest study. Unread scans outside any are groups apart."""
    first_under: dict[str, Group] = {}
    for study in studies:
        for part in study:
            folder = part.folder
            while folder not in first_under:
                first_under[folder], folder = study, os.path.dirname(folder)  # noqa: PTH120
    # Only a study that keeps its series in folders can have lost a whole folder.
    holders = {
        folder: study
        for study in studies
        if (folder := str(common_folder(study, root))) not in (p.folder for p in study if p.images)
    }
    apart: dict[Path, Group] = defaultdict(list)
    others = []
    for part in (part for part in parts if not part.identifiers):
        place = _place(part)
        above = [str(f) for f in (place, *place.parents) if f.is_relative_to(root)]
        holder = next((holders[folder] for folder in above if folder in holders), None)
        if not part.unread:
            others.append((part, above))
        elif holder and not is_archive(place):
            holder.append(part)
        else:
            alone = str(place.parent) in first_under or place == root or part.closed
            apart[place if alone or is_patient_like(place.name) else place.parent].append(part)
    own = {str(folder): group for folder, group in apart.items()} | first_under
    for part, above in others:
        nearest = next((own[folder] for folder in above if folder in own), None)
        (nearest or next(iter(apart.values()))).append(part)
    return studies + list(apart.values())


def common_folder(study: Group, root: Path) -> Path:
    if label := _label(study[0]):
        return Path(label) if Path(label).is_relative_to(root) else root
    images = [part for part in study if part.images] or [p for p in study if p.unread] or study
    places = {part.folder if part.images else str(_place(part)) for part in images}
    return Path(os.path.commonpath(list(places)))


def _place(part: Part) -> Path:
    """Its folder, or the archive that could not be opened."""
    return Path(part.closed or part.folder)


def identifiers_of(study: Group) -> Identifiers:
    """Those of most images, so that neither a file's name nor a screenshot decides."""
    counts: Counter[Identifiers] = Counter()
    for part in study:
        if part.identifiers:
            counts[part.identifiers] += part.images
    return max(counts, key=lambda ids: (counts[ids], repr(ids)), default=Identifiers())


def _ids(part: Part) -> Identifiers:
    assert part.identifiers
    return part.identifiers


def _label(part: Part) -> str:
    return part.identifiers.study_label if part.identifiers else ""


def _by(parts: Iterable[Part], key: Callable[[Part], Hashable]) -> list[Group]:
    groups = defaultdict(list)
    for part in parts:
        groups[key(part)].append(part)
    return list(groups.values())


def _study_key(part: Part) -> tuple[str, ...]:
    ids = _ids(part)
    return (ids.study_uid,) if ids.study_uid else ("", id_key(ids.patient_id) or ids.name_digest)


def _person(part: Part) -> tuple[str, str]:
    return id_key(_ids(part).patient_id), _ids(part).name_digest


def _without_random_uids(parts: list[Part]) -> list[Part]:
    """Some anonymisers draw new UIDs for each file, which would make a study of each slice.

    It shows where slices of one stack lie in a folder, each with a study UID of its own.
    """
    uses = Counter(_ids(part).study_uid for part in parts)

    def is_lone(part: Part) -> bool:
        return part.images <= 1 and uses[_ids(part).study_uid] == 1

    def around(part: Part) -> set[tuple[str, tuple[str, str]]]:
        return {(folder, _person(part)) for folder in (part.folder, os.path.dirname(part.folder))}  # noqa: PTH120

    stacks = _by(filter(is_lone, parts), lambda part: (part.folder, _person(part)))
    distrusted = {place for stack in stacks if _is_a_stack(stack) for place in around(stack[0])}
    return [
        part._replace(identifiers=_ids(part)._replace(study_uid=""))
        if distrusted and is_lone(part) and around(part) & distrusted
        else part
        for part in parts
    ]


def _is_a_stack(parts: Group) -> bool:
    """Whether most of the images are in line with the one before or after them."""
    images = sorted(
        (part.lone for part in parts if part.lone),
        key=lambda image: ([round(value, 2) for value in image.normal], image.shape, image.centre),
    )
    in_line = {
        image
        for a, b in pairwise(images)
        if SAME_PLACE_MM < abs(height_above(a, b)) < MAX_NEIGHBOUR_MM
        and sideways(a, b) < IN_LINE_MM
        and tilt_between(a, b) < PARALLEL_DEGREES
        for image in (a, b)
    }
    return 2 * len(in_line) > len(set(images))


def _people(parts: Group) -> list[Group]:
    """One UID is one person, however the headers spell them, unless their images clash."""
    spellings = _by(parts, _person)
    if len(spellings) > MAX_SPELLINGS or any(_differ(*two) for two in combinations(spellings, 2)):
        return spellings
    return [parts]


def _differ(a: Group, b: Group) -> bool:
    (id_a, _), (id_b, _) = _person(a[0]), _person(b[0])
    if _numbers_recur([a, b]):
        return True
    if (id_a and id_a == id_b) or _series(a) & _series(b):
        return False
    return bool(_weightings(a) & _weightings(b)) or not _ids(a[0]).study_uid


def _by_sidecar(parts: Group) -> list[Group]:
    """Volumes whose names show one study are several, if their sidecars name several."""

    def named(part: Part) -> tuple[str, str]:
        return _ids(part).study_uid, id_key(_ids(part).patient_id)

    studies = _by(parts, named)
    # An anonymiser may give each series its own UID, but one study has each weighting once.
    weightings = [_weightings(study) for study in studies if any(named(study[0]))]
    return studies if any(a & b for a, b in combinations(weightings, 2)) else [parts]


def _by_folder(parts: Group) -> list[Group]:
    if len(parts) == 1:
        return [parts]
    depth = len(Path(os.path.commonpath(list({part.folder for part in parts}))).parts)
    branches = _by(parts, lambda part: Path(part.folder).parts[depth : depth + 1])
    if len(branches) == 1 or not _are_studies(branches):
        return [parts]
    return [study for branch in branches for study in _by_folder(branch)]


def _by_date(parts: Group) -> list[Group]:
    visits = _by(parts, lambda part: _ids(part).study_date)
    return visits if not _ids(parts[0]).study_uid and _numbers_recur(visits) else [parts]


def _are_studies(branches: list[Group]) -> bool:
    """Whether sibling folders with one identity are studies, and not the parts of one."""
    weightings = list(map(_weightings, branches))
    # A folder with an axial series and any other could be a study by itself.
    whole = sum(
        bool(axial) and (len(axial) > 1 or len(_series(branch)) > 1)
        for branch, axial in zip(branches, weightings, strict=True)
    )
    alike = all(axial and axial == weightings[0] for axial in weightings)
    if _ids(branches[0][0]).study_uid:
        return (whole > 1 or alike) and _numbers_recur(branches)
    if whole:
        return sum(map(bool, weightings)) > 1 or _numbers_recur(branches, numbered_only=True)
    return alike or _numbers_recur(branches, numbered_only=True)


def _weightings(parts: Group) -> set[str]:
    return {weighting for part in parts for weighting in part.weightings}


def _series(parts: Group) -> set[int]:
    return {series for part in parts for series in part.series}


def _numbers_recur(groups: list[Group], numbered_only: bool = False) -> bool:
    """Whether two groups have an image with the same series and instance number."""
    seen: dict[int, int] = defaultdict(int)
    for group in groups:
        for series, bits in numbers_of(group).items():
            if seen[series] & bits and (series or not numbered_only):
                return True
            seen[series] |= bits
    return False
