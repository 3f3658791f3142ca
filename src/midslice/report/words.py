"""Names, meanings and numbers as the reports write them."""

import re
from collections.abc import Iterable

from midslice.evaluation.outcomes import WRONG_LEVEL_MM
from midslice.evaluation.statistics import Difference, Estimate
from midslice.report.cells import bracket
from midslice.report.parts import Cell, Compound, Share

NAMES = {
    "accuracy": Share("Accuracy"),
    "balanced_accuracy": Share("Balanced accuracy"),
    "precision": Share("Precision"),
    "recall": Share("Recall"),
    "f1": Share("F1"),
    "kappa": "Weighted kappa",
    "exact": Share("Exact slice"),
    "within_one": Share("Within one slice"),
    "error_mm": "Error (mm)",
    "wrong_level": Share("Wrong level"),
    "undecided": Share("No pick"),
}
MEANINGS = {
    "accuracy": "The share of single images that get their label's class.",
    "balanced_accuracy": "The mean over the classes of the share of their images answered rightly.",
    "f1": "The harmonic mean of a class's precision and recall, averaged over the classes.",
    "kappa": "Quadratic weighted kappa. It means something only for ordered classes, like grades.",
    "exact": "The share of discs whose pick is the labelled slice. A disc with no pick is a miss.",
    "within_one": "The share of discs whose pick is the labelled slice or the one next to it.",
    "error_mm": "The mean distance from a pick to the labelled slice, over the discs with a pick.",
    "wrong_level": f"The share of discs whose pick lies more than {WRONG_LEVEL_MM:g} mm from the "
    "labelled slice, which is about half the way to the next disc.",
    "undecided": "The share of discs that were scanned but got no pick.",
}
PAPER_METRICS = ("accuracy", "precision", "recall", "f1")
LEAKY = "paper protocol, which leaks"
SLICE_PAPER = "Natalia and colleagues (2022)"
SYNTHETIC = (
    "The data is synthetic. These figures test the software, and say nothing about patients."
)
MODEL_LABELLED = (
    "The data is model-labelled: the labels are midslice's own picks, except where reviewed "
    "labels replaced them. Every figure is agreement with those labels, which can be wrong."
)
FINDER_KNOWS_THEM = (
    "The labels are in the layout of the public Lumbar Spine MRI Dataset. The sagittal finder that "
    "comes with midslice was trained on most of that set's patients, so on those its figures are "
    "too good."
)
DIFFERENCE_COLUMNS = ["Difference (points)", "p", "Verdict"]

_AGREEMENT = {
    "accuracy": "agreement",
    "exact slice": "exact agreement",
    "wrong level": "different level",
    "misses": "disagreements",
    "miss": "disagreement",
}


def as_agreement(text: str) -> str:
    """The text for labels that a model made, against which nothing is known to be right."""

    def reworded(found: re.Match[str]) -> str:
        words = _AGREEMENT[found[0].lower()]
        return words.capitalize() if found[0][0].isupper() else words

    return re.sub(rf"\b({'|'.join(_AGREEMENT)})\b", reworded, text, flags=re.IGNORECASE)


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def with_interval(estimate: Estimate) -> str:
    return (
        f"{estimate.value:.1%} (95% interval {100 * estimate.low:.1f} to {100 * estimate.high:.1f})"
    )


def in_points(estimate: Estimate) -> Compound:
    value, low, high = (100 * end for end in estimate)
    text = f"{value:+z.1f} {bracket(f'{low:z.1f}', f'{high:z.1f}')}"
    return Compound(text, {"": value, "low": low, "high": high})


def difference_cells(difference: Difference | None) -> list[Cell]:
    """For DIFFERENCE_COLUMNS."""
    if difference is None:
        return [None] * len(DIFFERENCE_COLUMNS)
    p_value = Compound(_p_value(difference), {"": difference.p_value})
    return [in_points(difference.estimate), p_value, difference.verdict]


def verdict_sentence(subject: str, baseline: str, difference: Difference) -> str:
    claim = {
        "better": "is better than",
        "worse": "is worse than",
        "no clear difference": "does not clearly differ from",
    }[difference.verdict]
    value, low, high = (100 * end for end in difference.estimate)
    p_value = _p_value(difference)
    test = f"p {'= ' * p_value[0].isdigit()}{p_value}".replace(" ", "\xa0")
    return (
        f"{subject} {claim} {baseline}: the difference is {value:+z.1f} percentage points (95% "
        f"interval {low:z.1f} to {high:z.1f}, {test})."
    )


def _p_value(difference: Difference) -> str:
    if difference.p_value > 0.999:
        return ">\xa00.999"
    return "<\xa00.001" if difference.p_value < 0.001 else f"{difference.p_value:.3f}"


def counted(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def joined(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
