"""The Lumbar Spine MRI Dataset's own label files: slice numbers, and the series that they count."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import dropwhile, product
from pathlib import Path
from typing import NamedTuple

from midslice.errors import InputError
from midslice.labels.levels import LEVELS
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
from midslice.scans.axial import Need
from midslice.scans.choose import axial_candidates
from midslice.scans.files import natural_order
from midslice.scans.lookup import StudyLookup
from midslice.scans.pairing import match
from midslice.scans.study import Image, Series, Study, Weighting
from midslice.tables import read_lines, whole_number

NUMBERS_FILE = "Slices Numbers.csv"
SUBFOLDER_FILES = ("T1_Subfolders.csv", "T2_Subfolders.csv")
LABELLED_LEVELS = LEVELS[2:]
# Deep enough for Source_Code/09_Source_Code/03_Extract_Best_Slices inside a wrapper.
SEARCH_DEPTH = 4


class SliceNumbers(NamedTuple):
    line: int
    patient: str
    numbers: dict[str, int]
    """By level, a place in the series' sorted file names, from 1. Zero is not scanned."""
    t1_prefix: str
    t2_prefix: str


class Counted(NamedTuple):
    """One way to read a row's numbers in one series."""

    series: Series
    images: tuple[Image, ...]


class SeriesPair(NamedTuple):
    study: Study
    t1: Counted | None
    t2: Counted


def is_numbers_file(path: Path) -> bool:
    return path.name.casefold() == NUMBERS_FILE.casefold()


def find_numbers_file(top: Path) -> Path | None:
    found = []
    for folder, subfolders, files in os.walk(top):
        if NUMBERS_FILE in files:
            found.append(Path(folder) / NUMBERS_FILE)
        deep = len(Path(folder).relative_to(top).parts) >= SEARCH_DEPTH
        # Patients' folders are numbers, and hold nearly all of the files.
        subfolders[:] = [] if deep else sorted(name for name in subfolders if not name.isdigit())
    complete = [path for path in found if path.with_name(SUBFOLDER_FILES[1]).exists()] or found
    if len({path.read_bytes() for path in complete}) > 1:
        raise InputError(
            f"{top}: holds differing label files, {complete[0]} and {complete[-1]}. "
            "Name one as the labels."
        )
    return complete[0] if complete else None


def read_numbers(path: Path) -> list[SliceNumbers]:
    """The three files have no header, and are joined by row."""
    # A title or header that someone added holds no number.
    lines = list(dropwhile(lambda line: not any(map(str.isdigit, line[1])), read_lines(path)))
    prefixes = []
    for name in SUBFOLDER_FILES:
        rows = read_lines(path.with_name(name))
        if len(rows) != len(lines):
            raise InputError(
                f"{path.with_name(name)}: has {len(rows)} rows, but {path.name} has {len(lines)}. "
                "The files are joined by row."
            )
        prefixes.append([cells[0] for _, cells in rows])
    by_patient: dict[int, SliceNumbers] = {}
    for (line, cells), t1, t2 in zip(lines, *prefixes, strict=True):
        values = [number for cell in cells[:4] if (number := whole_number(cell)) is not None]
        if len(values) != 4 or any(cells[4:]):
            raise InputError(
                f"{path}, line {line}: expected four numbers, the patient's and those of three "
                "slices."
            )
        patient, *numbers = values
        if patient in by_patient:
            raise InputError(f"{path}, line {line}: patient {patient} is listed twice.")
        by_level = dict(zip(LABELLED_LEVELS, numbers, strict=True))
        by_patient[patient] = SliceNumbers(line, str(patient), by_level, t1, t2)
    return list(by_patient.values())


def match_public_labels(studies: list[Study], path: Path, need: Need) -> Matches:
    matches = Matches()
    lookup = StudyLookup(studies)
    for row in read_numbers(path):
        own = originals(lookup.studies("", row.patient))
        if not own:
            matches.without_scans[row.patient] = f"line {row.line}"
        elif all(failure(study, need) for study in own):
            scanned = {level: number > 0 for level, number in row.numbers.items()}
            matches.failed.append(FailedStudy(own[0], scanned, failure(own[0], need), row.patient))
        else:
            try:
                matches.matched.append(_match(row, own, f"{path}, line {row.line}", need))
            except UnmatchedError as error:
                matches.unmatched.append(error)
    return matches


def _match(row: SliceNumbers, studies: list[Study], where: str, need: Need) -> LabelledStudy:
    candidates = list(_candidates(row, studies, need))
    if not candidates:
        raise _no_candidate(row, studies, where, need)
    agreeing = list(filter(_agree, candidates))
    if not agreeing and need == "t1+t2":
        reason = "The labelled T1 and T2 slices are not at the same positions"
        raise UnmatchedError(f"{reason}: {_describe(candidates)}.", studies)
    candidates = _narrow(agreeing or candidates, lambda c: not c.study.non_lumbar)
    if need != "t1+t2":
        candidates = list({c.t2: c._replace(t1=None) for c in candidates}.values())
    if len({c.t2.series for c in candidates}) == 1:
        # The authors labelled one slice in each slab, which tells whether they counted copies.
        candidates = _narrow(candidates, _in_distinct_slabs)
    if len(candidates) > 1:
        one_pair = len({(c.t1 and c.t1.series, c.t2.series) for c in candidates}) == 1
        doubt = (
            "may or may not count the duplicated files of" if one_pair else "fit several series:"
        )
        raise UnmatchedError(
            f"The labels are ambiguous: they {doubt} {_describe(candidates)}.", studies
        )
    study, t1, t2 = candidates[0]
    axial = axial_of(study, need, [side.series for side in (t1, t2) if side])
    images = iter(t2.images)
    slices = {
        level: slice_index(study, axial, next(images)) if number else None
        for level, number in row.numbers.items()
    }
    if not runs_downwards(slices):
        raise UnmatchedError("The labelled slices do not run from head to foot.", [study])
    return LabelledStudy(study, axial, slices, patient=row.patient)


def _candidates(row: SliceNumbers, studies: list[Study], need: Need) -> Iterator[SeriesPair]:
    for study in studies:
        t1: list[Counted | None] = list(_counted(study, "t1", row.t1_prefix, row))
        if not t1 and need != "t1+t2":
            t1 = [None]
        for sides in product(t1, _counted(study, "t2", row.t2_prefix, row)):
            yield SeriesPair(study, *sides)


def _named(study: Study, weighting: Weighting, prefix: str) -> list[Series]:
    """By the start of the folder's name: position displays hold the same words further on."""
    return [
        series
        for series in axial_candidates(study)
        if series.weighting == weighting
        and series.images[0].path.parent.name.casefold().startswith(prefix.casefold())
    ]


def _counted(
    study: Study, weighting: Weighting, prefix: str, row: SliceNumbers
) -> Iterator[Counted]:
    """Whether the authors counted duplicated files is unknown, so both readings are offered."""
    numbers = [number for number in row.numbers.values() if number]
    for series in _named(study, weighting, prefix):
        kept = {image.path: image for image in series.images}
        kept |= {copy.path: image for copy, image in series.copies}
        files = [kept.get(path) for path in _sorted_files(study, series)]
        unique = [image for i, image in enumerate(files) if not image or image not in files[:i]]
        readings = (
            tuple(image for n in numbers if n <= len(order) and (image := order[n - 1]))
            for order in (files, unique)
        )
        for images in dict.fromkeys(readings):
            if len(images) == len(numbers):
                yield Counted(series, images)


def _sorted_files(study: Study, series: Series) -> list[Path]:
    """With any that could not be read, since the authors counted those too."""
    first = series.images[0].path
    paths = {image.path for image in series.every_image}
    others = [image.path for s in study.series if s.skip for image in s.every_image]
    paths |= {
        path
        for path in others + [file.path for file in study.skipped]
        if (path.parent, path.suffix) == (first.parent, first.suffix)
        and not path.name.startswith(".")
    }
    return sorted(paths, key=natural_order)


def _agree(candidate: SeriesPair) -> bool:
    if candidate.t1 is None:
        return False
    pairs = zip(candidate.t1.images, candidate.t2.images, strict=True)
    return all(match([t1], [t2]) for t1, t2 in pairs)


def _in_distinct_slabs(candidate: SeriesPair) -> bool:
    series, images = candidate.t2
    return all(sum(image in slab for image in images) <= 1 for slab in series.slabs)


def _narrow(candidates: list[SeriesPair], test: Callable[[SeriesPair], bool]) -> list[SeriesPair]:
    return list(filter(test, candidates)) or candidates


def _describe(candidates: list[SeriesPair]) -> str:
    studies = {c.study.name: c.study for c in candidates}
    series: dict[str, dict[Series, None]] = defaultdict(dict)
    for study, *sides in candidates:
        series[study.name] |= dict.fromkeys(side.series for side in sides if side)
    return "; ".join(name_series(study, list(series[name])) for name, study in studies.items())


def _no_candidate(
    row: SliceNumbers, studies: list[Study], where: str, need: Need
) -> UnmatchedError:
    for study in studies:
        t1, t2 = _named(study, "t1", row.t1_prefix), _named(study, "t2", row.t2_prefix)
        needed = [t2] if need != "t1+t2" else [t1, t2]
        if not all(needed):
            continue
        held = min(max(len(_sorted_files(study, series)) for series in side) for side in needed)
        wanted = max(row.numbers.values())
        if wanted <= held:
            return UnmatchedError("A labelled slice's file cannot be read.", studies)
        cause = f"slice {wanted} does not exist: {name_series(study, t1 + t2)} hold only {held}"
        problem = f"{where}: for patient {row.patient}, {cause}."
        return UnmatchedError(f"The labelled {cause}.", studies, problem)
    return UnmatchedError("No study has the axial series that the authors' files name.", studies)
