"""Reads a file's header or pixels, with the reader of its format."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from midslice.errors import InputError, TransientError, located
from midslice.imaging.plane import Plane
from midslice.scans.files import START_BYTES
from midslice.scans.geometry import standard_plane
from midslice.scans.header import Header
from midslice.scans.readers.archives import is_archive, open_file, refusal
from midslice.scans.readers.catalogue import Reader, reader_for
from midslice.scans.study import Image
from midslice.scans.unread import looks_like_a_scan


def load_image(image: Image, coarsest_mm: float | None = None) -> Plane:
    """An image's pixels. Errors name the file, so they are not for sharing.

    With `coarsest_mm`, a format that saves time by it may give a preview: less of the noise, or
    fewer pixels of at most that size, over the same field of view. Nothing is exported from one.
    """
    with located(image.path):
        return load_plane(image.path, image.frame, coarsest_mm)


def load_plane(path: Path, frame: int = 0, coarsest_mm: float | None = None) -> Plane:
    """Axial slices come in the radiological orientation. Errors do not name the file."""
    with _reading():
        plane = _reader(path).read_plane(path, frame, coarsest_mm)
    if not np.isfinite(plane.pixels).all():
        raise InputError("holds pixel values that are not finite")
    return standard_plane(plane)


def read_header(path: Path) -> Header:
    """Never raises: a file that cannot be read has a `problem`."""
    try:
        if is_archive(path):  # the listing gives the members of any that can be opened
            raise refusal(path)
        with _reading():
            return _reader(path).read_header(path)
    except _UnknownFormatError as error:
        return Header(
            path, problem=str(error), damaged=looks_like_a_scan(path), unknown_format=True
        )
    except TransientError as error:
        # A link to nowhere, or a file that the user may not read, stays so until it changes.
        lasting = isinstance(error.__cause__, PermissionError) or _is_broken_link(path)
        return Header(path, problem=str(error), damaged=True, transient=not lasting)
    except InputError as error:
        # The listing gives a folder only where it could not be listed.
        if path.is_dir():
            passing = os.access(path, os.R_OK | os.X_OK)
            return Header(
                path, problem="the folder cannot be listed", damaged=True, transient=passing
            )
        return Header(path, problem=str(error), damaged=True)


def pixel_digest(header: Header) -> str:
    """Of the stored pixels, or empty if they cannot be read."""
    try:
        with _reading():
            return _reader(header.path).pixel_digest(header)
    except InputError:
        return ""


class _UnknownFormatError(InputError):
    pass


def _is_broken_link(path: Path) -> bool:
    return os.path.islink(path) and not os.path.exists(path)  # noqa: PTH110, PTH114


def _reader(path: Path) -> Reader:
    with open_file(path) as file:
        start = file.read(START_BYTES)
    if reader := reader_for(path, start):
        return reader
    raise _UnknownFormatError("not a scan" if start else "the file is empty")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TransientError.of(error) from error
