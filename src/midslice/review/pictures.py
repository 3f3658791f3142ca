"""A study's pictures, and a script that tells the page where they lie. None of it holds a name."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np

from midslice.arrays import Array
from midslice.discs.movement import Movement
from midslice.discs.spine import Disc
from midslice.errors import attempt
from midslice.imaging.plane import Plane
from midslice.prediction.study import StudyPicks
from midslice.review import sheets
from midslice.scans.axial import SlicePair
from midslice.scans.study import Image, Series

FOLDER = "review"
# With the script, a study of up to 100 images stays under 3 MB.
BYTES_PER_IMAGE = 29_000
FEWEST_IMAGES_PAID_FOR = 100
MOST_SAGITTAL_SERIES = 2
MOST_SAGITTAL_SLICES = 24
# Slices that carry no position are spread out as if each level took this much.
LEVEL_HEIGHT_MM = 35.0
SERIES_NAMES = {"t2": "T2", "t1": "T1"}


class Tile(TypedDict):
    """An image on its sheet, in pixels, and in the axial series' patient coordinates, in mm."""

    sheet: int
    top: int
    rows: int
    columns: int
    corner: list[float]
    right: list[float]
    down: list[float]
    width: float
    height: float
    readable: bool


class ShownSeries(TypedDict):
    name: str
    tiles: list[Tile | None]


class ShownDisc(TypedDict):
    level: str
    centre: list[float]
    back: list[float]


class Description(TypedDict):
    sheets: list[str]
    axial: list[ShownSeries]
    sagittal: list[ShownSeries]
    placed: bool
    heights: list[float]
    slabs: list[int]
    middle: list[float]
    """A point in the spine, on which the sagittal image opens."""
    discs: list[ShownDisc]
    other_discs: list[ShownDisc]


class Shown(NamedTuple):
    plane: Plane
    readable: bool


class SheetWriter:
    """Writes series after series, within the study's allowance of bytes."""

    def __init__(self, out: Path, folder: str, pixels: int, images: int) -> None:
        self.names: list[str] = []
        self._out, self._folder, self._pixels_left = out, folder, pixels
        self._bytes_left = BYTES_PER_IMAGE * max(images, FEWEST_IMAGES_PAID_FOR)

    def write(self, name: str, series: Sequence[Shown | None], movement: Movement) -> ShownSeries:
        present = list(filter(None, series))
        places = sheets.sheet_places([shown.plane for shown in present])
        first, quality = len(self.names), sheets.JPEG_QUALITIES[0]
        for _, own in groupby(zip(present, places, strict=True), key=lambda pair: pair[1][0]):
            quality = self._write_sheet([shown.plane for shown, _ in own], quality)
        tiles = (
            _tile(shown, first + sheet, top, movement)
            for shown, (sheet, top) in zip(present, places, strict=True)
        )
        return ShownSeries(name=name, tiles=[next(tiles) if shown else None for shown in series])

    def _write_sheet(self, planes: list[Plane], best_quality: int) -> int:
        pixels = sum(plane.pixels.size for plane in planes)
        allowance = self._bytes_left * pixels / self._pixels_left
        jpeg, quality = sheets.encode(sheets.draw_sheet(planes), allowance, best_quality)
        self._bytes_left -= len(jpeg)
        self._pixels_left -= pixels
        self.names.append(f"{self._folder}/{len(self.names)}.jpg")
        (self._out / self.names[-1]).write_bytes(jpeg)
        return quality


def write_pictures(result: StudyPicks, slices: list[SlicePair], out: Path, key: str) -> list[str]:
    """Returns the files written, relative to `out`, the script first."""
    folder = f"{FOLDER}/{result.study.pseudonym}"
    (out / folder).mkdir(parents=True, exist_ok=True)
    axial, sagittal = _axial_images(result, slices), _sagittal_images(result)
    # The sagittal images are moved to where the patient lay for the axial ones.
    movement = result.movement or Movement()
    every: list[Shown] = list(filter(None, chain(*axial.values(), *sagittal.values())))
    writer = SheetWriter(out, folder, sum(shown.plane.pixels.size for shown in every), len(every))
    spine, placed = result.spine and movement.move_spine(result.spine), result.study.has_geometry
    in_spine = [disc.back for disc in spine.discs.values()] if spine else []
    step = LEVEL_HEIGHT_MM * max(1, len(result.picks)) / len(slices)
    description = Description(
        # First, so that the bytes that they do not need go to the axial slices.
        sagittal=[writer.write(name, series, movement) for name, series in sagittal.items()],
        axial=[writer.write(name, series, Movement()) for name, series in axial.items()],
        sheets=writer.names,
        placed=placed,
        heights=_rounded([s.position_mm if placed else -step * i for i, s in enumerate(slices)]),
        slabs=[pair.slab for pair in slices],
        middle=_rounded(np.mean(in_spine or [pair.centre for pair in slices], axis=0)),
        discs=_discs(spine.discs if spine else None),
        other_discs=_discs(spine.other if spine else None),
    )
    script = f"{folder}/pictures.js"
    arguments = json.dumps([key, description], separators=(",", ":"))
    (out / script).write_text(f"describePictures(...{arguments});\n")
    return [script, *writer.names]


def _axial_images(result: StudyPicks, slices: list[SlicePair]) -> dict[str, list[Shown | None]]:
    series = {}
    for weighting in ("t2", "t1", "other"):
        images = [pair.images.get(weighting) for pair in slices]
        if first := next(filter(None, images), None):
            name = SERIES_NAMES.get(weighting) or _numbered(first)
            series[name] = [_shown(result, image, "axial") if image else None for image in images]
    return series


def _sagittal_images(result: StudyPicks) -> dict[str, list[Shown]]:
    series: dict[str, list[Shown]] = {}
    for one in _varied(result.sagittal):
        name = SERIES_NAMES.get(one.weighting) or _numbered(one.images[0])
        images = one.images[:: math.ceil(len(one.images) / MOST_SAGITTAL_SLICES)]
        series[f"{name} (2)" if name in series else name] = [
            _shown(result, image, "sagittal") for image in images
        ]
    return series


def _varied(series: Sequence[Series]) -> list[Series]:
    """The best, and then the best of another weighting where there is one."""
    rest = sorted(series[1:], key=lambda one: one.weighting == series[0].weighting)
    return [*series[:1], *rest][:MOST_SAGITTAL_SERIES]


def _numbered(image: Image) -> str:
    """A series' description is free text, which may hold a name."""
    return "Series" if image.series_number is None else f"Series {image.series_number}"


def _shown(result: StudyPicks, image: Image, orientation: str) -> Shown:
    loaded = attempt(result.load.preview, image)
    plane = loaded if isinstance(loaded, Plane) else _blank(image)
    axes = (sheets.LEFT, sheets.BACK) if orientation == "axial" else (sheets.BACK, sheets.FOOT)
    return Shown(sheets.windowed(sheets.upright(plane, *axes)), readable=plane is loaded)


def _blank(image: Image) -> Plane:
    return image.with_pixels(np.zeros(np.maximum(image.shape, 1)))


def _tile(shown: Shown, sheet: int, top: int, movement: Movement) -> Tile:
    plane = shown.plane
    height, width = _rounded(plane.size_mm)
    corner = np.array(plane.position(-0.5, -0.5))
    ends = (corner, corner + plane.row_direction, corner + plane.column_direction)
    moved, right, down = np.array([movement.move_point(tuple(end)) for end in ends])
    return Tile(
        sheet=sheet,
        top=top,
        rows=plane.shape[0],
        columns=plane.shape[1],
        corner=_rounded(moved),
        right=_rounded(right - moved, 5),
        down=_rounded(down - moved, 5),
        width=width,
        height=height,
        readable=shown.readable,
    )


def _discs(discs: Mapping[str, Disc] | None) -> list[ShownDisc]:
    return [
        ShownDisc(level=level, centre=_rounded(disc.centre), back=_rounded(disc.back))
        for level, disc in (discs or {}).items()
    ]


def _rounded(values: Sequence[float] | Array, digits: int = 2) -> list[float]:
    return [round(float(value), digits) for value in values]
