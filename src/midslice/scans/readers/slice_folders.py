"""Two folders of slices, T1 and T2. Slices with no geometry pair in sorted order."""

import builtins
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from midslice.errors import InputError
from midslice.scans.files import is_picture, walk, weighting_folders
from midslice.scans.header import Header
from midslice.scans.listing import Mapper, read_folder
from midslice.scans.load import pixel_digest, read_header
from midslice.scans.pairing import match
from midslice.scans.pseudonyms import distinct, pseudonym
from midslice.scans.study import Image, Series, Skipped, Study
from midslice.settings.reading import Reading

_WEIGHTING = re.compile(r"(?<![a-z0-9])t[12]w?(?![a-z0-9])", re.IGNORECASE)

Pair = tuple[Image | None, Image]


def lacks_geometry(root: Path) -> bool:
    folders = weighting_folders(root)
    if not folders or all(header.damaged for header in _headers(folders["t2"])):
        return False
    return not any(map(_is_placed, _headers(folders["t2"])))


class Pairing(NamedTuple):
    pairs: list[tuple[Image, Image]]
    """In T1's sorted order."""
    t1_alone: list[Image]
    t2_alone: list[Image]


def pair_folders(t1: Path, t2: Path, map: Mapper = builtins.map) -> Pairing:
    """Slices with a position pair by it, and others in sorted order."""
    sides = [list(filter(_is_slice, read_folder(folder, map))) for folder in (t1, t2)]
    for folder, headers in zip((t1, t2), sides, strict=True):
        if not headers:
            raise InputError(f"{folder}: holds no DICOM slices or pictures.")
    first, second = ([image for h in headers for image in _images(h)] for headers in sides)
    if not all(_is_placed(h) for headers in sides for h in headers if not h.damaged):
        if len(first) != len(second):
            raise InputError(f"{t1} and {t2}: {_unequal(len(first), len(second))}")
        return Pairing(list(zip(first, second, strict=True)), [], [])
    studies = [_by_study(headers) for headers in sides]
    if len(studies[0]) == len(studies[1]) == 1:
        t1_of = match(*(next(iter(side.values())) for side in studies))
    else:
        t1_of = {}
        for key, images in studies[0].items():
            t1_of |= match(images, studies[1].get(key, []))
    if not t1_of:
        raise InputError(f"{t1} and {t2}: no two slices of one study share a position.")
    t2_of = {a: b for b, a in t1_of.items()}
    return Pairing(
        [(image, t2_of[image]) for image in first if image in t2_of],
        [image for image in first if image not in t2_of],
        [image for image in second if image not in t1_of],
    )


def folder_studies(
    root: Path, reading: Reading, owners: Mapping[str, str] = MappingProxyType({})
) -> list[Study]:
    """A study is a subfolder, or the files whose names differ only in their last part.

    Where `owners` (patient by file stem) puts several patients in one such study, it decides.
    """
    root = root.absolute()
    folders = weighting_folders(root)
    sides = {name: _by_subfolder(folder) for name, folder in folders.items()}
    if reading.sequences == "t2":
        sides.pop("t1", None)
    studies = []
    for subfolder in dict.fromkeys([*sides["t2"], *sides.get("t1", {})]):
        t1, t2 = sides.get("t1", {}).get(subfolder, []), sides["t2"].get(subfolder, [])
        if reading.sequences != "t2" and len(t1) != len(t2):
            studies.append(_refused(subfolder or root.name, t1 + t2, _unequal(len(t1), len(t2))))
            continue
        groups: dict[str, list[Pair]] = defaultdict(list)
        for i, image in enumerate(t2):
            groups[subfolder or _prefix(image.path) or root.name].append(
                (t1[i] if t1 else None, image)
            )
        for name, pairs in groups.items():
            studies += _by_owner(name, pairs, owners)
    if not studies:
        raise InputError(f"{folders['t2']}: holds no DICOM slices or pictures.")
    used = {image.path for side in sides.values() for images in side.values() for image in images}
    strays = [Skipped(path, "not a slice in use") for path in walk(root) if path not in used]
    studies[0].skipped.extend(strays)
    aliases = distinct([study.pseudonym for study in studies])
    return [replace(s, pseudonym=alias) for s, alias in zip(studies, aliases, strict=True)]


def _by_owner(name: str, pairs: list[Pair], owners: Mapping[str, str]) -> list[Study]:
    owned = defaultdict(list)
    for t1, t2 in pairs:
        owned[owners.get(t2.path.stem) or (t1 and owners.get(t1.path.stem)) or ""].append((t1, t2))
    if len(owned.keys() - {""}) < 2:
        return [_study(name, name.split("/")[0], pairs)]
    unowned = [image for pair in owned.pop("", []) for image in pair if image]
    studies = [_study(f"{name}/{owner}", owner, own) for owner, own in owned.items()]
    reason = "No patient is known for these slices. List each in the table, with the level 'other'."
    return studies + ([_refused(name, unowned, reason)] if unowned else [])


def _study(name: str, patient: str, pairs: list[Pair]) -> Study:
    series = [Series(None, "axial", "t2", [[t2 for _, t2 in pairs]])]
    if t1_images := [t1 for t1, _ in pairs if t1]:
        series.append(Series(None, "axial", "t1", [t1_images]))
    return Study(
        name=name,
        patient=f"folder:{patient}",
        pseudonym=_pseudonym([t2 for _, t2 in pairs]),
        notes=["The slices carry no position. They are paired and ordered by their sorted names."],
        series=series,
        has_geometry=False,
        patient_names=(patient,),
    )


def _refused(name: str, images: list[Image], reason: str) -> Study:
    skipped = [Skipped(image.path, "the study failed") for image in images]
    return Study(
        name=name,
        patient=f"study:{name}",
        pseudonym=_pseudonym(images),
        problem=reason,
        skipped=skipped,
        has_geometry=False,
        patient_names=(name,),
    )


def _pseudonym(images: list[Image]) -> str:
    return pseudonym(sorted(pixel_digest(read_header(image.path)) for image in images))


def _unequal(t1: int, t2: int) -> str:
    return f"Slices with no position pair in sorted order, but T1 has {t1} and T2 has {t2}."


def _prefix(path: Path) -> str:
    return "_".join(re.findall(r"[^\W_]+", _WEIGHTING.sub("", path.stem))[:-1])


def _by_subfolder(folder: Path) -> dict[str, list[Image]]:
    groups = defaultdict(list)
    for image in chain.from_iterable(map(_images, _headers(folder))):
        groups["/".join(image.path.relative_to(folder).parts[:-1])].append(image)
    return groups


def _by_study(headers: list[Header]) -> dict[tuple[str, str], list[Image]]:
    groups: dict[tuple[str, str], list[Image]] = defaultdict(list)
    for header in headers:
        if header.identifiers and header.frames:
            groups[header.identifiers.study_uid, header.identifiers.patient_id] += _images(header)
    return groups


def _headers(folder: Path) -> Iterator[Header]:
    return filter(_is_slice, map(read_header, walk(folder)))


def _is_slice(header: Header) -> bool:
    """A damaged slice keeps its place, so that those after it still pair."""
    return bool(header.frames or header.damaged or is_picture(header.path))


def _images(header: Header) -> list[Image]:
    return [frame.image for frame in header.frames] or [Image(path=header.path)]


def _is_placed(header: Header) -> bool:
    return any(frame.has_geometry for frame in header.frames)
