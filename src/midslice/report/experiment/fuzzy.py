"""The fuzzy method's section: the rules, the sizes that they led to, and whether these helped."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib.ticker import MaxNLocator

from midslice.evaluation.predictions import Predictions
from midslice.evaluation.statistics import allowing_for_their_number, z_test
from midslice.report.experiment.contents import NetworkRow
from midslice.report.parts import (
    COLOURS,
    INK,
    Cell,
    Compound,
    Figure,
    Part,
    Section,
    Share,
    Table,
    drawing,
)
from midslice.report.words import DIFFERENCE_COLUMNS, difference_cells
from midslice.training.fuzzy.inference import System, membership
from midslice.training.fuzzy.records import FuzzyDetails

COMPARED = [
    ("sized", "start"),
    ("sized", "random"),
    ("sized", "bayesian"),
    ("random", "start"),
    ("bayesian", "start"),
]
SURFACE_POINTS = 31
INTRODUCTION = (
    "Following Cordero-Martínez and colleagues (2024), each repeat trains a starting network "
    "('start'), then sizes its layers on the validation score: by fuzzy rules ('sized'), or by "
    "random or Bayesian search with the same budget. The best network tried is tested. The score "
    "is balanced accuracy, where the paper's rules get plain accuracy. The starting network comes "
    "from the settings, whereas the paper's came from a genetic search that it does not specify."
)


def section(network_rows: Sequence[NetworkRow], classes: list[str]) -> Section:
    rows = {row.learner: row for row in network_rows}
    parts: list[Part] = [INTRODUCTION, _scores(network_rows)]
    if pairs := [(rows[a], rows[b]) for a, b in COMPARED if a in rows and b in rows]:
        parts.append(_comparison(pairs))
    if "sized" in rows:
        system = System(**_details(rows["sized"].first)["system"])
        parts += [_memberships(system), _surface(system), _path(rows["sized"].first)]
    if searches := [row for row in network_rows if row.learner != "start"]:
        parts.append(_progress(searches))
    return Section("CNN sized by fuzzy rules", [*parts, _steps(network_rows)])


def _details(found: Predictions) -> FuzzyDetails:
    return cast(FuzzyDetails, found.details)


def _scores(rows: Sequence[NetworkRow]) -> Table:
    cells: list[list[Cell]] = []
    for row in rows:
        accuracy = row.repeats.values("accuracy")
        tried = float(np.mean([len(found.trials) for found in row.predictions]))
        cells.append(
            [
                row.learner,
                len(accuracy),
                row.repeats.estimate("accuracy"),
                float(np.std(accuracy, ddof=1)) if len(accuracy) > 1 else None,
                row.repeats.mean("kappa"),
                Compound(f"{tried:.1f}", {"": tried}),
                round(np.mean([_details(found)["parameters"] for found in row.predictions])),
            ]
        )
    columns = ["learner", "runs", Share("accuracy"), Share("deviation"), "kappa"]
    caption = "Test scores and costs, as means over the runs."
    return Table("fuzzy-scores", caption, [*columns, "networks tried", "parameters"], cells)


def _comparison(pairs: Sequence[tuple[NetworkRow, NetworkRow]]) -> Table:
    gains = [ours.repeats.minus(theirs.repeats, "accuracy") for ours, theirs in pairs]
    cells: list[list[Cell]] = []
    for pair, gain in zip(pairs, allowing_for_their_number(gains), strict=True):
        first, second = (row.repeats.values("accuracy") for row in pair)
        z = z_test(first, second) if np.ptp(first) or np.ptp(second) else None
        cells.append([pair[0].learner, pair[1].learner, *difference_cells(gain), z])
    return Table(
        "fuzzy-comparison",
        "Paired differences in test accuracy, with 95% intervals, and p-values that allow for "
        "their number. The paper calls a z above 1.96 significant. That test takes the runs for "
        "independent, though they share images, so trust the verdict.",
        ["learner", "against", *DIFFERENCE_COLUMNS, "z"],
        cells,
        names=2,
    )


def _memberships(system: System) -> Figure:
    figure = drawing(height=2.5)
    places = np.linspace(0, 1, 401)
    for axes, terms, label in zip(
        figure.subplots(1, 2, sharey=True),
        (system.accuracy_terms, system.size_terms),
        ("Validation score", "Size, old or new, within the layer's range"),
        strict=True,
    ):
        for number, (name, corners) in enumerate(terms.items()):
            colour = COLOURS[number % len(COLOURS)]
            axes.plot(places, membership(places, corners), color=colour)
            axes.text(np.mean(corners[1:3]), 1.05, name, c=colour, ha="center", parse_math=False)
        axes.set(xlabel=label, ylim=(0, 1.2), yticks=[0, 0.5, 1])
    figure.axes[0].set_ylabel("Membership")
    caption = "Membership functions, from the settings. The paper's text does not give its own."
    return Figure("fuzzy-memberships", figure, caption)


def _surface(system: System) -> Figure:
    places = np.linspace(0, 1, SURFACE_POINTS)
    new = [[system.infer(accuracy, size) for accuracy in places] for size in places]
    figure = drawing(height=4.0, width=5.6)
    axes = figure.subplots()
    surface = axes.contourf(places, places, new, np.linspace(0, 1, 21), cmap="viridis")
    figure.colorbar(surface, label="New size", ticks=np.linspace(0, 1, 6))
    axes.set(xlabel="Validation score", ylabel="Old size")
    caption = "Control surface. A size of 0 is a layer's fewest units, and 1 its most."
    return Figure("fuzzy-surface", figure, caption)


def _path(found: Predictions) -> Figure:
    trials, details = found.trials, _details(found)
    steps = np.arange(1, len(trials) + 1)
    figure = drawing(height=3.0)
    sizes, accuracy = figure.subplots(1, 2, width_ratios=[3, 2])
    for number, name in enumerate(found.hyperparameters):
        units = [trial.hyperparameters[name] for trial in trials]
        style = "o-" if name.startswith("conv") else "x--"
        sizes.plot(steps, units, style, color=COLOURS[number % len(COLOURS)], label=name)
    sizes.set(xlabel="Step", ylabel="Filters or neurons")
    sizes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    accuracy.plot(steps, [1 - trial.error for trial in trials], "o-", color=INK)
    accuracy.set(xlabel="Step", ylabel="Validation score")
    for axes in (sizes, accuracy):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    caption = f"Sizes by step in the first run. How it ended: {details['ending']}."
    return Figure("fuzzy-sizes", figure, caption)


def _progress(searches: Sequence[NetworkRow]) -> Figure:
    longest = max(len(found.trials) for row in searches for found in row.predictions)
    figure = drawing(height=2.8)
    axes = figure.subplots()
    for colour, style, row in zip(COLOURS, ("o-", "s-", "x--"), searches, strict=False):
        errors = np.ones((len(row.predictions), longest))
        for line, found in zip(errors, row.predictions, strict=True):
            line[: len(found.trials)] = [trial.error for trial in found.trials]
        best = 1 - np.minimum.accumulate(errors, axis=1).mean(axis=0)
        axes.plot(range(1, longest + 1), best, style, color=colour, label=row.learner)
    axes.set(xlabel="Networks trained", ylabel="Best validation score")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()
    return Figure(
        "fuzzy-searches",
        figure,
        "Means over the runs. Random and Bayesian search begin with the same networks. "
        "A best score rises by chance too, so judge by the test scores.",
    )


def _steps(rows: Sequence[NetworkRow]) -> Table:
    layers = list(rows[0].first.hyperparameters)
    cells: list[list[Cell]] = []
    for row in rows:
        for repeat, found in enumerate(row.predictions, start=1):
            for step, trial in enumerate(found.trials, start=1):
                ending = _details(found)["ending"] if step == len(found.trials) else ""
                chosen = "chosen" if trial.hyperparameters == found.hyperparameters else ""
                sizes = [int(trial.hyperparameters[name]) for name in layers]
                note = ", ".join(filter(None, (chosen, trial.note, ending)))
                cells.append([row.learner, repeat, step, *sizes, 1 - trial.error, note])
    columns = ["learner", "repeat", "step", *layers, "validation", "note"]
    return Table("fuzzy-steps", "Every network that was trained.", columns, cells, folded=True)
