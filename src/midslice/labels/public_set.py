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
    Match,
    Matches,
    Patients,
    UnmatchedError,
    axial_of,
    name_series,
    runs_downwards,
    slice_index,
)
from midslice.scans.choose import axial_candidates
from midslice.scans.files import natural_order
from midslice.scans.pairing import match
from midslice.scans.study import Image, Series, Study, Weighting
from midslice.settings.reading import Reading
from midslice.tables import read_lines, whole_number

NUMBERS_FILE = "Slices Numbers.csv"
SUBFOLDER_FILES = ("T1_Subfolders.csv", "T2_Subfolders.csv")
LABELLED_LEVELS = LEVELS[2:]
# Deep enough for Source_Code/09_Source_Code/03_Extract_Best_Slices inside a wrapper.
SEARCH_DEPTH = 4


class Entry(NamedTuple):
    line: int
    patient: str
    numbers: dict[str, int]
    """By level, a place in the series' sorted file names, from 1. Zero is not scanned."""
    t1_prefix: str
    t2_prefix: str


class Counted(NamedTuple):
    """One way to read an entry's numbers in one series."""

    series: Series
    images: tuple[Image, ...]


class Candidate(NamedTuple):
    study: Study
    t1: Counted | None
    t2: Counted


def is_numbers_file(path: Path) -> bool:
    return path.name.casefold() == NUMBERS_FILE.casefold()


def find_numbers_file(root: Path, labels: Path | None) -> Path | None:
    """None unless the labels are the authors'."""
    if labels is not None and not labels.is_dir():
        return labels if is_numbers_file(labels) else None
    top = labels or root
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


def read_entries(path: Path) -> list[Entry]:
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
    entries: dict[int, Entry] = {}
    for (line, cells), t1, t2 in zip(lines, *prefixes, strict=True):
        values = [number for cell in cells[:4] if (number := whole_number(cell)) is not None]
        if len(values) != 4 or any(cells[4:]):
            raise InputError(
                f"{path}, line {line}: expected a patient's and three slices' numbers."
            )
        patient, *numbers = values
        if patient in entries:
            raise InputError(f"{path}, line {line}: patient {patient} is listed twice.")
        by_level = dict(zip(LABELLED_LEVELS, numbers, strict=True))
        entries[patient] = Entry(line, str(patient), by_level, t1, t2)
    return list(entries.values())


def match_public_labels(studies: list[Study], path: Path, reading: Reading) -> Matches:
    ties = Matches()
    patients = Patients(studies)
    for entry in read_entries(path):
        own = patients.studies_of(entry.patient)
        if not own:
            ties.without_scans[entry.patient] = f"line {entry.line}"
            continue
        try:
            ties.tied.append(_tie(entry, own, f"{path}, line {entry.line}", reading))
        except UnmatchedError as error:
            ties.unmatched.append(error)
    return ties


def _tie(entry: Entry, studies: list[Study], where: str, reading: Reading) -> Match:
    candidates = list(_candidates(entry, studies, reading))
    if not candidates:
        raise _no_candidate(entry, studies, where, reading)
    agreeing = list(filter(_agree, candidates))
    if not agreeing and reading.sequences != "t2":
        reason = "The labelled T1 and T2 slices are not at the same positions"
        raise UnmatchedError(f"{reason}: {_describe(candidates)}.", studies)
    candidates = _narrow(agreeing or candidates, lambda c: not c.study.non_lumbar)
    if reading.sequences == "t2":
        candidates = list({c.t2: c._replace(t1=None) for c in candidates}.values())
    if len({c.t2.series for c in candidates}) == 1:
        # The authors labelled one slice in each slab, which tells whether they counted copies.
        candidates = _narrow(candidates, _in_distinct_slabs)
    if len(candidates) > 1:
        one_pair = len({(c.t1 and c.t1.series, c.t2.series) for c in candidates}) == 1
        doubt = (
            "may or may not count the duplicated files of" if one_pair else "fit several series:"
        )
        raise UnmatchedError(f"Ambiguous: the labels {doubt} {_describe(candidates)}.", studies)
    study, t1, t2 = candidates[0]
    axial = axial_of(study, reading.sequences, [side.series for side in (t1, t2) if side])
    images = iter(t2.images)
    slices = {
        level: slice_index(study, axial, next(images)) if number else None
        for level, number in entry.numbers.items()
    }
    if not runs_downwards(slices):
        raise UnmatchedError("The labelled slices do not run from head to foot.", [study])
    return Match(study, axial, slices, entry.patient)


def _candidates(entry: Entry, studies: list[Study], reading: Reading) -> Iterator[Candidate]:
    for study in studies:
        t1: list[Counted | None] = list(_counted(study, "t1", entry.t1_prefix, entry))
        if not t1 and reading.sequences == "t2":
            t1 = [None]
        for sides in product(t1, _counted(study, "t2", entry.t2_prefix, entry)):
            yield Candidate(study, *sides)


def _named(study: Study, weighting: Weighting, prefix: str) -> list[Series]:
    """By the start of the folder's name: position displays hold the same words further on."""
    return [
        series
        for series in axial_candidates(study)
        if series.weighting == weighting
        and series.images[0].path.parent.name.casefold().startswith(prefix.casefold())
    ]


def _counted(study: Study, weighting: Weighting, prefix: str, entry: Entry) -> Iterator[Counted]:
    """Whether the authors counted duplicated files is unknown, so both readings are offered."""
    numbers = [number for number in entry.numbers.values() if number]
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


def _agree(candidate: Candidate) -> bool:
    if candidate.t1 is None:
        return False
    pairs = zip(candidate.t1.images, candidate.t2.images, strict=True)
    return all(match([t1], [t2]) for t1, t2 in pairs)


def _in_distinct_slabs(candidate: Candidate) -> bool:
    series, images = candidate.t2
    return all(sum(image in slab for image in images) <= 1 for slab in series.slabs)


def _narrow(candidates: list[Candidate], test: Callable[[Candidate], bool]) -> list[Candidate]:
    return list(filter(test, candidates)) or candidates


def _describe(candidates: list[Candidate]) -> str:
    studies = {c.study.name: c.study for c in candidates}
    series: dict[str, dict[Series, None]] = defaultdict(dict)
    for study, *sides in candidates:
        series[study.name] |= dict.fromkeys(side.series for side in sides if side)
    return "; ".join(name_series(study, list(series[name])) for name, study in studies.items())


def _no_candidate(
    entry: Entry, studies: list[Study], where: str, reading: Reading
) -> UnmatchedError:
    for study in studies:
        t1, t2 = _named(study, "t1", entry.t1_prefix), _named(study, "t2", entry.t2_prefix)
        needed = [t2] if reading.sequences == "t2" else [t1, t2]
        if not all(needed):
            continue
        held = min(max(len(_sorted_files(study, series)) for series in side) for side in needed)
        wanted = max(entry.numbers.values())
        if wanted <= held:
            return UnmatchedError("A labelled slice's file cannot be read.", studies)
        cause = f"slice {wanted} does not exist: {name_series(study, t1 + t2)} hold only {held}"
        problem = f"{where}: for patient {entry.patient}, {cause}."
        return UnmatchedError(f"The labelled {cause}.", studies, problem)
    return UnmatchedError("No study has the axial series that the authors' files name.", studies)
