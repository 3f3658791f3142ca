"""Zip and tar archives, read as if they were folders: a member's path is `a.zip/series/1.dcm`.

Nothing is ever written under a member's name. A compressed tar file, or an archive inside
another, cannot be read in pieces, so it is copied to one nameless temporary file.
"""

import bz2
import errno
import io
import lzma
import os
import re
import stat
import tarfile
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, NamedTuple, cast

from isal import igzip, isal_zlib

from midslice.errors import InputError, TransientError, attempt

MAX_NESTING = 3
MAX_MEMBERS = 1_000_000
MAX_NAME_LENGTH = 1024
MAX_SCRATCH_BYTES = 50 * 2**30
# Scans shrink to about a third. Small archives are exempt, since blank images shrink far more.
MAX_EXPANSION = 100
SMALL_ARCHIVE_BYTES = 64 * 2**20
ARCHIVES_KEPT_OPEN = 4
CHUNK_BYTES = 2**20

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
_UNPACK = "Unpack it first"
_RAISED_BY_DAMAGE: tuple[type[Exception], ...] = (
    *(OSError, EOFError, ValueError, OverflowError, NotImplementedError, RecursionError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    cast(type[Exception], isal_zlib.error),  # its stub calls the class an instance
)


class _Member(NamedTuple):
    size: int
    open: Callable[[], BinaryIO]


class _Contents(dict[str, _Member]):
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

    with _as_refusal(), open_file(archive) as file:
        packed = file.seek(0, os.SEEK_END)
    add(archive, _contents(archive, source))
    return found


def _member(path: Path) -> _Member:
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
    with _as_refusal():
        return _index(archive.absolute(), _version_on_disk(source))


@lru_cache(ARCHIVES_KEPT_OPEN)
def _index(archive: Path, _version: object) -> _Contents:
    name, source = archive.name.lower(), source_file(archive)
    if sum(is_archive(Path(part)) for part in archive.relative_to(source).parts) >= MAX_NESTING:
        raise InputError(f"past the limit of {MAX_NESTING} archives within one another")
    if name.endswith(_NOT_READ):
        raise InputError(f"only zip and tar archives are read. {_UNPACK}")
    decompress = next((d for ends, d in _DECOMPRESSORS.items() if name.endswith(ends)), None)
    file = open_file(archive)
    if decompress or source != archive:
        with file:
            file = _scratch_copy(file, decompress(file) if decompress else file)
    shared = _SharedFile(file)
    contents = _Contents()
    uses: dict[str, int] = {}
    for stored, member in (_zip_members if name.endswith(".zip") else _tar_members)(shared):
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


def _zip_members(shared: "_SharedFile") -> Iterator[tuple[str, _Member]]:
    archive = zipfile.ZipFile(shared.part(0, shared.size))

    def open_member(entry: zipfile.ZipInfo) -> BinaryIO:
        with _as_damage():
            stream = archive.open(entry)

        def read_at(position: int, count: int) -> bytes:
            with _as_damage():
                stream.seek(position)
                return stream.read(count)

        return io.BufferedReader(_Window(entry.file_size, read_at))

    for entry in archive.infolist():
        if entry.flag_bits & 1:
            raise InputError(f"the archive has a password. {_UNPACK}")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"the archive is compressed by a method other than Deflate. {_UNPACK}")
        if not entry.filename.endswith(("/", "\\")):
            yield entry.filename, _Member(entry.file_size, partial(open_member, entry))


def _tar_members(shared: "_SharedFile") -> Iterator[tuple[str, _Member]]:
    def refuse() -> BinaryIO:
        raise InputError("a link or special file in an archive, which is not followed")

    files: dict[str, _Member] = {}
    with tarfile.open(fileobj=shared.part(0, shared.size), mode="r:") as archive:
        for entry in archive:
            if entry.isreg() and not entry.issparse():
                part = partial(shared.part, entry.offset_data, entry.size)
                files[entry.name] = _Member(entry.size, part)
                yield entry.name, files[entry.name]
            elif entry.islnk() and entry.linkname in files:
                yield entry.name, files[entry.linkname]
            elif not entry.isdir():
                yield entry.name, _Member(0, refuse)
        # tarfile takes a damaged or missing entry for the end, which would lose files unseen.
        if shared.read_at(archive.offset, tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError


def _scratch_copy(packed: BinaryIO, stream: IO[bytes]) -> BinaryIO:
    """The system removes a nameless file even when the process is killed."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        while chunk := stream.read(CHUNK_BYTES):
            check_expansion(copy.tell(), packed.tell())
            if copy.tell() > MAX_SCRATCH_BYTES:
                limit = f"{MAX_SCRATCH_BYTES // 2**30} GB for a compressed tar or an inner archive"
                raise InputError(f"past the limit of {limit}. {_UNPACK}")
            copy.write(chunk)
        copy.flush()
    except BaseException:
        copy.close()
        raise
    return copy


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(SMALL_ARCHIVE_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"it unpacks to more than {MAX_EXPANSION} times its size, as no scan does")


def _check_count(count: int) -> None:
    if count > MAX_MEMBERS:
        raise InputError(f"past the limit of {MAX_MEMBERS:,} files in an archive")


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except _RAISED_BY_DAMAGE as error:
        # zipfile hides the disk's errors. gzip and bz2 raise OSError for bad data, with no number.
        cause = error.__context__ if isinstance(error, zipfile.BadZipFile) else error
        if isinstance(cause, OSError) and cause.errno not in (None, errno.EINVAL, errno.ENOTDIR):
            raise cause from None
        raise InputError("the archive is damaged, cut short, or not what its name says") from None


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        with _as_damage():
            yield
    except OSError as error:
        advice = ". Set TMPDIR to a folder with more room" if error.errno == errno.ENOSPC else ""
        raise TransientError(f"{TransientError.of(error)}{advice}") from error


class _SharedFile:
    """An open file that threads and forked workers read without moving each other's position."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.size = file.seek(0, os.SEEK_END)
        weakref.finalize(self, file.close)

    def read_at(self, position: int, count: int) -> bytes:
        if hasattr(os, "pread"):
            return os.pread(self._file.fileno(), count, position)
        with self._lock:  # Windows, which has no fork either
            self._file.seek(position)
            return self._file.read(count)

    def part(self, start: int, size: int) -> BinaryIO:
        return io.BufferedReader(_Window(size, lambda at, count: self.read_at(start + at, count)))


class _Window(io.RawIOBase):
    """Seeking costs nothing, so a member's size is known without inflating it."""

    name = ""  # pydicom expects a buffered file to have one

    def __init__(self, size: int, read_at: Callable[[int, int], bytes]) -> None:
        self._size, self._read_at, self._position = size, read_at, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position

    def readall(self) -> bytes:
        return self._next(self._size)

    def readinto(self, buffer: Any) -> int:
        data = self._next(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _next(self, count: int) -> bytes:
        count = min(count, self._size - self._position)
        data = self._read_at(self._position, count) if count > 0 else b""
        self._position += len(data)
        return data
