"""Values that wait on the disk, so that a run's memory does not grow with an archive's size."""

import mmap
import pickle
import tempfile
import weakref
import zlib
from contextlib import suppress
from functools import cached_property
from typing import IO, Generic, TypeVar, cast

from midslice.errors import InputError

# A small run makes no temporary file.
BYTES_IN_MEMORY = 2**20

Value = TypeVar("Value")


class Packed(Generic[Value]):
    """A value, compressed. Any process can load it, whether or not a Spool has taken it."""

    __slots__ = ("_at", "_holder", "_size")
    _holder: "bytes | Spool"

    def __init__(self, value: Value) -> None:
        self.__setstate__(zlib.compress(pickle.dumps(value), 1))

    def load(self) -> Value:
        return cast(Value, pickle.loads(zlib.decompress(self.__getstate__())))

    def move_to(self, spool: "Spool") -> None:
        if (at := spool.add(self.__getstate__())) is not None:
            self._holder, self._at = spool, at

    def __getstate__(self) -> bytes:
        return self._holder[self._at : self._at + self._size]

    def __setstate__(self, data: bytes) -> None:
        self._holder, self._at, self._size = data, 0, len(data)


class Spool:
    """A nameless temporary file, which lasts as long as anything that lies in it."""

    def __init__(self) -> None:
        self._offered = 0

    def add(self, data: bytes) -> int | None:
        """Where the data now starts, or None if it is to stay in memory."""
        self._offered += len(data)
        if self._offered <= BYTES_IN_MEMORY:
            return None
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            with suppress(OSError):  # or closing it later would fail again, with a traceback
                self._file.close()
            raise InputError(
                f"A temporary file could not be written ({error.strerror}). Set TMPDIR to a "
                "folder with more room."
            ) from error
        return self._file.tell() - len(data)

    def __getitem__(self, part: slice) -> bytes:
        # Forked workers share the file's position, so they cannot seek in it.
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
            return whole[part]

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 (it is closed with the spool)
        weakref.finalize(self, file.close)
        return file
