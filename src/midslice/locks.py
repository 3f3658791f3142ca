"""One run at a time in a folder."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from midslice.errors import InputError

NO_LOCKS_HERE = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@contextmanager
def locked(path: Path, busy: str | None = None) -> Iterator[None]:
    lock = acquire(path, busy)
    try:
        yield
    finally:
        lock.release()


def acquire(path: Path, busy: str | None = None) -> BaseFileLock:
    """Take a lock, which holds for as long as it is kept. A kill frees it.

    While another process holds it, raise InputError with the message `busy`, or without one, wait.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return _acquired(FileLock(path), busy)
    except OSError as error:
        if error.errno not in NO_LOCKS_HERE:
            raise
    # Some NFS mounts have no locks. A file then names the holder, and only a run on the holder's
    # own computer can tell that it has died.
    marker = path.with_name(f"{path.name}.holder")
    advice = f" If a run on another computer was killed, delete {marker}."
    return _acquired(SoftFileLock(marker), busy and busy + advice)


def _acquired(lock: BaseFileLock, busy: str | None) -> BaseFileLock:
    try:
        # A second try is how the lock of a dead holder is taken over.
        lock.acquire(timeout=0.2 if busy else -1)
    except Timeout:
        raise InputError(busy) from None
    return lock
