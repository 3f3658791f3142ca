"""The section on what went in: the flow of exclusions, samples and counts."""

import numpy as np

from midslice.arrays import Arrays
from midslice.datasets.image_set import ImageSet, SliceMetadata
from midslice.report import flow
from midslice.report.experiment.contents import Contents
from midslice.report.experiment.published import COUNTS
from midslice.report.parts import Cell, Figure, Section, Table, drawing
from midslice.report.words import LEAKY, SLICE_PAPER

SAMPLES_PER_CLASS = 5
MOST_CLASSES_SHOWN = 6
PSEUDONYMS = "Names are pseudonyms. private/pseudonyms.csv, which is never shared, maps them back."


def section(contents: Contents) -> Section:
    images, metadata = contents.images, contents.images.metadata
    parts = [*flow.parts(flow_of(images), PSEUDONYMS), _samples(images), _class_sizes(contents)]
    if contents.retinas:
        parts.append(_before_and_after(contents.retinas))
    if metadata.public_layout and not metadata.synthetic:
        parts.append(_beside_the_paper(images))
    if metadata.notes:
        notes: list[list[Cell]] = [list(note) for note in metadata.notes]
        caption = "Notes on the data that was used."
        parts.append(Table("notes", caption, ["Name", "Note"], notes, folded=True))
    if "guided" in contents.settings.grid.methods:
        places = enumerate(zip(images.table.unit, images.table.image, strict=True))
        rows: list[list[Cell]] = [[row, f"{metadata.names[unit]}/{n}"] for row, (unit, n) in places]
        caption = f"The image in each row of the image set. {PSEUDONYMS}"
        parts.append(Table("images", caption, ["Row", "Name"], rows, folded=True))
    return Section("Data", parts)


def flow_of(images: ImageSet) -> flow.Flow:
    metadata, left_out = images.metadata, images.metadata.left_out
    if not images.holds_slices:
        used = [metadata.patient_of[metadata.names[unit]] for unit in images.table.unit]
        lost = [
            flow.Excluded(one.name, one.patient, step, one.reason)
            for one in left_out
            for step in [one.step if one.step == "limit" else "unreadable"] * one.pictures
        ]
        return flow.Flow(used, lost, "picture", metadata.by_patient)
    # A study none of whose images can be read is listed for each, as NAME/NUMBER.
    first = {one.name.split("/")[0]: one for one in reversed(left_out)}
    lost = []
    for one in left_out:
        step = one.step if first[one.name.split("/")[0]] is one else "image"
        lost.append(flow.Excluded(one.name, one.patient or one.name, step, one.reason))
    return flow.Flow([metadata.patient_of[name] for name in metadata.names], lost)


def _samples(images: ImageSet) -> Figure:
    classes, rng = images.classes[:MOST_CLASSES_SHOWN], np.random.default_rng(0)
    figure = drawing(0.25 + 1.45 * len(classes), 7.6)
    grid = figure.subplots(len(classes), SAMPLES_PER_CLASS, squeeze=False)
    for label, (name, axes) in enumerate(zip(classes, grid, strict=True)):
        rows = rng.permutation(np.flatnonzero(images.labels == label))
        for ax, row in zip(axes, rows, strict=False):
            ax.imshow(images[int(row)])
        for ax in axes:
            ax.set(xticks=[], yticks=[], frame_on=False)
        axes[0].set_ylabel(name)
    which = "each class" if classes == images.classes else f"the first {len(classes)} classes"
    caption = f"Random images of {which}, as the networks get them."
    if isinstance(images.metadata, SliceMetadata) and images.metadata.reading.sequences != "t2":
        caption += " Red is T1, green the registered T2, and blue their difference."
    return Figure("samples", figure, caption)


def _before_and_after(retinas: Arrays) -> Figure:
    figure = drawing(3.4)
    grid = figure.subplots(2, len(retinas) // 2, squeeze=False)
    for side, axes in zip(("Before", "After"), grid, strict=True):
        for number, ax in enumerate(axes):
            ax.imshow(retinas[f"{side}/{number}"])
            ax.set(xticks=[], yticks=[], frame_on=False)
        axes[0].set_ylabel(side)
    caption = "Retina preprocessing. Borders are blacked out here, as their text may name patients."
    return Figure("retinas", figure, caption)


def _class_sizes(contents: Contents) -> Table:
    images = contents.images
    sizes = {"Labelled": np.bincount(images.labels + 1, minlength=len(images.classes) + 1)[1:]}
    for protocol, board in contents.boards.items():
        first = board.choices.results[0]
        name = LEAKY if protocol == "paper" else f"by {contents.unit}"
        sizes[f"Training, {name}"] = np.array(first.class_sizes)
        sizes[f"Test, {name}"] = first.confusion().sum(axis=1)
    rows: list[list[Cell]] = [
        [name, *(int(counts[label]) for counts in sizes.values())]
        for label, name in enumerate(images.classes)
    ]
    rows.append(["Total", *(int(counts.sum()) for counts in sizes.values())])
    caption = (
        "Images of each class, and those of the first split. Training leaves out part of a class "
        "that is much commoner than the others."
    )
    return Table("table-02", caption, ["Class", *sizes], rows)


def _beside_the_paper(images: ImageSet) -> Table:
    ours = (
        images.metadata.patients,
        len(images),
        sum(row is not None for study in images.studies for row in study.levels.values()),
        sum(images.table.registered),
    )
    rows: list[list[Cell]] = [
        [name, own, COUNTS[name]] for name, own in zip(COUNTS, ours, strict=True)
    ]
    caption = (
        f"The labels are in the layout of the public data set that {SLICE_PAPER} used. How they "
        "map to series is partly inferred, so on that set these counts should be close, not equal."
    )
    return Table("counts", caption, ["Count", "Read here", "The paper"], rows)
