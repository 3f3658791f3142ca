"""The sections on what went in: counts, samples, everything left out, and the settings."""

import json

import numpy as np

from midslice.arrays import Arrays
from midslice.datasets.image_set import ImageSet, SliceMetadata
from midslice.report.findings import Findings
from midslice.report.parts import Cell, Figure, Section, Table, drawing
from midslice.report.published import COUNTS
from midslice.report.words import LEAKY

SAMPLES_A_CLASS = 5
MOST_CLASSES_SHOWN = 10
PSEUDONYMS = "Names are pseudonyms. private/pseudonyms.csv, which is never shared, maps them back."


def section(findings: Findings) -> Section:
    images, metadata = findings.images, findings.images.metadata
    parts: list[str | Figure | Table] = [_samples(images), _class_sizes(findings)]
    if findings.retinas:
        parts.append(_before_and_after(findings.retinas))
    if metadata.public_layout:
        parts.append(_beside_the_paper(images))
    if metadata.left_out:
        caption = f"Everything that was left out, and why. {PSEUDONYMS}"
        parts.append(
            Table(
                "left-out",
                caption,
                ["Name", "Reason"],
                [[one.name, one.reason] for one in metadata.left_out],
            )
        )
    else:
        parts.append("Nothing was left out.")
    if metadata.notes:
        caption = "Notes on the data that was used."
        parts.append(
            Table(
                "notes", caption, ["Name", "Note"], [[*row] for row in metadata.notes], folded=True
            )
        )
    if "guided" in findings.settings["grid"]["methods"]:
        places = enumerate(zip(images.table.unit, images.table.image, strict=True))
        rows: list[list[Cell]] = [[row, f"{metadata.names[unit]}/{n}"] for row, (unit, n) in places]
        caption = f"The image in each row of the image set. {PSEUDONYMS}"
        parts.append(Table("images", caption, ["Row", "Name"], rows, folded=True))
    settings: list[list[Cell]] = [
        [f"{name}.{key}", json.dumps(value)]
        for name, keys in findings.settings.items()
        for key, value in keys.items()
    ]
    parts.append(Table("settings", "The settings.", ["Key", "Value"], settings, folded=True))
    return Section("Data", parts)


def _samples(images: ImageSet) -> Figure:
    classes, rng = images.classes[:MOST_CLASSES_SHOWN], np.random.default_rng(0)
    figure = drawing(1.72 * len(classes))
    grid = figure.subplots(len(classes), SAMPLES_A_CLASS, squeeze=False)
    for label, (name, axes) in enumerate(zip(classes, grid, strict=True)):
        rows = rng.permutation(np.flatnonzero(images.labels == label))
        for ax, row in zip(axes, rows, strict=False):
            ax.imshow(images[int(row)])
        for ax in axes:
            ax.set(xticks=[], yticks=[], frame_on=False)
        axes[0].set_ylabel(name)
    kind = "synthetic " if images.metadata.synthetic else ""
    caption = f"Random {kind}images of each class, as the networks get them."
    if isinstance(images.metadata, SliceMetadata) and images.metadata.reading.sequences != "t2":
        caption += " Red is T1, green the registered T2, and blue their difference."
    return Figure(figure, caption)


def _before_and_after(retinas: Arrays) -> Figure:
    figure = drawing(3.4)
    grid = figure.subplots(2, len(retinas) // 2, squeeze=False)
    for side, axes in zip(("Before", "After"), grid, strict=True):
        for number, ax in enumerate(axes):
            ax.imshow(retinas[f"{side}/{number}"])
            ax.set(xticks=[], yticks=[], frame_on=False)
        axes[0].set_ylabel(side)
    caption = "Retina preprocessing. Borders are blacked out here, as their text may name patients."
    return Figure(figure, caption)


def _class_sizes(findings: Findings) -> Table:
    images = findings.images
    sizes = {"Labelled": np.bincount(images.labels + 1, minlength=len(images.classes) + 1)[1:]}
    for protocol, board in findings.boards.items():
        first, name = (
            board.choices.scored[0],
            LEAKY if protocol == "paper" else f"by {findings.unit}",
        )
        sizes[f"Training, {name}"] = np.array(first["class_sizes"])
        sizes[f"Test, {name}"] = np.sum(first["confusion"], axis=1)
    rows: list[list[Cell]] = [
        [name, *(int(counts[label]) for counts in sizes.values())]
        for label, name in enumerate(images.classes)
    ]
    rows.append(["Total", *(int(counts.sum()) for counts in sizes.values())])
    caption = "Images of each class, and in the first split after balancing (the paper's Table 2)."
    return Table("table-02", caption, ["Class", *sizes], rows)


def _beside_the_paper(images: ImageSet) -> Table:
    studies = images.studies
    ours = (
        images.metadata.patients,
        len(images),
        sum(row is not None for study in studies for row in study.levels.values()),
        sum(images.table.registered),
    )
    rows: list[list[Cell]] = [
        [name, own, COUNTS[name]] for name, own in zip(COUNTS, ours, strict=True)
    ]
    here = "This synthetic cohort" if images.metadata.synthetic else "Read here"
    caption = (
        "The labels are in the public data set's layout. How they map to series is partly "
        "inferred, so on that set these counts should be close. Ambiguous series are listed below."
    )
    return Table("counts", caption, ["Count", here, "The paper"], rows)
