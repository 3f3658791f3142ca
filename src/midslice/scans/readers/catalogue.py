"""The formats that scans come in. A new one is an entry here."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from midslice.imaging.plane import Plane
from midslice.scans.files import is_picture, starts_as_dicom
from midslice.scans.header import Header
from midslice.scans.readers.volume_names import volume_ending


class Reader(Protocol):
    """A module that reads one format. Its errors are InputErrors that name no file."""

    def read_header(self, path: Path) -> Header:
        """The geometry of its frames has been through `standardise`."""

    def read_plane(self, path: Path, frame: int, coarsest_mm: float | None) -> Plane:
        """As stored. With a size it may be a preview, as `load_image` describes."""

    def pixel_digest(self, header: Header) -> str:
        """Of the stored pixels, which anonymising and renaming leave alone."""


class Format(NamedTuple):
    recognises: Callable[[Path, bytes], bool]
    """From the path and its first kilobyte."""
    module: str
    """The Reader, imported when it is first needed."""


FORMATS = (
    Format(lambda path, _: bool(volume_ending(path)), "midslice.scans.readers.volumes"),
    Format(lambda _, start: starts_as_dicom(start), "midslice.scans.readers.dicom"),
    Format(lambda path, _: is_picture(path), "midslice.scans.readers.picture"),
)


def reader_for(path: Path, start: bytes) -> Reader | None:
    module = next((one.module for one in FORMATS if one.recognises(path, start)), None)
    return cast(Reader, import_module(module)) if module else None
