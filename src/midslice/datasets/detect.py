"""Tells scans from plain pictures, quickly and with the standard library alone."""

from pathlib import Path

from midslice.errors import InputError
from midslice.scans.files import is_dicom, is_picture, walk, weighting_folders
from midslice.tables import read_table


def holds_slices(root: Path, labels: Path | None) -> bool:
    """True for DICOM, and for folders T1 and T2 unless a table labels them as plain pictures."""
    if weighting_folders(root):
        return not _labels_pictures(labels or root / "labels.csv")
    return any(is_dicom(path) for path in walk(root) if not is_picture(path))


def _labels_pictures(table: Path) -> bool:
    try:
        read_table(table, {"image": (), "label": ()})
    except InputError:
        return False
    return True
