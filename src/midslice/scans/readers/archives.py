"""Zip and tar archives, read as if they were folders: a member's path is `a.zip/series/1.dcm`.

Nothing is ever written under a member's name. A compressed tar file, or an archive inside
another, cannot be read in pieces, so it is copied to one nameless temporary file.
"""

import bz2
import errno
import lzma
import os
import re
import stat
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from isal import igzip

from midslice.errors import InputError, TransientError, attempt
from midslice.scans.readers.unpacking import (
    UNPACK,
    Member,
    as_refusal,
    check_expansion,
    scratch_copy,
    tar_members,
    zip_members,
)
from midslice.scans.readers.windows import SharedFile

MAX_NESTING = 3
MAX_MEMBERS = 1_000_000
MAX_NAME_LENGTH = 1024
ARCHIVES_KEPT_OPEN = 4

_DECOMPRESSORS: dict[tuple[str, ...], Callable[[BinaryIO], Any]] = {
    (".tar.gz", ".tgz"): igzip.open,
    (".tar.bz2", ".tbz2"): bz2.open,
    (".tar.xz", ".txz"): lzma.open,
}
_NOT_READ = (".7z", ".rar", ".tar.zst")
ARCHIVE_ENDINGS = (".zip", ".tar", *(end for ends in _DECOMPRESSORS for end in ends), *_NOT_READ)

_ENDING = re.compile(
    rf"(?<=[^/])({'|'.join(map(re.escape, ARCHIVE_ENDINGS))})(?=/|$)", re.IGNORECASE
)


class _Contents(dict[str, Member]):
    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """The names of the files in each folder."""
        found: dict[str, list[str]] = {}
        for name in self:
            folder, _, last = name.rpartition("/")
            found.setdefault(folder or ".", []).append(last)
        return found


def is_archive(path: Path) -> bool:
    """By its name. macOS puts hidden companions such as `._a.zip` beside files."""
    return path.name.lower().endswith(ARCHIVE_ENDINGS) and not path.name.startswith(".")


def without_archive_endings(name: str) -> str:
    """`0007.zip/T2` as `0007/T2`, which it was before it was packed."""
    return _ENDING.sub("", name)


def members(archive: Path) -> list[Path]:
    """The files in an archive, and in the archives within it, in the order stored.

    An archive that cannot be read stands in the list itself, and `refusal` says why.
    """
    found = attempt(_all_members, archive)
    return [archive] if isinstance(found, InputError) else found


def refusal(archive: Path) -> InputError:
    """Why `members` did not open the archive. It names no file."""
    found = attempt(_all_members, archive)
    return found if isinstance(found, InputError) else TransientError("the archive was not listed")


def source_file(path: Path) -> Path:
    """The file on the disk that holds `path`: the outermost archive, or else the path itself."""
    return next((above for above in _archives_above(path) if above.is_file()), path)


def open_file(path: Path) -> BinaryIO:
    """A file or an archive's member, to read and seek in. Errors do not name it.

    A fault of the file raises InputError, and one of the disk or the network raises OSError.
    """
    try:
        mode = path.stat().st_mode
    except (NotADirectoryError, FileNotFoundError):
        return _member(path).open()
    if not stat.S_ISREG(mode):  # opening a pipe would wait for ever
        raise InputError("not a file that can be read")
    return path.open("rb")


def file_exists(path: Path) -> bool:
    """On the disk, or in an archive that can be opened."""
    try:
        return path.is_file() or bool(_member(path))
    except (InputError, OSError):
        return False


def names_in(folder: Path) -> list[str]:
    """The files in a folder, which may be an archive or lie in one."""
    if folder.is_dir():
        return os.listdir(folder)  # noqa: PTH208
    contents, name = _locate(folder / "_")
    return contents.folders.get(str(PurePosixPath(name).parent), [])


def version(path: Path) -> tuple[int, int, int]:
    """Changes with a file, or with the list of a folder's files. It keeps caches fresh."""
    return _version_on_disk(source_file(path))


def _version_on_disk(path: Path) -> tuple[int, int, int]:
    now = path.stat()
    return now.st_size, now.st_mtime_ns, now.st_ctime_ns


def _all_members(archive: Path) -> list[Path]:
    """The limits hold for the whole, or archives within archives would multiply them."""
    found: list[Path] = []
    unpacked, source = 0, source_file(archive)

    def add(folder: Path, contents: _Contents) -> None:
        nonlocal unpacked
        unpacked += sum(member.size for member in contents.values())
        check_expansion(unpacked, packed)
        _check_count(len(found) + len(contents))
        for name in contents:
            path = folder / name
            inner = attempt(_contents, path, source) if is_archive(path) else None
            if isinstance(inner, _Contents):
                add(path, inner)
            else:
                found.append(path)

    with as_refusal(), open_file(archive) as file:
        packed = file.seek(0, os.SEEK_END)
    add(archive, _contents(archive, source))
    return found


def _member(path: Path) -> Member:
    contents, name = _locate(path)
    if name not in contents:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return contents[name]


def _locate(path: Path) -> tuple[_Contents, str]:
    """The innermost archive around the path, and the path's name in that."""
    contents, name = _Contents(), path.as_posix()
    start, outermost = 0, None
    for above in _archives_above(path):
        end = len(above.as_posix())
        if name[start:end] in contents if outermost else above.is_file():
            outermost = outermost or above
            contents, start = _contents(above, outermost), end + 1
    return contents, name[start:]


def _archives_above(path: Path) -> list[Path]:
    """The parents that are named as archives, outermost first. Text is quicker than pathlib."""
    name = path.as_posix()
    return [_as_path(name[: m.end()]) for m in _ENDING.finditer(name) if m.end() < len(name)]


_as_path = lru_cache(ARCHIVES_KEPT_OPEN)(Path)


def _contents(archive: Path, source: Path) -> _Contents:
    with as_refusal():
        return _index(archive.absolute(), _version_on_disk(source))


@lru_cache(ARCHIVES_KEPT_OPEN)
def _index(archive: Path, _version: object) -> _Contents:
    name, source = archive.name.lower(), source_file(archive)
    if sum(is_archive(Path(part)) for part in archive.relative_to(source).parts) >= MAX_NESTING:
        raise InputError(f"past the limit of {MAX_NESTING} archives within one another")
    if name.endswith(_NOT_READ):
        raise InputError(f"only zip and tar archives are read. {UNPACK}")
    decompress = next((d for ends, d in _DECOMPRESSORS.items() if name.endswith(ends)), None)
    file = open_file(archive)
    if decompress or source != archive:
        with file:
            file = scratch_copy(file, decompress(file) if decompress else file)
    shared = SharedFile(file)
    contents = _Contents()
    uses: dict[str, int] = {}
    for stored, member in (zip_members if name.endswith(".zip") else tar_members)(shared):
        _check_count(len(contents))
        plain = unique = _plain_name(stored)
        # Files of several series may have been packed under one name.
        while unique in contents:
            uses[plain] = uses.get(plain, 1) + 1
            folder, slash, last = plain.rpartition("/")
            unique = f"{folder}{slash}({uses[plain]}) {last}"
        contents[unique] = member
    if not contents:
        raise InputError("the archive is empty")
    return contents


def _plain_name(stored: str) -> str:
    """As unzip does, this drops what would lead out of the archive."""
    if len(stored) > MAX_NAME_LENGTH:
        raise InputError(f"a name in the archive is past the limit of {MAX_NAME_LENGTH:,} letters")
    parts = stored.replace("\\", "/").replace(":", "_").replace("\0", "_").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


def _check_count(count: int) -> None:
    if count > MAX_MEMBERS:
        raise InputError(f"past the limit of {MAX_MEMBERS:,} files in an archive")
