"""The report's opening: the one figure to cite, against which baseline, and on what data."""

from midslice.evaluation.leaderboard import Repeats
from midslice.evaluation.metrics import IMAGE_METRICS
from midslice.report import discs
from midslice.report.experiment.contents import Contents
from midslice.report.experiment.names import described
from midslice.report.parts import Opening, Tile
from midslice.report.words import (
    FINDER_KNOWS_THEM,
    MODEL_LABELLED,
    NAMES,
    SLICE_PAPER,
    SYNTHETIC,
    counted,
    percent,
    verdict_sentence,
    with_interval,
)

ONLY_LEAKY = (
    "Only the paper protocol was run. It puts copies of test images into training, so no figure "
    "here is an estimate for a new patient, and no model was saved."
)
NO_PATIENTS = (
    "Split by image: the data does not name every picture's patient. If one person gave several, "
    "the figures are too good."
)
PICKERS = {
    "both": "The model together with the sagittal disc finder",
    "model": "The model",
}


def opening(contents: Contents) -> Opening:
    metadata, choices = contents.images.metadata, contents.board.choices
    kind = "synthetic " if metadata.synthetic else ""
    subject = "midslice report: classifying images"
    paragraphs = []
    if contents.images.holds_slices:
        subject = "midslice report: mid-height disc slices in lumbar spine MRI"
        paragraphs.append(
            f"{discs.TASK} A model was trained for it on this project's labels, by the method of "
            f"{SLICE_PAPER}."
            if "features" in contents.settings.grid.methods
            else discs.TASK
        )
    if comparison := contents.comparison:
        headline = discs.headline(choices.mean("exact"), contents.marks)
        tiles = discs.tiles(comparison)
        baseline = discs.against_geometry(comparison, PICKERS[comparison.main])
    else:
        headline = f"A balanced accuracy of {percent(choices.mean('balanced_accuracy'))}"
        headline += f" on {kind}test images"
        tiles, baseline = _image_tiles(choices), _against_guessing(choices)
    warnings = {
        SYNTHETIC: metadata.synthetic,
        MODEL_LABELLED: metadata.model_labelled,
        f"{FINDER_KNOWS_THEM} Cite the axial model alone.": metadata.public_layout
        and not metadata.synthetic
        and "finder" in choices.strategies,
        ONLY_LEAKY: contents.leaky,
        NO_PATIENTS: not metadata.by_patient,
    }
    paragraphs += [_what_to_cite(contents), *baseline, _method(contents)]
    return Opening(subject, headline, paragraphs, tiles, [w for w in warnings if warnings[w]])


def _image_tiles(choices: Repeats) -> list[Tile]:
    guessing = choices.images(guessing=True)
    tiles = []
    for metric in ("balanced_accuracy", "accuracy", "f1"):
        if estimate := choices.estimate(metric):
            guessed = percent(guessing.mean(IMAGE_METRICS[metric]))
            interval = f"95% interval {100 * estimate.low:.1f} to {100 * estimate.high:.1f}"
            details = [interval, f"Always the commonest class: {guessed}"]
            tiles.append(Tile(NAMES[metric], percent(estimate.value), details))
    return tiles


def _what_to_cite(contents: Contents) -> str:
    choices, comparison = contents.board.choices, contents.comparison
    estimate = choices.estimate(contents.board.compared_by)
    if estimate is None:
        return "No test patient had a labelled disc, so the picks could not be measured."
    splits = counted(len(choices.results), "split")
    if contents.leaky:
        return f"This is the mean over {splits} of copied images. It is not a figure to cite."
    text = f"The figure to cite is {with_interval(estimate)}. It is "
    if comparison:
        by = "the model and the sagittal disc finder" if comparison.main == "both" else "the model"
        text += (
            f"the share of discs for which {by} picked the labelled slice, in patients left out of "
            f"training: {counted(comparison.discs, 'disc')} of "
            f"{counted(comparison.patients, 'patient')}"
        )
    else:
        text += "the share of each class's test images that got that class, averaged over classes"
    if choices.test_ratio is None:
        return f"{text}, on the test set that the labels fix, as the mean of {splits} of the rest."
    text += f", as the mean of {splits} into training and test {contents.unit}s."
    if comparison and (untested := contents.images.metadata.patients - comparison.patients):
        text += f" The splits left {counted(untested, 'more patient')} untested."
    return text


def _method(contents: Contents) -> str:
    board = contents.board
    if len(board.rows) == 1:
        return f"The method is {described(board.winner)}."
    text = (
        f"Of {counted(len(board.rows), 'method')}, each split used the one with the best "
        f"validation score, which is measured among its training {contents.unit}s alone. The best "
        f"over all splits is {described(board.winner)}."
    )
    if not contents.leaky:
        text += " That is the saved model."
    results = board.choices.results
    if (chosen := sum(result.combination == board.winner for result in results)) < len(results):
        own = percent(board.rows[board.winner].mean(board.compared_by))
        text += (
            f" It was the choice in {chosen} of the {len(results)} splits, so its own row of the "
            f"leaderboard ({own}) can differ from the figure above."
        )
        if board.choices.test_ratio is not None:
            text += (
                f" That row can flatter it, because one split's test {contents.unit}s helped to "
                "choose it in the other splits."
            )
    return text


def _against_guessing(choices: Repeats) -> list[str]:
    gain = choices.images().minus(choices.images(guessing=True), IMAGE_METRICS["balanced_accuracy"])
    return [verdict_sentence("The classifier", "guessing", gain)] if gain else []
