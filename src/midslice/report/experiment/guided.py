"""The guided method's section: what was chosen, and whether choosing helped."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias, cast

import numpy as np

from midslice.evaluation.predictions import Predictions
from midslice.evaluation.statistics import Difference, allowing_for_their_number
from midslice.report.experiment.contents import NetworkRow
from midslice.report.parts import (
    COLOURS,
    INK,
    MUTED,
    Cell,
    Figure,
    Part,
    Section,
    Share,
    Table,
    drawing,
)
from midslice.report.words import DIFFERENCE_COLUMNS, difference_cells, in_points
from midslice.training.guided.records import GuidedDetails, GuidedOptions

Pair: TypeAlias = tuple[NetworkRow, NetworkRow]

SHOWN_IMAGES = 5
CONTROLS = {"images": "random-images", "layers": "random-layers"}
IMAGE_MEASURE = ("texture", "divergence")
DIVERGENCE_NAMES = {"kl": "Kullback-Leibler", "js": "Jensen-Shannon"}
INTRODUCTION = (
    "Following Wanjiku and colleagues (2023), training images are chosen by how far their textures "
    "lie from those of everyday photographs ('images'), and layers by how like the other layers' "
    "their weights are ('layers'). The 'last' learners fine-tune the last layers, which the paper "
    "replaces. Every learner has the same validation and test images. A choice has helped only if "
    "it is better both than a new classifier alone and than as many images or layers at random."
)


def section(rows: Sequence[NetworkRow], classes: list[str]) -> Section:
    pairs = [(a, b) for a in rows for b in rows if _is_baseline(b, of=a)]
    found = [ours.repeats.minus(theirs.repeats, "balanced_accuracy") for ours, theirs in pairs]
    gains = list(zip(pairs, allowing_for_their_number(found), strict=True))
    parts: list[Part] = [INTRODUCTION, _scores(rows)]
    if pairs:
        parts.append(_differences_table(gains))
    for backbone in dict.fromkeys(row.backbone for row, _ in pairs):
        parts.append(_differences([gain for gain in gains if gain[0][0].backbone == backbone]))
    choosing = [row for row in rows if _options(row)["learner"] in ("images", "both")]
    for row in _distinct(choosing, IMAGE_MEASURE):
        parts += [_histogram(row), _extremes(row, classes)]
    parts += [_image_table(row, classes) for row in _distinct(choosing, (*IMAGE_MEASURE, "keep"))]
    scoring = [row for row in rows if "sign" in _options(row)]
    parts += [_layer_chart(row) for row in _distinct(scoring, ("sign", "divergence"))]
    if tuning := [row for row in rows if _details(row.first)["tuned"]]:
        parts.append(_layer_table(tuning))
    return Section("Texture-guided transfer", parts)


def _details(found: Predictions) -> GuidedDetails:
    return cast(GuidedDetails, found.details)


def _options(row: NetworkRow) -> GuidedOptions:
    return _details(row.first)["options"]


def _file_name(*words: str) -> str:
    # A name from timm holds a colon, which some file systems refuse.
    return "-".join(["guided", *words]).replace(":", "-")


def _distinct(rows: Sequence[NetworkRow], keys: Sequence[str]) -> Iterator[NetworkRow]:
    """The first row with each backbone and values of these options."""
    seen = set()
    for row in rows:
        identity = (row.backbone, *(_options(row).get(key) for key in keys))
        if identity not in seen:
            seen.add(identity)
            yield row


def _is_baseline(other: NetworkRow, of: NetworkRow) -> bool:
    """Whether `other` is the new classifier alone, or the random control, for a row."""
    if other is of or other.backbone != of.backbone:
        return False
    ours, theirs = _options(of), _options(other)
    alike = all(ours.get(key) == value for key, value in theirs.items() if key != "learner")
    return alike and theirs["learner"] in ("classifier", CONTROLS.get(ours["learner"]))


def _scores(rows: Sequence[NetworkRow]) -> Table:
    metrics = ["accuracy", "precision", "recall"]
    cells: list[list[Cell]] = []
    for row in rows:
        kept = float(np.mean([np.mean(found.arrays.get("kept", 1)) for found in row.predictions]))
        means = map(row.repeats.mean, metrics)
        cells.append([row.backbone, row.learner, len(row.predictions), kept, *means])
    caption = "Mean test scores. Precision and recall are means over the classes."
    columns = ["backbone", "learner", "repeats", *map(Share, ["share of images kept", *metrics])]
    return Table("guided-scores", caption, columns, cells, names=2)


def _differences_table(gains: Sequence[tuple[Pair, Difference | None]]) -> Table:
    cells: list[list[Cell]] = []
    for (ours, theirs), gain in gains:
        plain = ours.repeats.minus(theirs.repeats, "accuracy")
        names = [ours.backbone, ours.learner, theirs.learner]
        cells.append([*names, *difference_cells(gain), plain and in_points(plain.estimate)])
    columns = ["backbone", "learner", "against", *DIFFERENCE_COLUMNS, "In accuracy (points)"]
    caption = (
        "Paired differences in balanced accuracy on the test images, with 95% intervals, and "
        "p-values that allow for their number. The last column is the difference in plain accuracy."
    )
    return Table("guided-differences", caption, columns, cells, names=2)


def _differences(gains: Sequence[tuple[Pair, Difference | None]]) -> Figure:
    figure = drawing(height=1.1 + 0.27 * len(gains))
    axes = figure.subplots()
    for place, ((_, theirs), gain) in enumerate(gains):
        if gain:
            value, low, high = 100 * np.array(gain.estimate)
            colour = COLOURS[_options(theirs)["learner"] != "classifier"]
            axes.plot([low, high], [place, place], color=colour)
            axes.plot(value, place, "o", color=colour)
    axes.axvline(0, color=MUTED, linewidth=1)
    names = [f"{ours.learner} against {theirs.learner}" for (ours, theirs), _ in gains]
    axes.set_yticks(range(len(gains)), names)
    axes.set(xlabel="Gain in balanced accuracy (points)", ylim=(len(gains) - 0.5, -0.5))
    backbone = gains[0][0][0].backbone
    caption = f"{backbone}: paired differences. Orange is against a random control."
    return Figure(_file_name(backbone, "differences"), figure, caption)


def _divergence_name(row: NetworkRow) -> str:
    name = _options(row)["divergence"]
    return DIVERGENCE_NAMES.get(name, name.capitalize())


def _histogram(row: NetworkRow) -> Figure:
    found, options = row.first.arrays, _options(row)
    values, source = found["divergences"], found["source_divergences"]
    kept = found["kept"].astype(bool)
    bins = np.histogram_bin_edges(np.r_[values, source], 40).tolist()
    figure = drawing(height=2.8)
    axes = figure.subplots()
    labels = [f"kept ({kept.sum()})", f"left out ({(~kept).sum()})"]
    axes.hist(
        [values[kept], values[~kept]], bins, stacked=True, color=(COLOURS[0], MUTED), label=labels
    )
    axes.hist(
        source, bins, histtype="step", color=COLOURS[1], label=f"source photographs ({len(source)})"
    )
    if options["threshold"] == "source":
        axes.axvline(source.mean(), color=INK, linestyle="--", label="their mean")
    axes.set(xlabel=f"{_divergence_name(row)} divergence from the source", ylabel="Images")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    whose = "its class" if options["threshold"] == "class" else "the source photographs"
    return Figure(
        _file_name(row.backbone, row.learner, "divergences"),
        figure,
        f"{row.backbone}, {options['texture']}: training images of the first repeat. An image is "
        f"kept if it lies {options['keep']} the mean of {whose}.",
    )


def _extremes(row: NetworkRow, classes: list[str]) -> Figure:
    found = row.first.arrays
    order = np.argsort(found["divergences"], kind="stable")
    count = min(SHOWN_IMAGES, len(order))
    figure = drawing(height=4.0)
    grid = figure.subplots(2, count, squeeze=False)
    for line, places, side in zip(grid, (order, order[::-1]), ("Most", "Least"), strict=True):
        line[0].set_ylabel(f"{side} typical")
        for axes, place in zip(line, places[:count], strict=True):
            axes.imshow(row.image(int(found["rows"][place])))
            title = f"{classes[found['labels'][place]]}\n{found['divergences'][place]:.3g}"
            axes.set_title(title, fontsize=9, parse_math=False)
            axes.set(xticks=[], yticks=[], frame_on=False)
    return Figure(
        _file_name(row.backbone, row.learner, "extremes"),
        figure,
        f"{row.backbone}, {_options(row)['texture']}: the training images most and least like the "
        f"source photographs, with class and {_divergence_name(row)} divergence.",
    )


def _image_table(row: NetworkRow, classes: list[str]) -> Table:
    found = row.first.arrays
    columns = (found[name].tolist() for name in ("rows", "labels", "divergences", "kept"))
    return Table(
        _file_name(row.backbone, row.learner),
        f"{row.backbone}, {row.learner}: each training image of the first repeat, by its row in "
        "the image set. Validation and test images are never left out.",
        ["row", "class", "divergence", "kept"],
        [
            [number, classes[label], divergence, "yes" if kept else "no"]
            for number, label, divergence, kept in zip(*columns, strict=True)
        ],
        folded=True,
    )


def _layer_chart(row: NetworkRow) -> Figure:
    scores, tuned = _details(row.first)["layer_divergences"], _details(row.first)["tuned"]
    figure = drawing(height=2.6)
    axes = figure.subplots()
    colours = [COLOURS[0] if name in tuned else "#cbd2d9" for name, _ in scores]
    axes.bar(range(1, len(scores) + 1), [score for _, score in scores], color=colours)
    axes.set(xlabel="Convolution layer, from the input", ylabel="Mean divergence")
    return Figure(
        _file_name(row.backbone, row.learner, "layers"),
        figure,
        f"{row.backbone}: {_divergence_name(row)} divergence of each layer's "
        f"{_options(row)['sign']} weights from the others'. Chosen, in blue: {', '.join(tuned)}.",
    )


def _layer_table(rows: Sequence[NetworkRow]) -> Table:
    repeats = Counter(
        (row.backbone, row.learner, ", ".join(_details(found)["tuned"]))
        for row in rows
        for found in row.predictions
    )
    return Table(
        "guided-layers",
        "The layers that were fine-tuned.",
        ["backbone", "learner", "layers", "repeats"],
        [[*key, count] for key, count in repeats.items()],
    )
