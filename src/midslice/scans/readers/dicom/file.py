"""Opens and parses a DICOM file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from warnings import catch_warnings

from midslice.errors import InputError, TransientError
from midslice.scans.readers.archives import open_file
from midslice.scans.readers.dicom import fast
from midslice.scans.readers.dicom.elements import Parsed

MAX_FILE_BYTES = 2**30


@contextmanager
def open_dicom(path: Path) -> Iterator[BinaryIO]:
    """Whatever goes wrong inside becomes an InputError that quotes nothing from the file."""
    with as_damage(), open_file(path) as file, catch_warnings(action="ignore"):
        yield file


@contextmanager
def as_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError):
        raise
    except MemoryError as error:
        raise TransientError("there was not enough memory to read the file") from error
    except Exception as error:  # pydicom and the decoders have no one error for a damaged file
        if isinstance(error, OSError) and error.errno:
            raise TransientError.of(error) from error
        raise InputError(f"damaged DICOM file ({type(error).__name__})") from error


def parse(file: BinaryIO) -> tuple[Parsed, int]:
    """The header, and the size of the file."""
    size = file.seek(0, 2)
    if size > MAX_FILE_BYTES:
        raise InputError(f"past the limit of {MAX_FILE_BYTES // 2**20:,} MB for a file")
    file.seek(0)
    if parsed := fast.parse(file, size):
        return parsed, size
    # pydicom takes longer to import than several studies do to read.
    from midslice.scans.readers.dicom import general

    with catch_warnings(action="ignore"):
        return general.parse(file), size
