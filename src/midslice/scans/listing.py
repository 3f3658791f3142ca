"""Reads every header under a folder once, and keeps only a small index of what they say."""

import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from midslice.errors import InputError
from midslice.imaging.plane import Geometry
from midslice.packed import Packed, Spool
from midslice.progress import counted
from midslice.scans.files import TOOL_FOLDERS, natural_order, walk
from midslice.scans.geometry import is_axial
from midslice.scans.header import Header, Identifiers
from midslice.scans.load import read_header
from midslice.scans.readers.archives import is_archive, members
from midslice.scans.series import by_series, kind_of
from midslice.scans.study import Weighting
from midslice.scans.unread import with_lookalikes
from midslice.settings.reading import Reading

FILES_IN_A_BATCH = 100
MOST_FILES_OF_A_FOLDER_AT_ONCE = 500
# A larger archive holds many studies, so its members are shared out among the workers.
ONE_WORKERS_ARCHIVE_BYTES = 256 * 2**20
INSTANCE_BITS = 4096

Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]
"""Like `map` over one list, and in its order: a pool's `imap`, say, with a progress bar."""


Headers = Packed[list[Header]]


class Files(NamedTuple):
    """Some of a folder's files, with their names compressed."""

    folder: str
    names: Packed[list[str]]

    @classmethod
    def of(cls, paths: list[Path]) -> "Files":
        return cls(str(paths[0].parent), Packed([path.name for path in paths]))

    @property
    def paths(self) -> list[Path]:
        folder = Path(self.folder)
        return [folder / name for name in self.names.load()]


class Part(NamedTuple):
    """Files of one folder whose headers name one study and patient, or whose headers name none."""

    folder: str
    headers: tuple[Headers, ...]
    identifiers: Identifiers | None
    """Only those of the study and the patient."""
    images: int = 0
    unread: bool = False
    """Whether any file looks like a scan, and could not be read."""
    series: tuple[int, ...] = ()
    """A checksum for each series."""
    weightings: frozenset[Weighting] = frozenset()
    """Which of T1 and T2 are there as axial images."""
    numbers: tuple[tuple[int, int], ...] = ()
    """Each series number, with a bit for each of its instance numbers."""
    lone: Geometry | None = None
    """Where its image lies, if it has only one."""
    closed: str = ""
    """The path of an archive or a folder that could not be opened, if the part is one."""


def list_parts(root: Path, reading: Reading, map: Mapper) -> list[Part]:
    """In natural order."""
    shared: dict[Any, Any] = {}
    found: dict[tuple[str, Identifiers | None, bool], list[Part]] = defaultdict(list)
    spool = Spool()
    for batch in map(partial(_read_parts, reading), _batches(root)):
        for part in batch:
            part.headers[0].move_to(spool)
            part = part._replace(
                identifiers=shared.setdefault(part.identifiers, part.identifiers),
                weightings=shared.setdefault(part.weightings, part.weightings),
                numbers=shared.setdefault(part.numbers, part.numbers),
            )
            stray_scans = part.unread and not part.identifiers
            found[part.closed or part.folder, part.identifiers, stray_scans].append(part)
    return [_joined(parts) for parts in found.values()]


def read_folder(root: Path, map: Mapper) -> list[Header]:
    """A header for every file under the root, in natural order."""
    return [header for batch in map(_read_headers, _batches(root)) for header in batch]


def _batches(root: Path) -> list[list[Files]]:
    batches: list[list[Files]] = []
    size = FILES_IN_A_BATCH
    for paths in _by_folder(counted(_paths(root), "Files listed")):
        if size >= FILES_IN_A_BATCH:
            batches.append([])
            size = 0
        batches[-1].append(Files.of(paths))
        size += FILES_IN_A_BATCH if is_archive(paths[0]) else len(paths)
    if not batches:
        raise InputError(f"{root}: the folder holds no files.")
    return batches


def _paths(root: Path) -> Iterator[Path]:
    for path in walk(root):
        large = is_archive(path) and path.is_file() and _is_large(path)
        yield from _expanded(path) if large or (path == root and is_archive(path)) else [path]


def _is_large(archive: Path) -> bool:
    return archive.stat().st_size > ONE_WORKERS_ARCHIVE_BYTES


def _expanded(archive: Path) -> list[Path]:
    own = (
        path
        for path in members(archive)
        if not set(TOOL_FOLDERS).intersection(path.relative_to(archive).parts)
    )
    return sorted(own, key=lambda path: list(map(natural_order, path.parts)))


def _by_folder(paths: Iterable[Path]) -> Iterator[list[Path]]:
    """An archive stands alone."""
    for _, run in groupby(paths, lambda p: str(p) if is_archive(p) else os.path.dirname(p)):  # noqa: PTH120
        while chunk := list(islice(run, MOST_FILES_OF_A_FOLDER_AT_ONCE)):
            yield chunk


def _folders_headers(batch: list[Files]) -> Iterator[list[Header]]:
    for files in batch:
        paths = files.paths
        for own in _by_folder(_expanded(paths[0])) if is_archive(paths[0]) else [paths]:
            yield with_lookalikes(list(map(read_header, own)))


def _read_headers(batch: list[Files]) -> list[Header]:
    return [header for headers in _folders_headers(batch) for header in headers]


def _read_parts(reading: Reading, batch: list[Files]) -> list[Part]:
    return [
        _part(identifiers, own, reading)
        for headers in _folders_headers(batch)
        for identifiers, own in _by_study(headers)
    ]


def _by_study(headers: list[Header]) -> list[tuple[Identifiers | None, list[Header]]]:
    """A file too damaged to say whose it is goes with the neighbour whose name is most like it."""
    of_study = {ids: _of_study(ids) for ids in {h.identifiers for h in headers} if ids}
    groups = defaultdict(list)
    for place, header in enumerate(headers):
        ids, closed = header.identifiers, _is_closed(header)
        if of_study and header.damaged and not (ids or closed):
            sides = headers[:place][::-1], headers[place:]
            near = [h for side in sides for h in islice((h for h in side if h.identifiers), 1)]
            name = header.path.name
            ids = max(near, key=lambda h: _likeness(h.path.name, name)).identifiers
        groups[ids and of_study[ids], closed and header.path, header.damaged and not ids].append(
            header
        )
    return [(key[0], own) for key, own in groups.items()]


def _is_closed(header: Header) -> bool:
    return (
        header.damaged
        and not header.identifiers
        and (is_archive(header.path) or header.path.is_dir())
    )


def _likeness(a: str, b: str) -> int:
    """How many letters they start with in common."""
    return sum(1 for _ in takewhile(lambda both: both[0] == both[1], zip(a, b, strict=False)))


def _of_study(ids: Identifiers) -> Identifiers:
    return Identifiers(
        patient_id=ids.patient_id,
        name_digest=ids.name_digest,
        birth_digest=ids.birth_digest,
        sex=ids.sex,
        study_uid=ids.study_uid,
        study_date=ids.study_date,
        study_label=ids.study_label,
    )


def _part(identifiers: Identifiers | None, headers: list[Header], reading: Reading) -> Part:
    frames = [(header, frame) for header in headers for frame in header.frames]
    placed = [frame.image for _, frame in frames if frame.has_geometry]
    kinds = {
        (header.identifiers, frame.acquisition): (header, frame)
        for header, frame in frames
        if frame.has_geometry and is_axial(frame.image)
    }
    numbers: dict[int, int] = defaultdict(int)
    for _, frame in frames:
        bit = (frame.image.instance_number or 0) % INSTANCE_BITS
        numbers[frame.image.series_number or 0] |= 1 << bit
    return Part(
        str(headers[0].path.parent),
        (Packed(headers),),
        identifiers,
        images=len(frames),
        unread=any(header.damaged for header in headers),
        series=tuple(zlib.crc32(ascii(key).encode()) for key in by_series(headers)),
        weightings=frozenset(kind_of(*one, reading).weighting for one in kinds.values())
        & {"t1", "t2"},
        numbers=tuple(numbers.items()),
        lone=Geometry(*placed[0].placement, shape=placed[0].shape) if len(placed) == 1 else None,
        closed=str(headers[0].path) if _is_closed(headers[0]) else "",
    )


def _joined(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    images = sum(part.images for part in parts)
    return Part(
        parts[0].folder,
        headers_of(parts),
        parts[0].identifiers,
        images,
        any(part.unread for part in parts),
        tuple({series for part in parts for series in part.series}),
        frozenset().union(*(part.weightings for part in parts)),
        tuple(numbers_of(parts).items()),
        next((part.lone for part in parts if part.lone and images == 1), None),
    )


def headers_of(parts: Iterable[Part]) -> tuple[Headers, ...]:
    return tuple(headers for part in parts for headers in part.headers)


def numbers_of(parts: Iterable[Part]) -> dict[int, int]:
    """By series number, a bit for each instance number."""
    numbers: dict[int, int] = defaultdict(int)
    for part in parts:
        for series, bits in part.numbers:
            numbers[series] |= bits
    return numbers
