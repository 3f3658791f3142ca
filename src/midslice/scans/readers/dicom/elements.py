"""A header's values, as either parser gives them, for classic and multi-frame files alike."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from midslice.errors import InputError
from midslice.imaging.plane import Geometry, Vector
from midslice.scans.geometry import dot, scaled
from midslice.scans.readers.dicom.tags import FRAME_GROUPS

MAX_SIDE = 4096
MAX_FRAMES = 2000
MAX_COORDINATE_MM = 1e5
PIXEL_RANGE_MM = (0.01, 20.0)
# Direction cosines are often written with few digits.
ORIENTATION_TOLERANCE = 0.02


@dataclass(slots=True)
class Elements:
    """By keyword. Empty values are left out, and several are joined by backslashes."""

    values: dict[str, str] = field(default_factory=dict)
    sequences: dict[str, list["Elements"]] = field(default_factory=dict)

    def text(self, keyword: str) -> str:
        return self.values.get(keyword, "")

    def numbers(self, keyword: str, count: int = 1) -> tuple[float, ...]:
        """The first so many. Empty if there are fewer, or if one is no finite number."""
        return _numbers(self.values.get(keyword, ""), count)

    def number(self, keyword: str) -> float | None:
        found = self.numbers(keyword)
        return found[0] if found else None

    def integer(self, keyword: str) -> int | None:
        value = self.number(keyword)
        return None if value is None or abs(value) > 2**53 else int(value)

    def of_frame(self, frame: int) -> "Elements":
        """With a multi-frame file's values for this frame in place of the file's own."""
        if not (per_frame := self.sequences.get("PerFrameFunctionalGroupsSequence")):
            return self
        values = dict(self.values)
        shared = self.sequences.get("SharedFunctionalGroupsSequence", [])
        for group in (*shared, per_frame[frame]):
            for name in reversed(FRAME_GROUPS.values()):
                for item in reversed(group.sequences.get(name, ())):
                    values |= item.values
        return Elements(values)


class Parsed(NamedTuple):
    elements: Elements
    pixels_at: int
    """Where the pixel data's element starts in the file."""
    data_at: int | None = None
    """Where its value starts. None if only pydicom can read the pixels."""
    encapsulated: bool = False


def image_size(elements: Elements) -> tuple[int, int, int]:
    """Frames, rows and columns."""
    frames = elements.integer("NumberOfFrames") or 1
    rows, columns = elements.integer("Rows") or 0, elements.integer("Columns") or 0
    if min(frames, rows, columns) < 1:
        raise InputError("holds no image")
    if max(rows, columns) > MAX_SIDE or frames > MAX_FRAMES:
        raise InputError(
            f"{columns} x {rows} pixels in {frames} frames is past the limit of "
            f"{MAX_SIDE} x {MAX_SIDE} in {MAX_FRAMES:,}"
        )
    return frames, rows, columns


def stored_geometry(elements: Elements, shape: tuple[int, int]) -> Geometry | None:
    """None if it is missing or impossible."""
    origin = elements.numbers("ImagePositionPatient", 3)
    axes = _axes(elements.numbers("ImageOrientationPatient", 6))
    spacing = pixel_spacing(elements)
    if not (origin and axes and spacing) or math.hypot(*origin) > MAX_COORDINATE_MM:
        return None
    return Geometry(spacing, (origin[0], origin[1], origin[2]), *axes, shape=shape)


def pixel_spacing(elements: Elements) -> tuple[float, float] | None:
    """Some programs write a square pixel's size only once."""
    once = "\\" not in elements.text("PixelSpacing")
    spacing = elements.numbers("PixelSpacing", 1 if once else 2)
    if not spacing or min(spacing) < PIXEL_RANGE_MM[0] or max(spacing) > PIXEL_RANGE_MM[1]:
        return None
    return spacing[0], spacing[-1]


@lru_cache(256)
def _axes(cosines: tuple[float, ...]) -> tuple[Vector, Vector] | None:
    if not cosines:
        return None
    row, column = (cosines[0], cosines[1], cosines[2]), (cosines[3], cosines[4], cosines[5])
    lengths = math.hypot(*row), math.hypot(*column)
    if max(abs(lengths[0] - 1), abs(lengths[1] - 1), abs(dot(row, column))) > ORIENTATION_TOLERANCE:
        return None
    return scaled(row, 1 / lengths[0]), scaled(column, 1 / lengths[1])


@lru_cache(1024)
def _numbers(text: str, count: int) -> tuple[float, ...]:
    """Also with decimal commas, with other separators, or as Python prints a list."""
    parts = text.strip("[]()").split("\\")
    if len(parts) < count:
        parts = re.split(r"[\s;/]*,\s+|[\s;/]+", parts[0])
        parts = parts if len(parts) >= count else parts[0].split(",")
    try:
        values = tuple(float(part.strip(" \0'").replace(",", ".")) for part in parts[:count])
    except ValueError:
        return ()
    return values if len(values) == count and all(map(math.isfinite, values)) else ()
