"""The discs whose pick is not the labelled slice, as a table and in pictures."""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np
from PIL import Image

from midslice.arrays import Array
from midslice.evaluation.outcomes import Outcome
from midslice.imaging.plane import Plane
from midslice.report.page import template
from midslice.report.parts import Cell, Compound, Figure, Gallery, Marks, Section, Table
from midslice.report.words import counted

MOST_PICTURES = 100
SIDE = 320
SAGITTAL_MM = 170.0
"""The side of the part that is shown for a near miss, whose planes would otherwise merge."""
JPEG_QUALITY = 80
GREY_PERCENTILES = (0.5, 99.7)


class SliceView(NamedTuple):
    """An axial slice, and its plane in patient coordinates."""

    pixels: Array
    centre: Array
    normal: Array


class Views(NamedTuple):
    """Where the pictures come from. Each gives None for an image that cannot be had."""

    axial: Callable[[str, int], SliceView | None]
    """By a study's pseudonym and a slice's number."""
    sagittal: Callable[[str], Plane | None]


class _Miss(NamedTuple):
    disc: Outcome
    """With its mean confidence over the splits that missed it in this way."""
    times: int
    tested: int


class _Panel(NamedTuple):
    jpeg: bytes
    width: float = 1.0
    height: float = 1.0
    """Both are shares of the panel's side."""


def section(repeats: Sequence[Sequence[Outcome]], views: Views, marks: Marks) -> Section:
    """From the outcomes of each split. An audit has one."""
    misses, several = _misses(repeats), len(repeats) > 1
    if not misses:
        return Section("Misses", ["Every pick was the labelled slice."])
    text = "A miss is a scanned disc whose pick is not the labelled slice. The furthest come first."
    if several:
        text += " A disc is tested in several splits, and is listed once for each slice picked."
    pictured = [miss for miss in misses if miss.disc.picked is not None][:MOST_PICTURES]
    if len(pictured) < len(misses):
        text += f" There are pictures of {len(pictured):,}: at most {MOST_PICTURES} with a pick."
    if pictured:
        text += " On the sagittal image, the pick is dashed and orange, and the label is blue."
    columns = ["Study", "Level", "Distance (mm)", "Confidence", "Status"]
    columns += [
        "Picked slice",
        "Labelled slice",
        *["Splits with this pick", "Splits tested"] * several,
    ]
    caption = (
        f"{counted(len(misses), 'row')}, by the studies' pseudonyms. Slices are counted from 1 at "
        "the head. Confidence is the method's own probability that its pick is right."
    )
    table = Table("misses", caption, columns, [_row(m)[: len(columns)] for m in misses], names=2)
    figures = [_figure(miss, views, marks, several) for miss in pictured]
    return Section("Misses", [text, table, Gallery(figures)])


def _misses(repeats: Sequence[Sequence[Outcome]]) -> list[_Miss]:
    discs = [disc for own in repeats for disc in own if disc.scanned]
    tested = Counter((disc.study, disc.level) for disc in discs)
    alike = defaultdict(list)
    for disc in discs:
        if not disc.exact:
            alike[disc.study, disc.level, disc.picked].append(disc)
    misses = []
    for (study, level, _), same in alike.items():
        known = [disc.confidence for disc in same if disc.confidence is not None]
        disc = same[0]._replace(confidence=float(np.mean(known)) if known else None)
        misses.append(_Miss(disc, len(same), tested[study, level]))

    def order(miss: _Miss) -> tuple[float, int, str, str]:
        distance = inf if miss.disc.error_mm is None else round(miss.disc.error_mm, 1)
        return -distance, -miss.times, miss.disc.study, miss.disc.level

    return sorted(misses, key=order)


def _row(miss: _Miss) -> list[Cell]:
    disc = miss.disc
    away = None if disc.error_mm is None else Compound(f"{disc.error_mm:.1f}", {"": disc.error_mm})
    numbers = [None if n is None or n < 0 else n + 1 for n in (disc.picked, disc.labelled)]
    return [disc.study, disc.level, away, disc.confidence, disc.status, *numbers, *miss[1:]]


def _figure(miss: _Miss, views: Views, marks: Marks, several: bool) -> Figure:
    disc = miss.disc
    assert disc.picked is not None and disc.labelled is not None
    numbers = {"picked": disc.picked, "labelled": disc.labelled}
    slices = {role: views.axial(disc.study, number) for role, number in numbers.items()}
    panels = {role: _Panel(_jpeg(view.pixels)) for role, view in slices.items() if view}
    lines = {}
    if sagittal := views.sagittal(disc.study):
        # A wrong level needs the whole image, to count from the sacrum.
        if slices["labelled"] and not disc.wrong_level:
            sagittal = around(sagittal, slices["labelled"].centre)
        height, width = np.divide(sagittal.size_mm, max(sagittal.size_mm))
        panels["sagittal"] = _Panel(_jpeg(sagittal.pixels), width, height)
        lines = {role: crossing(sagittal, view) for role, view in slices.items() if view}
    svg = template("miss.svg").render(
        side=SIDE, numbers=numbers, panels=panels, lines=lines, marks=marks
    )
    caption = f"{disc.study}, {disc.level}: {disc.error_mm:.1f} mm apart"
    if disc.confidence is not None:
        caption += f", confidence {disc.confidence:.2f}"
    if several:
        caption += f", in {miss.times} of {counted(miss.tested, 'split')}"
    name = f"miss-{disc.study}-{disc.level.replace('/', '-')}-{disc.picked + 1}"
    return Figure(name, svg, f"{caption}.")


def around(sagittal: Plane, centre: Array) -> Plane:
    """The square part of the image whose middle is nearest to a point in the patient."""
    axes = np.array([sagittal.column_direction, sagittal.row_direction])
    size = np.minimum(np.divide(SAGITTAL_MM, sagittal.spacing).round(), sagittal.shape).astype(int)
    corner = np.round(axes @ (centre - sagittal.origin) / sagittal.spacing - (size - 1) / 2)
    top, left = np.clip(corner, 0, sagittal.shape - size).astype(int)
    pixels = sagittal.pixels[top : top + size[0], left : left + size[1]]
    return replace(sagittal, pixels=pixels, origin=sagittal.position(top, left))


def crossing(sagittal: Plane, view: SliceView) -> tuple[float, float]:
    """Where the slice's plane meets the image's left and right edges, as shares of its height."""
    rows, columns = sagittal.shape

    def above(row: float, column: float) -> float:
        return float(np.dot(np.subtract(sagittal.position(row, column), view.centre), view.normal))

    # Pixels' centres lie half a pixel inside the edges.
    top, bottom = -0.5, rows - 0.5
    left, right = (
        above(top, x) / (above(top, x) - above(bottom, x)) for x in (-0.5, columns - 0.5)
    )
    return left, right


def _jpeg(pixels: Array) -> bytes:
    black, white = np.percentile(pixels, GREY_PERCENTILES)
    grey = np.clip((pixels - black) / (white - black or 1), 0, 1)
    image = Image.fromarray((255 * grey).astype(np.uint8))
    image.thumbnail((SIDE, SIDE))
    content = io.BytesIO()
    image.save(content, "JPEG", quality=JPEG_QUALITY)
    return content.getvalue()
