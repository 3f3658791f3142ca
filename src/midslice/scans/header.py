"""What a reader tells about one file: enough to find its study and to choose among series."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from midslice.scans.readers.archives import open_file
from midslice.scans.study import Image


class Identifiers(NamedTuple):
    """What a series' files have in common."""

    patient_id: str = ""
    name_digest: str = ""
    birth_digest: str = ""
    sex: str = ""
    study_uid: str = ""
    study_date: str = ""
    study_label: str = ""
    """In a format with no UIDs, the study's folder, which need not exist. Not for sharing."""
    series_uid: str = ""
    reference_uid: str = ""
    """Of the frame of reference. Positions compare only within one."""
    series_number: int | None = None
    description: str = ""
    body_part: str = ""
    study_description: str = ""
    scanner: str = ""
    synthetic: bool = False


class Acquisition(NamedTuple):
    """In DICOM's terms. Several values are joined by backslashes, in upper case."""

    modality: str = ""
    image_type: str = ""
    sequence: str = ""
    repetition_ms: float | None = None
    echo_ms: float | None = None
    inverted: bool = False
    inversion_ms: float | None = None
    b_value: float | None = None
    contrast_agent: str = ""
    colour: bool = False
    fat_suppressed: bool = False
    lossy: bool = False


class Frame(NamedTuple):
    image: Image
    acquisition: Acquisition
    has_geometry: bool


class Header(NamedTuple):
    path: Path
    identifiers: Identifiers | None = None
    frames: tuple[Frame, ...] = ()
    problem: str = ""
    """Why there are no frames."""
    damaged: bool = False
    """Whether it seems to have been a scan, and so must not pass as a stray file."""
    unknown_format: bool = False
    transient: bool = False
    """Whether the disk or the network failed, and not the file."""
    pixels_at: int = 0
    """Where the pixels start in the file."""
    instance_uid: str = ""
    lost: tuple[Frame, ...] = ()
    """The frames of a file whose pixels are damaged."""


def bytes_digest(header: Header) -> str:
    """Of the file from its pixels on."""
    with open_file(header.path) as file:
        file.seek(header.pixels_at)
        return hashlib.sha256(file.read()).hexdigest()
