"""DICOM files, classic and enhanced multi-frame."""

from midslice.scans.header import bytes_digest as pixel_digest
from midslice.scans.readers.dicom.header import read_header
from midslice.scans.readers.dicom.pixels import read_plane

__all__ = ["pixel_digest", "read_header", "read_plane"]
