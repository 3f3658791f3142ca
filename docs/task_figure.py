"""`python docs/task_figure.py` draws the README's picture from the picks of a synthetic patient."""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import midslice
from midslice.arrays import Array
from midslice.discs.view import upright
from midslice.phantom.cohort import write_cohort
from midslice.prediction.study import StudyPicks

COLOURS = ("#56b4e9", "#009e73", "#f0e442", "#e69f00", "#cc79a7")
PIXEL_MM = 0.5
AXIAL_SIDE_MM = 120


def show(axes: Axes, pixels: Array, spacing: float) -> None:
    rows, columns = np.multiply(pixels.shape, spacing)
    axes.imshow(pixels, "gray", vmax=np.percentile(pixels, 99.7), extent=(0, columns, rows, 0))


def draw(picks: StudyPicks, note: str) -> Figure:
    assert picks.spine and picks.movement
    figure = plt.figure(figsize=(10, 4.6), facecolor="black", layout="constrained")
    panels = figure.subplot_mosaic("S012;S34N", width_ratios=(1.25, 1, 1, 1))
    discs = picks.movement.move_spine(picks.spine).discs
    centres = np.array([disc.centre for disc in picks.spine.discs.values()])
    images = picks.sagittal[picks.spine.series].images
    middle = min(images, key=lambda image: abs(((centres - image.origin) @ image.normal).mean()))
    view = upright(picks.load(middle), PIXEL_MM)
    show(panels["S"], view.pixels, PIXEL_MM)
    seen = view.from_patient(centres)
    (left, top), (right, bottom) = seen.min(0) - (60, 25), np.add(seen.max(0), (60, 45))
    panels["S"].set(xlim=(left, right), ylim=(bottom, top))

    for number, (pick, colour) in enumerate(zip(picks, COLOURS, strict=True)):
        if pick.pair is None:
            continue
        image, axes = pick.pair.shown, panels[str(number)]
        to_disc = np.subtract(discs[pick.level].centre, image.origin)
        on_slice = centres[number] - (to_disc @ image.normal) * np.array(image.normal)
        along = np.cross(view.left, image.normal)
        ends = view.from_patient(on_slice + np.outer([-30, 50], along * np.sign(along[1])))
        panels["S"].plot(*ends.T, color=colour, linewidth=1.2)
        panels["S"].text(*ends[0], f"{pick.level} ", color=colour, ha="right", va="center")
        show(axes, picks.load(image).pixels, image.spacing[0])
        x, y = to_disc @ image.row_direction, to_disc @ image.column_direction + 20
        half = AXIAL_SIDE_MM / 2
        axes.set(xlim=(x - half, x + half), ylim=(y + half, y - half))
        axes.set_title(pick.level, color=colour)
    panels["N"].text(0.5, 0.5, note, color="white", ha="center", va="center", linespacing=1.6)
    for axes in panels.values():
        axes.set_axis_off()
    return figure


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(Path(folder), 8, seed=7)
        everyone = map(midslice.pick, midslice.read_studies(folder))
        whole = next(p for p in everyone if all(pick.status == "selected" for pick in p))
        note = "The five picked axial slices,\nand their planes on\nthe sagittal image.\n\n"
        draw(whole, note + "SYNTHETIC PATIENT").savefig(
            Path(__file__).with_name("task.jpg"), dpi=130
        )
