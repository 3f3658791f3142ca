"""Sagittal slices and their discs, from a folder with `images.csv` and `discs.csv`."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from midslice.arrays import Array
from midslice.errors import InputError, located
from midslice.imaging.plane import Plane
from midslice.labels.levels import LEVELS, parse_level
from midslice.tables import read_table, whole_number

TEST_EVERY = 5
DISC_LENGTH_MM = (8, 90)
NEGATIVE_SIDE_MM = 280
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff")


@dataclass(frozen=True)
class Example:
    """One slice, front to the left. Positions are (x, y), in mm from its first pixel."""

    path: Path
    patient: str
    pixel_mm: float
    test: bool
    ends: Array
    """By level, the front and the back end of the disc's mid-height line. NaN where unknown."""
    higher: Array
    """Rough centres of discs above L1/L2."""
    moved: bool = False
    """The lines were drawn on another image, and the patient moved in between."""
    middle: bool = True

    @property
    def has_lines(self) -> bool:
        return bool(np.isfinite(self.ends).all()) and not self.moved

    def load(self) -> Plane:
        return sagittal_picture(self.path, self.pixel_mm)


def sagittal_picture(path: Path, pixel_mm: float) -> Plane:
    """A picture file as a slice whose position (x, y) lies at (0, x, -y) in the patient."""
    try:
        with Image.open(path) as picture:
            pixels = np.asarray(picture.convert("F"))
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a readable picture ({error}).") from error
    return Plane(pixels, (pixel_mm, pixel_mm), (0.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, -1.0))


def as_large_as_a_spine(path: Path) -> Plane:
    """Any picture, as a sagittal slice with a lumbar field of view."""
    plane = sagittal_picture(path, 1.0)
    pixel_mm = NEGATIVE_SIDE_MM / max(plane.pixels.shape)
    return replace(plane, spacing=(pixel_mm, pixel_mm))


def read_examples(folder: Path) -> list[Example]:
    """Back ends from `points.csv` come without front ends, so they measure but never train."""
    table = folder / "images.csv"
    rows = read_table(
        table,
        required={"image": (), "patient": (), "pixel_mm": ()},
        optional={"split": (), "doubt": (), "higher_discs": (), "slices_from_middle": ()},
    )
    pixel_sizes: dict[str, float] = {}
    for row in rows:
        with located(row.where):
            if row["image"] in pixel_sizes:
                raise InputError(f"{row['image']!r} is listed twice")
            pixel_sizes[row["image"]] = _number(row["pixel_mm"])
            if pixel_sizes[row["image"]] <= 0 or not row["patient"]:
                raise InputError("each image needs a patient, and a pixel_mm above 0")
    ends = _read_ends(folder, pixel_sizes)
    examples = []
    for row in rows:
        with located(row.where):
            pixel_mm = pixel_sizes[row["image"]]
            higher = [_point(pair) for pair in row["higher_discs"].split()]
            number = whole_number(row["patient"])
            patient = row["patient"] if number is None else str(number)
            examples.append(
                Example(
                    folder / row["image"],
                    patient,
                    pixel_mm,
                    _is_test(patient, row["split"]),
                    ends[row["image"]],
                    # Where the labels are in doubt, these centres often lie beside the spine.
                    np.reshape([] if row["doubt"] else higher, (-1, 2)) * pixel_mm,
                    moved="moved" in row["doubt"].casefold(),
                    middle=_number(row["slices_from_middle"] or "0") == 0,
                )
            )
    tested = {example.patient for example in examples if example.test}
    if both := sorted(tested & {example.patient for example in examples if not example.test}):
        raise InputError(f"{table}: patient {both[0]} is in both train and test.")
    return examples


def read_negatives(folders: Sequence[Path], test: bool) -> list[Path]:
    """Pictures that show no lumbar spine. Every second one is held out for testing."""
    found = []
    for folder in folders:
        paths = sorted(
            path for path in folder.rglob("*") if path.suffix.lower() in PICTURE_SUFFIXES
        )
        if not paths:
            raise InputError(f"{folder}: no pictures are there.")
        found += paths[int(test) :: 2]
    return found


def _is_test(patient: str, split: str) -> bool:
    if not split:
        number = whole_number(patient)
        return (zlib.crc32(patient.encode()) if number is None else number) % TEST_EVERY == 0
    if split.casefold() not in ("train", "test"):
        raise InputError(f"the split is {split!r}. Write train or test")
    return split.casefold() == "test"


def _read_ends(folder: Path, pixel_sizes: Mapping[str, float]) -> dict[str, Array]:
    ends: dict[str, Array] = defaultdict(lambda: np.full((len(LEVELS), 2, 2), np.nan))
    table, sides = folder / "discs.csv", ["front", "back"]
    if not table.exists():
        table, sides = folder / "points.csv", ["back"]
    if not table.exists():
        return ends
    columns = [f"{side}_{axis}" for side in sides for axis in "xy"]
    for row in read_table(table, dict.fromkeys(["image", "level", *columns], ())):
        with located(row.where):
            if row["image"] not in pixel_sizes:
                raise InputError(f"images.csv does not list {row['image']!r}")
            disc = ends[row["image"]][LEVELS.index(parse_level(row["level"]))]
            if np.isfinite(disc).any():
                raise InputError(f"{row['level']} is given twice for this image")
            disc[-len(sides) :] = np.reshape([_number(row[name]) for name in columns], (-1, 2))
            if disc[0, 0] >= disc[1, 0]:
                raise InputError("the disc's front end must lie to the left of its back end")
            disc *= pixel_sizes[row["image"]]
            length = np.linalg.norm(disc[1] - disc[0])
            if length < DISC_LENGTH_MM[0] or length > DISC_LENGTH_MM[1]:
                raise InputError(f"the disc is {length:.0f} mm long. Check its ends and pixel_mm")
    return ends


def _point(text: str) -> list[float]:
    if text.count(",") != 1:
        raise InputError(f"{text!r} is not a point. Write x,y")
    return [_number(part) for part in text.split(",")]


def _number(text: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = np.nan
    if not np.isfinite(number):
        raise InputError(f"{text!r} is not a number")
    return number
