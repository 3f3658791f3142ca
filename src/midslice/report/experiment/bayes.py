"""The report's section on Bayesian fine-tuning."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.ticker import MaxNLocator

from midslice.entries import Hyperparameters
from midslice.evaluation.predictions import Predictions
from midslice.report.experiment.contents import NetworkRow
from midslice.report.parts import COLOURS, INK, Cell, Figure, Part, Section, Share, Table, drawing
from midslice.training.bayes.records import BayesDetails

PANELS_ACROSS = 4
HYPERPARAMETERS = {
    "feature_maps": "feature maps",
    "filter_size": "filter size",
    "activation": "activation",
    "pool_size": "pool size",
    "optimiser": "optimiser",
    "learning_rate": "learning rate",
    "batch_size": "batch size",
    "epochs": "epochs",
    "dropout": "dropout",
}
HALVES = {
    (False, False): "neither",
    (True, False): "early",
    (False, True): "late",
    (True, True): "both",
}
SEARCHES = {
    "searched-frozen": ("neither half trains", COLOURS[0]),
    "searched-early": ("early half trains", COLOURS[1]),
    "searched-late": ("late half trains", COLOURS[2]),
    "searched-all": ("both halves train", COLOURS[3]),
    "searched": ("the search chooses", INK),
}
DEPTHS = {"first": "first layer", "early": "early half", "late": "late half"}


def section(rows: Sequence[NetworkRow], classes: list[str]) -> Section:
    parts: list[Part] = [
        "Following Abu and colleagues (2022), a pretrained backbone gets a new head and is trained "
        "on this project's images. Its early half is nearer the input, and its late half nearer "
        "the head. The learner 'baseline' has one dense layer, 'default' is the search's first "
        "trial, and 'searched' is the best trial. Validation images also choose the epoch and the "
        "trial, so validation scores run high.",
        _scores(rows, len(classes)),
        _parameters(rows, len(classes)),
    ]
    if searches := [row for row in rows if row.learner in SEARCHES]:
        parts += [_convergence(searches), _trials(searches)]
    parts += [_learning_curves(rows), _feature_maps(_leader(rows))]
    return Section("Bayesian fine-tuning", parts)


def one_against_rest(accuracy: float, classes: int) -> float:
    """The mean over classes of (tp + tn) / all. Each error counts against two of the classes."""
    return 1 - 2 * (1 - accuracy) / classes


def _details(found: Predictions) -> BayesDetails:
    return cast(BayesDetails, found.details)


def _by_backbone(rows: Sequence[NetworkRow]) -> dict[str, list[NetworkRow]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.backbone].append(row)
    return groups


def _leader(rows: Sequence[NetworkRow]) -> NetworkRow:
    return max(rows, key=lambda row: row.repeats.validation)


def _halves(chosen: Hyperparameters) -> str:
    return HALVES[bool(chosen["train_early"]), bool(chosen["train_late"])]


def _scores(rows: Sequence[NetworkRow], classes: int) -> Table:
    cells: list[list[Cell]] = []
    for row in rows:
        papers = one_against_rest(float(np.mean(row.repeats.values("accuracy"))), classes)
        cells.append([row.backbone, row.learner, row.repeats.estimate("accuracy"), papers])
    return Table(
        "bayes-scores",
        "Test scores. What the paper calls accuracy is the mean over the classes of telling one "
        "class from the rest, which is higher than plain accuracy with more than two classes.",
        ["backbone", "learner", Share("accuracy"), Share("one against the rest")],
        cells,
        names=2,
    )


def _parameters(rows: Sequence[NetworkRow], classes: int) -> Table:
    cells: list[list[Cell]] = []
    for row in rows:
        details = _details(row.first)
        counts = [details["parameters"][part] for part in ("backbone", "whole", "trained")]
        halves = _halves(row.first.hyperparameters)
        cells.append([row.backbone, row.learner, details["input_size"], halves, *counts])
    return Table(
        "bayes-parameters",
        f"Parameters of the first repeat's networks, with a head for {classes} classes. "
        "The counts include batch-norm statistics.",
        ["backbone", "learner", "input size", "halves trained", "no head", "with head", "trained"],
        cells,
        names=2,
    )


def _trials(searches: Sequence[NetworkRow]) -> Table:
    rows: list[list[Cell]] = []
    for row in searches:
        for repeat, found in enumerate(row.predictions, 1):
            for number, trial in enumerate(found.trials):
                tried = trial.hyperparameters
                rows.append(
                    [
                        *(row.backbone, row.learner, repeat, number + 1),
                        *(tried[name] for name in HYPERPARAMETERS),
                        *(_halves(tried), _details(found)["epochs_run"][number], 1 - trial.error),
                        "chosen" if number == _details(found)["chosen_trial"] else trial.note,
                    ]
                )
    return Table(
        "bayes-trials",
        "Every trial. Each search starts at the default values. Epochs run are summed over folds.",
        [
            *("backbone", "learner", "repeat", "trial"),
            *HYPERPARAMETERS.values(),
            *("halves trained", "epochs run", "validation", "note"),
        ],
        rows,
        folded=True,
        names=2,
    )


def _panels(count: int, x_label: str, y_label: str) -> tuple[Drawing, list[Axes]]:
    across = min(count, PANELS_ACROSS)
    down = -(-count // across)
    figure = drawing(height=1.0 + 2.2 * down)
    panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    for unused in panels[count:]:
        unused.remove()
    for number, panel in enumerate(panels[:count]):
        panel.set(xlabel=x_label, ylabel="" if number % across else y_label)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure, panels[:count]


def _convergence(searches: Sequence[NetworkRow]) -> Figure:
    by_backbone = _by_backbone(searches)
    figure, panels = _panels(len(by_backbone), "Trial", "Validation score")
    for panel, (backbone, rows) in zip(panels, by_backbone.items(), strict=True):
        panel.set_title(backbone)
        for row in rows:
            best = np.mean([_best_so_far(found) for found in row.predictions], axis=0)
            label, colour = SEARCHES[row.learner]
            style = "--" if row.learner == "searched" else "-"
            numbers = range(1, len(best) + 1)
            panel.plot(numbers, best, style, color=colour, label=label)
            for found in row.predictions:
                scores = [1 - trial.error for trial in found.trials]
                panel.plot(numbers, scores, ".", color=colour, alpha=0.45)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return Figure(
        "bayes-searches",
        figure,
        "Convergence by freezing mode. Lines are the best score so far, averaged over repeats. "
        "Dots are single trials.",
    )


def _best_so_far(found: Predictions) -> list[float]:
    scores = [0.0 if trial.note else 1 - trial.error for trial in found.trials]
    return list(np.maximum.accumulate(scores))


def _learning_curves(rows: Sequence[NetworkRow]) -> Figure:
    leaders = [_leader(group) for group in _by_backbone(rows).values()]
    figure, panels = _panels(len(leaders), "Epoch", "Score")
    for panel, row in zip(panels, leaders, strict=True):
        history = row.first.curves[0]
        epochs = range(1, len(history.curve) + 1)
        for key, label, colour in (("error", "training", 0), ("validation_error", "validation", 1)):
            scores = [1 - getattr(epoch, key) for epoch in history.curve]
            panel.plot(epochs, scores, marker=".", color=COLOURS[colour], label=label)
        panel.axvline(history.kept, color=INK, linestyle=":", label="epoch kept")
        panel.set_title(f"{row.backbone}\n{row.learner}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return Figure(
        "bayes-curves",
        figure,
        "Learning curves of each backbone's best learner, in the first repeat and fold. Training "
        "scores are taken during the epoch, with any dropout and augmentation on.",
    )


def _feature_maps(row: NetworkRow) -> Figure:
    maps = row.first.arrays
    figure = drawing(height=3.0)
    picture, rest = figure.subfigures(1, 2, squeeze=False, width_ratios=[1, 3])[0]
    picture.subplots(subplot_kw={"xlabel": "Input"}).imshow(
        row.image(_details(row.first)["shown_row"])
    )
    grid = rest.subplots(len(DEPTHS), max(len(maps[depth]) for depth in DEPTHS), squeeze=False)
    for panels, (depth, label) in zip(grid, DEPTHS.items(), strict=True):
        panels[0].set_ylabel(label)
        for panel, pixels in zip(panels, maps[depth], strict=False):
            panel.imshow(pixels, cmap="viridis", vmin=0, vmax=255)
    for panel in figure.axes:
        panel.set(xticks=[], yticks=[])
    return Figure(
        "bayes-maps",
        figure,
        f"A training image, and the most varied feature maps that {row.backbone} ({row.learner}) "
        "makes of it at three depths. Each map has its own scale.",
    )
