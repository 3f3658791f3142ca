"""Reads a DICOM header's values, for classic and enhanced multi-frame files alike."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import BinaryIO
from warnings import catch_warnings

from pydicom import Dataset
from pydicom.dataelem import RawDataElement
from pydicom.multival import MultiValue
from pydicom.tag import BaseTag, Tag
from pydicom.uid import DeflatedExplicitVRLittleEndian

from midslice.errors import InputError, TransientError
from midslice.imaging.plane import Vector
from midslice.scans.files import START_BYTES
from midslice.scans.geometry import dot, scaled
from midslice.scans.readers.archives import open_file
from midslice.scans.study import Image

MAX_SIDE = 4096
MAX_FRAMES = 2000
MAX_FILE_BYTES = 2**30
MAX_COORDINATE_MM = 1e5
PIXEL_RANGE_MM = (0.01, 20.0)
# Direction cosines are often written with few digits.
ORIENTATION_TOLERANCE = 0.02

_FRAME_GROUPS = (
    "PlanePositionSequence",
    "PlaneOrientationSequence",
    "PixelMeasuresSequence",
    "PixelValueTransformationSequence",
    "MREchoSequence",
    "MRTimingAndRelatedParametersSequence",
    "MRImageFrameTypeSequence",
    "MRModifierSequence",
    "ContrastBolusUsageSequence",
    # Where a file converted from classic ones keeps their timing.
    "UnassignedPerFrameConvertedAttributesSequence",
    "UnassignedSharedConvertedAttributesSequence",
)


class Elements:
    """Values by keyword, from the first data set that has them. Absent means empty."""

    def __init__(self, *sources: Dataset) -> None:
        self.sources = sources

    def text(self, keyword: str) -> str:
        """Several values are joined by backslashes, as in the file."""
        for source in self.sources:
            element = source.get_item(_tag(keyword), keep_deferred=True)
            if element is None or not element.value:
                continue
            # pydicom's conversion and validation would take most of the time to read a folder.
            raw = element.value if isinstance(element, RawDataElement) else None
            if raw and raw.isascii() and b"\x1b" not in raw:
                return raw.decode().strip(" \0")
            value = source[_tag(keyword)].value
            return "\\".join(map(str, value)) if isinstance(value, MultiValue) else str(value)
        return ""

    def numbers(self, keyword: str) -> list[float]:
        """Decimal or integer strings. Empty if any is not a finite number."""
        try:
            values = [float(part) for part in self.text(keyword).split("\\")]
        except ValueError:
            return []
        return values if all(map(math.isfinite, values)) else []

    def number(self, keyword: str) -> float | None:
        return next(iter(self.numbers(keyword)), None)

    def integer(self, keyword: str) -> int | None:
        value = self.number(keyword)
        return None if value is None or abs(value) > 2**53 else int(value)

    def binary(self, keyword: str) -> float | None:
        """A number that is not stored as a string."""
        tag = _tag(keyword)
        value = next((source[tag].value for source in self.sources if tag in source), None)
        return value if isinstance(value, int | float) else None


@contextmanager
def open_dicom(path: Path) -> Iterator[BinaryIO]:
    """Whatever is wrong with the file becomes an InputError that quotes nothing from it."""
    try:
        with open_file(path) as file, catch_warnings(action="ignore"):
            start = file.read(START_BYTES)
            if file.seek(0, 2) > MAX_FILE_BYTES:
                raise InputError(f"past the limit of {MAX_FILE_BYTES // 2**20:,} MB for a file")
            if DeflatedExplicitVRLittleEndian.encode() in start:
                raise InputError("deflated DICOM is not read, as its size is unknown beforehand")
            file.seek(0)
            yield file
    except InputError:
        raise
    except Exception as error:  # pydicom has no one error for a damaged file
        if isinstance(error, OSError) and error.errno:
            raise TransientError(f"the file could not be read ({error.strerror})") from error
        raise InputError(f"damaged DICOM file ({type(error).__name__})") from error


def image_size(dataset: Dataset) -> tuple[int, int, int]:
    """Frames, rows and columns."""
    elements = Elements(dataset)
    frames = elements.integer("NumberOfFrames") or 1
    rows, columns = int(elements.binary("Rows") or 0), int(elements.binary("Columns") or 0)
    if min(frames, rows, columns) < 1:
        raise InputError("holds no image")
    if max(rows, columns) > MAX_SIDE or frames > MAX_FRAMES:
        raise InputError(
            f"{columns} x {rows} pixels in {frames} frames is past the limit of "
            f"{MAX_SIDE} x {MAX_SIDE} in {MAX_FRAMES:,}"
        )
    return frames, rows, columns


def frame_elements(dataset: Dataset, frame: int) -> Elements:
    if _tag("PerFrameFunctionalGroupsSequence") not in dataset:
        return Elements(dataset)
    groups = [dataset.PerFrameFunctionalGroupsSequence[frame]]
    groups += dataset.get("SharedFunctionalGroupsSequence") or []
    items = [item for group in groups for name in _FRAME_GROUPS for item in group.get(name) or []]
    return Elements(*items, dataset)


def placed(image: Image, elements: Elements) -> Image | None:
    """The image with its geometry as stored, or None if that is missing or impossible."""
    origin = elements.numbers("ImagePositionPatient")
    cosines = elements.numbers("ImageOrientationPatient")
    spacing = pixel_spacing(elements)
    if len(origin) != 3 or len(cosines) != 6 or spacing is None:
        return None
    across, down = _vector(cosines[:3]), _vector(cosines[3:])
    lengths = math.hypot(*across), math.hypot(*down)
    flaws = (lengths[0] - 1, lengths[1] - 1, dot(across, down))
    if max(map(abs, flaws)) > ORIENTATION_TOLERANCE or math.hypot(*origin) > MAX_COORDINATE_MM:
        return None
    thickness = elements.number("SliceThickness") or 0
    return replace(
        image,
        origin=_vector(origin),
        row_direction=scaled(across, 1 / lengths[0]),
        column_direction=scaled(down, 1 / lengths[1]),
        spacing=spacing,
        thickness_mm=thickness if thickness > 0 else None,
    )


def pixel_spacing(elements: Elements) -> tuple[float, float] | None:
    spacing = elements.numbers("PixelSpacing")
    least, most = PIXEL_RANGE_MM
    if len(spacing) != 2 or not all(least <= value <= most for value in spacing):
        return None
    return spacing[0], spacing[1]


def _vector(values: list[float]) -> Vector:
    return values[0], values[1], values[2]


@cache
def _tag(keyword: str) -> BaseTag:
    return Tag(keyword)
