"""A slice that was saved as a picture, and so has no position."""

from pathlib import Path

import numpy as np

from midslice.imaging.plane import Plane
from midslice.scans.header import Header, bytes_digest
from midslice.scans.pictures import open_picture


def read_header(path: Path) -> Header:
    return Header(path, problem="not a scan")


def read_plane(path: Path, frame: int, coarsest_mm: float | None) -> Plane:
    return Plane(np.asarray(open_picture(path).convert("F")))


pixel_digest = bytes_digest
