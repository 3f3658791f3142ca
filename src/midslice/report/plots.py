"""Drawings that several sections share."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.ticker import FuncFormatter

from midslice.arrays import Array
from midslice.evaluation.statistics import Estimate
from midslice.report.parts import COLOURS, INK, PALE, drawing

MOST_CELLS_WITH_NUMBERS = 12
BOXES = "A box holds the middle half of the splits' scores, and its line is their median."


def box_plots(panels: Mapping[str, Sequence[Sequence[float]]], names: Sequence[str]) -> Drawing:
    """A panel for each metric, with one box of shares per name, from the top down."""
    figure, axes = _panels(len(panels), names)
    for ax, (metric, values) in zip(axes, panels.items(), strict=True):
        ax.boxplot(
            values,
            orientation="horizontal",
            manage_ticks=False,
            widths=0.6,
            patch_artist=True,
            boxprops={"facecolor": PALE, "edgecolor": COLOURS[0]},
            medianprops={"color": INK, "linewidth": 1.5},
            whiskerprops={"color": COLOURS[0]},
            capprops={"color": COLOURS[0]},
            flierprops={"markersize": 3, "markeredgecolor": COLOURS[0]},
        )
        ax.set_xlabel(metric)
        # Around equal values, matplotlib would run the axis on to 105%.
        left, right = ax.get_xlim()
        ax.set_xlim(right=min(right, 1 + 0.05 * (1 - left)))
    return figure


def interval_plots(
    panels: Mapping[str, Sequence[Estimate | None]], names: Sequence[str], unit: str
) -> Drawing:
    """A panel for each metric, with one share and its interval per name, from the top down."""
    figure, axes = _panels(len(panels), names)
    for ax, (metric, estimates) in zip(axes, panels.items(), strict=True):
        for place, estimate in enumerate(estimates, 1):
            if estimate:
                ax.plot([estimate.low, estimate.high], [place, place], color=COLOURS[0])
                ax.plot(estimate.value, place, "o", color=COLOURS[0])
        ax.set(title=metric, xlabel=unit)
    return figure


def _panels(count: int, names: Sequence[str]) -> tuple[Drawing, list[Axes]]:
    figure = drawing(1.1 + 0.32 * len(names))
    axes: list[Axes] = figure.subplots(1, count, sharey=True, squeeze=False)[0].tolist()
    for ax in axes:
        ax.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
        ax.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:z.4g}%"))
        ax.grid(axis="x")
    axes[0].set_yticks(range(1, len(names) + 1), names)
    axes[0].set_ylim(len(names) + 0.5, 0.5)
    return figure, axes


def confusion_matrix(counts: Array, classes: Sequence[str]) -> Drawing:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(8.0, 2.2 + 0.55 * len(classes))
    figure = drawing(side, side + 1 + min(0.06 * max(map(len, classes)), 2))
    ax = figure.subplots()
    figure.colorbar(ax.imshow(shares, cmap="Blues", vmin=0, vmax=1), label="Share of the label")
    ax.set(xlabel="Answer", ylabel="Label")
    if len(classes) <= MOST_CELLS_WITH_NUMBERS:
        ax.set_xticks(range(len(classes)), classes, rotation=30, ha="right")
        ax.set_yticks(range(len(classes)), classes)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else INK
            ax.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    return figure
