"""Labelled pictures: a table of files and labels, or a folder of class folders."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from midslice.arrays import Array
from midslice.datasets.picture import Picture
from midslice.errors import InputError, located
from midslice.files import file_digest
from midslice.groups import join
from midslice.labels.table import PATIENT_COLUMNS, parse_split
from midslice.names import folded, name_key
from midslice.scans.files import PICTURE_SUFFIXES, is_picture, walk
from midslice.scans.pictures import is_deep, open_picture
from midslice.tables import TableRow, read_table, whole_number

TABLES = ("labels.csv", "labels.xlsx", "train.csv")
IMAGE_FOLDERS = ("images", "train_images")
DUPLICATES_TABLE = "duplicates.csv"
# These are pictures too, so they are tried and reported, not passed over.
OTHER_SUFFIXES = (".jfif", ".gif", ".heic", ".heif", ".avif", ".jp2", ".pgm", ".ppm")

_IMAGE = ("id_code", "image_id", "image_name", "filename", "file", "path", "picture")
_REQUIRED = {"image": _IMAGE, "label": ("grade", "diagnosis", "class", "category", "level")}
_OPTIONAL = {"patient": PATIENT_COLUMNS, "split": (), "duplicate_of": ()}

Listing = dict[str, list[Path]]


def read_pictures(root: Path, labels: Path | None) -> list[Picture]:
    """Pictures that are marked as duplicates get one patient."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder.")
    table = labels or next((root / name for name in TABLES if (root / name).exists()), None)
    finder = _Finder(root, table)
    rows = read_table(table, _REQUIRED, _OPTIONAL) if table else []
    entries = _from_table(rows, finder) if table else _from_folders(root)
    if not entries:
        raise InputError(f"{table or root}: holds no labelled pictures.")
    repeats = [row for row in rows if row["duplicate_of"]]
    if (listing := root / DUPLICATES_TABLE).exists():
        columns = {"image": _IMAGE, "duplicate_of": ()}
        repeats += read_table(listing, columns)
    links = [
        (str(finder.find(row, "image")), str(finder.find(row, "duplicate_of"))) for row in repeats
    ]
    return _joined(entries, links)


def find_pictures(path: Path) -> list[Path]:
    """The file itself, or the pictures anywhere under the folder, in natural order."""
    found = list(filter(_is_any_picture, walk(path)))
    if not found:
        raise InputError(f"{path}: no PNG, JPEG, TIFF, BMP or WebP picture is there.")
    return found


def load_picture(path: Path) -> Array:
    """uint8 RGB. Deeper grey is stretched from its minimum to its maximum."""
    picture = open_picture(path)
    if not is_deep(picture):
        return np.array(picture)
    grey = np.array(picture, dtype=np.float32)
    if not np.isfinite(grey).all():
        raise InputError("holds pixel values that are not finite")
    grey -= grey.min()
    grey *= 255 / (grey.max() or 1)
    return np.repeat(grey.round().astype(np.uint8)[..., None], 3, axis=2)


class _Finder:
    """Finds the file that a cell names, with or without its extension, in any letter case."""

    def __init__(self, root: Path, table: Path | None) -> None:
        self._bases = [root, *(root / name for name in IMAGE_FOLDERS)]
        self._bases += [table.parent, table.parent / f"{table.stem}_images"] if table else []
        self._listings: dict[Path, Listing] = {}

    def find(self, row: TableRow, column: str) -> Path:
        named = Path(row[column].replace("\\", "/"))
        for listing in self._places(named):
            found = listing.get(name_key(named.name), [])
            found = [path for path in found if named.name in (path.name, path.stem)] or found
            if len(found) > 1:
                raise InputError(f"{row.where}: {row[column]} could be {found[0]} or {found[1]}.")
            if found:
                return found[0]
        raise InputError(f"{row.where}: no picture {row[column]!r} is in {self._bases[0]}.")

    def _places(self, named: Path) -> Iterator[Listing]:
        yield from (self._listing(base / named.parent) for base in self._bases)
        if not named.parent.parts:
            yield self._anywhere

    @cached_property
    def _anywhere(self) -> Listing:
        return _by_name(walk(self._bases[0]))

    def _listing(self, folder: Path) -> Listing:
        if folder not in self._listings:
            try:
                self._listings[folder] = _by_name(sorted(folder.iterdir()))
            except (OSError, ValueError):  # no such folder, or no possible name for one
                self._listings[folder] = {}
        return self._listings[folder]


def _by_name(paths: Iterable[Path]) -> Listing:
    listing = defaultdict(list)
    for path in filter(_is_any_picture, paths):
        listing[folded(path.name)].append(path)
        listing[name_key(path.stem)].append(path)
    return listing


def _is_any_picture(path: Path) -> bool:
    return is_picture(path, PICTURE_SUFFIXES + OTHER_SUFFIXES)


def _from_table(rows: list[TableRow], finder: _Finder) -> dict[Path, Picture]:
    entries: dict[Path, Picture] = {}
    for row in rows:
        path = finder.find(row, "image")
        if not row["label"]:
            raise InputError(f"{row.where}: the label is missing. Fill it in, or remove the row.")
        number = whole_number(row["label"])
        label = row["label"] if number is None else str(number)
        with located(row.where):
            split = parse_split(row["split"])
        patient = name_key(row["patient"]) or None
        picture = replace(_picture(path, row["image"], label), patient=patient, split=split)
        earlier = entries.setdefault(path, picture)
        if folded(earlier.label) != folded(label) or (earlier.patient, earlier.split) != (
            patient,
            split,
        ):
            raise InputError(f"{row.where}: {row['image']} is listed again with other values.")
    return entries


def _from_folders(root: Path) -> dict[Path, Picture]:
    paths = [path.relative_to(root) for path in find_pictures(root)]
    paths = [path for path in paths if not any(part.startswith(".") for part in path.parts)]
    fixed = {path.parts[0].casefold() for path in paths} == {"train", "test"}
    entries = {}
    for path in paths:
        folders = path.parts[int(fixed) : -1]
        if not folders:
            raise InputError(
                f"{root / path}: is in no class folder, and there is no {TABLES[0]}. Put each "
                "picture in a folder that is named after its class, or write that table."
            )
        picture = _picture(root / path, path.as_posix(), folders[0])
        split = parse_split(path.parts[0]) if fixed else None
        entries[root / path] = replace(picture, split=split)
    return entries


def _picture(path: Path, name: str, label: str) -> Picture:
    if not path.is_file():
        raise InputError(f"{path}: not a file that can be read.")
    try:
        fingerprint = file_digest(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    return Picture(name, label, fingerprint, partial(load_picture, path))


def _joined(entries: dict[Path, Picture], links: list[tuple[str, str]]) -> list[Picture]:
    own = {str(path): p.patient or f"picture:{p.name}" for path, p in entries.items()}
    same = join((own.get(a, a), own.get(b, b)) for a, b in links)
    return [
        replace(picture, patient=same.get(own[str(path)], picture.patient))
        for path, picture in entries.items()
    ]
