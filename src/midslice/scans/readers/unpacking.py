"""The members of a zip or tar file, and what it means when they cannot be read."""

import errno
import io
import lzma
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, BinaryIO, NamedTuple, cast

from isal import isal_zlib

from midslice.errors import InputError, TransientError
from midslice.scans.readers.windows import SharedFile, Window

MAX_SCRATCH_BYTES = 50 * 2**30
# Scans shrink to about a third. Small archives are exempt, since blank images shrink far more.
MAX_EXPANSION = 100
SMALL_ARCHIVE_BYTES = 64 * 2**20
CHUNK_BYTES = 2**20
UNPACK = "Unpack it first"
_RAISED_BY_DAMAGE: tuple[type[Exception], ...] = (
    *(OSError, EOFError, ValueError, OverflowError, NotImplementedError, RecursionError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    cast(type[Exception], isal_zlib.error),  # its stub calls the class an instance
)


class Member(NamedTuple):
    size: int
    open: Callable[[], BinaryIO]


def zip_members(shared: SharedFile) -> Iterator[tuple[str, Member]]:
    archive = zipfile.ZipFile(shared.part(0, shared.size))

    def open_member(entry: zipfile.ZipInfo) -> BinaryIO:
        with as_damage():
            stream = archive.open(entry)

        def read_at(position: int, count: int) -> bytes:
            with as_damage():
                stream.seek(position)
                return stream.read(count)

        return io.BufferedReader(Window(entry.file_size, read_at))

    for entry in archive.infolist():
        if entry.flag_bits & 1:
            raise InputError(f"the archive has a password. {UNPACK}")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"the archive is compressed by a method other than Deflate. {UNPACK}")
        if not entry.filename.endswith(("/", "\\")):
            yield entry.filename, Member(entry.file_size, partial(open_member, entry))


def tar_members(shared: SharedFile) -> Iterator[tuple[str, Member]]:
    def refuse() -> BinaryIO:
        raise InputError("a link or special file in an archive, which is not followed")

    files: dict[str, Member] = {}
    with tarfile.open(fileobj=shared.part(0, shared.size), mode="r:") as archive:
        for entry in archive:
            if entry.isreg() and not entry.issparse():
                part = partial(shared.part, entry.offset_data, entry.size)
                files[entry.name] = Member(entry.size, part)
                yield entry.name, files[entry.name]
            elif entry.islnk() and entry.linkname in files:
                yield entry.name, files[entry.linkname]
            elif not entry.isdir():
                yield entry.name, Member(0, refuse)
        # tarfile takes a damaged or missing entry for the end, which would lose files unseen.
        if shared.read_at(archive.offset, tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError


def scratch_copy(packed: BinaryIO, stream: IO[bytes]) -> BinaryIO:
    """The system removes a nameless file even when the process is killed."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        while chunk := stream.read(CHUNK_BYTES):
            check_expansion(copy.tell(), packed.tell())
            if copy.tell() > MAX_SCRATCH_BYTES:
                limit = f"{MAX_SCRATCH_BYTES // 2**30} GB for a compressed tar or an inner archive"
                raise InputError(f"past the limit of {limit}. {UNPACK}")
            copy.write(chunk)
        copy.flush()
    except BaseException:
        copy.close()
        raise
    return copy


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(SMALL_ARCHIVE_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"it unpacks to more than {MAX_EXPANSION} times its size, as no scan does")


@contextmanager
def as_damage() -> Iterator[None]:
    try:
        yield
    except _RAISED_BY_DAMAGE as error:
        # zipfile hides the disk's errors. gzip and bz2 raise OSError for bad data, with no number.
        cause = error.__context__ if isinstance(error, zipfile.BadZipFile) else error
        if isinstance(cause, OSError) and cause.errno not in (None, errno.EINVAL, errno.ENOTDIR):
            raise cause from None
        raise InputError("the archive is damaged, cut short, or not what its name says") from None


@contextmanager
def as_refusal() -> Iterator[None]:
    try:
        with as_damage():
            yield
    except OSError as error:
        advice = ". Set TMPDIR to a folder with more room" if error.errno == errno.ENOSPC else ""
        raise TransientError(f"{TransientError.of(error)}{advice}") from error
