"""Parts of one open file, each of which reads as a file of its own."""

import errno
import io
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, BinaryIO


class SharedFile:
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
        return io.BufferedReader(Window(size, lambda at, count: self.read_at(start + at, count)))


class Window(io.RawIOBase):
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
