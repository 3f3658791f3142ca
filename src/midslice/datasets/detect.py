"""Tells scans from plain pictures, quickly and with the standard library alone."""

from pathlib import Path

from midslice.errors import InputError
from midslice.scans.files import is_dicom, is_picture, walk, weighting_folders
from midslice.scans.readers.archives import is_archive
from midslice.scans.readers.volume_names import volume_ending
from midslice.tables import read_table


def holds_slices(root: Path, labels: Path | None) -> bool:
    """True for scans, and for folders T1 and T2 unless a table labels them as plain pictures."""
    if weighting_folders(root):
        return not _labels_pictures(labels or root / "labels.csv")
    pictures, archives = False, False
    for path in walk(root):
        if is_picture(path):
            pictures = True
        elif is_archive(path):
            archives = True
        elif volume_ending(path) or is_dicom(path):
            return True
    # Pictures often lie beside the archive that they came in, and are never read from inside one.
    return archives and not pictures


def _labels_pictures(table: Path) -> bool:
    try:
        read_table(table, {"image": (), "label": ()})
    except InputError:
        return False
    return True
