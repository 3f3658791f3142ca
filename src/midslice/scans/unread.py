"""Tells the files that look like scans, and could not be read, from other stray files."""

import re
from pathlib import Path

from midslice.scans.files import DICOM_SUFFIXES, is_hidden
from midslice.scans.header import Header

_OTHER_SCANS = (".nii", ".nrrd", ".mha", ".mhd", ".img", ".par", ".rec", ".mnc", ".mgz", ".mgh")
_SCAN_ENDINGS = tuple(end + gz for end in DICOM_SUFFIXES + _OTHER_SCANS for gz in ("", ".gz"))
# As IM0005, I10, 00000005 and MR.1.2.840.5 are.
_NAMED_AS_DICOM = re.compile(r"(i|im|img|image|mr)?[._-]?\d[\d._-]*", re.IGNORECASE)


def looks_like_a_scan(path: Path) -> bool:
    """By its name alone."""
    named = path.name.lower().endswith(_SCAN_ENDINGS) or _NAMED_AS_DICOM.fullmatch(path.name)
    return bool(named) and not is_hidden(path)


def with_lookalikes(headers: list[Header]) -> list[Header]:
    """One folder's headers, with a stray file taken as damaged if it is named as the scans are."""
    if all(header.frames or header.damaged for header in headers):
        return headers
    patterns = {_pattern(header.path) for header in headers if header.frames}
    return [
        header._replace(damaged=True)
        if header.unknown_format and _pattern(header.path) in patterns
        else header
        for header in headers
    ]


def _pattern(path: Path) -> str:
    return re.sub(r"[0-9a-f]*\d[0-9a-f]*", "0", path.name.lower())
