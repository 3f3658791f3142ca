"""The report's opening: which method, how often right, against which baseline, on what data."""

import math
from dataclasses import dataclass

from midslice.evaluation.leaderboard import Repeats
from midslice.evaluation.statistics import paired_difference
from midslice.report.findings import Findings
from midslice.report.words import NAMES, counted, percent, with_interval

SYNTHETIC = (
    "The data is synthetic. These figures test the software, and say nothing about patients."
)
ONLY_LEAKY = (
    "Only the paper protocol was run. It puts copies of test images into training, so no figure "
    "here is an estimate for a new patient, and no model was saved."
)
NO_PATIENTS = (
    "Split by image: the data does not name every picture's patient. If one person gave several, "
    "the figures are too good."
)


@dataclass(frozen=True)
class Tile:
    value: str
    name: str
    detail: str = ""


@dataclass(frozen=True)
class Answer:
    headline: str
    paragraphs: list[str]
    tiles: list[Tile]
    warnings: list[str]


def answer(findings: Findings) -> Answer:
    choices, metadata = findings.board.choices, findings.images.metadata
    kind = "synthetic " if metadata.synthetic else ""
    balanced = _tile(choices, "balanced_accuracy", f"Chance is {1 / len(metadata.classes):.1%}")
    majority = percent(choices.mean("accuracy", "majority"))
    accuracy = _tile(choices, "accuracy", f"Always the commonest class: {majority}")
    if choices.selects_slices:
        exact, geometry = (percent(choices.mean("exact", way)) for way in ("joint", "geometry"))
        headline = (
            f"The exact slice for {exact} of {kind}discs, against {geometry} by geometry alone"
        )
        near = percent(choices.mean("within_one", "geometry"))
        if _geometry_declines(choices):
            headline = f"The exact slice for {exact} of {kind}discs"
            geometry = near = "does not apply"
        tiles = [
            _tile(choices, "exact", f"Geometry alone: {geometry}"),
            _tile(choices, "within_one", f"Geometry alone: {near}"),
            balanced,
            accuracy,
        ]
    else:
        headline = (
            f"Right for {percent(choices.mean('accuracy'))} of {kind}images, "
            f"against {majority} for the commonest class"
        )
        tiles = [accuracy, balanced, _tile(choices, "f1", "The mean over classes")]
    warnings = {
        SYNTHETIC: metadata.synthetic,
        ONLY_LEAKY: findings.leaky,
        NO_PATIENTS: not metadata.by_patient,
    }
    verdict = _against_geometry if choices.selects_slices else _against_guessing
    paragraphs = [_method(findings), *verdict(choices)]
    return Answer(headline, paragraphs, tiles, [text for text, holds in warnings.items() if holds])


def _geometry_declines(choices: Repeats) -> bool:
    return choices.mean("undecided", "geometry") == 1


def _tile(choices: Repeats, figure: str, baseline: str) -> Tile:
    estimate = choices.estimate(figure)
    if estimate is None or math.isnan(estimate.low):
        return Tile(percent(choices.mean(figure)), NAMES[figure], baseline)
    interval = f"95% interval {100 * estimate.low:.1f} to {100 * estimate.high:.1f}"
    return Tile(percent(estimate.mean), NAMES[figure], f"{interval}\n{baseline}")


def _method(findings: Findings) -> str:
    board, images = findings.board, findings.images
    groups = counted(images.metadata.patients, "patient")
    data = counted(len(images), "synthetic image" if images.metadata.synthetic else "image")
    if findings.unit == "patient":
        data += f" of {groups}"
    splits = counted(len(board.choices.scored), "split")
    how = "of copied images" if findings.leaky else f"by {findings.unit}"
    if any(images.table.test) and not findings.leaky:
        how += ", all with the test set that the labels fix"
    method = f"The method is {board.winner.title}."
    if len(board.rows) > 1:
        method = (
            f"Of {counted(len(board.rows), 'method')}, {board.winner.title} has the best "
            "validation score" + ("." if findings.leaky else " and is the saved model.")
        )
        method += (
            " The figures are the test scores of whichever method each split's validation chose."
        )
    return f"{method} Measured on {data}, over {splits} {how}."


def _against_guessing(choices: Repeats) -> list[str]:
    ours, guessed = (choices.values("balanced_accuracy", way) for way in ("joint", "majority"))
    gain = paired_difference(ours, guessed, choices.test_ratio)
    if math.isnan(gain.low):
        return []
    verdict = "It beats guessing" if gain.low > 0 else "It is not shown to beat guessing"
    return [f"{verdict}: balanced accuracy differs by {with_interval(gain, 100, 1)} points."]


def _against_geometry(choices: Repeats) -> list[str]:
    if not choices.values("exact"):
        return []
    if _geometry_declines(choices):
        return ["Geometry is no baseline here: no test study has one slab a disc."]
    gain = paired_difference(
        choices.values("exact"), choices.values("exact", "geometry"), choices.test_ratio
    )
    verdict = "It is not shown to beat geometry, which needs no model"
    if gain.low > 0:
        verdict = "It beats geometry, the middle slice of each slab"
    return [f"{verdict}: the difference is {with_interval(gain, 100, 1)} percentage points."]
