"""The leaderboard and the headline, as leaderboard.csv and metrics.json hold them."""

from collections.abc import Iterator

from pydantic import JsonValue

from midslice.evaluation.leaderboard import METRICS, Leaderboard, Repeats
from midslice.evaluation.metrics import IMAGE_METRICS
from midslice.evaluation.predictions import Combination
from midslice.evaluation.statistics import Difference, Estimate, bounded

DIGITS = 4
LEAKY = "Leaky: copies of test images are in training. For comparison with the paper only."
MODEL_LABELLED = "Model-labelled: each figure is agreement with midslice's picks, not accuracy."
COLUMNS = (
    *Combination._fields,
    *("status", "repeats", "validation"),
    *METRICS,
    *("accuracy_low", "accuracy_high", "p_against_winner", "data", "note"),
    *("balanced_accuracy_low", "balanced_accuracy_high", "exact_low", "exact_high"),
    *("difference", "difference_low", "difference_high", "verdict"),
)
# Each other strategy's share of exact slices, and the headline's lead over it.
STRATEGY_KEYS = {
    "geometry": ("exact_by_geometry", "gain_over_geometry"),
    "paper": ("exact_each_alone", "gain_over_each_alone"),
    "finder": ("exact_by_finder", "gain_over_finder"),
    "model": ("exact_by_model", "gain_over_model"),
}

Values = dict[str, JsonValue]


def leaderboard_rows(board: Leaderboard, model_labelled: bool) -> Iterator[Values]:
    for row, repeats in board.ranked.items():
        values: Values = {
            **row._asdict(),
            "status": "winner" if row == board.winner else "ok",
            "repeats": len(repeats.results),
            "validation": rounded(repeats.validation),
            "note": _note(board, model_labelled),
        }
        values |= {metric: rounded(repeats.mean(metric)) for metric in repeats.metrics}
        for metric in {"accuracy", "balanced_accuracy", board.compared_by}:
            values |= _with_bounds(metric, repeats.estimate(metric))
        if difference := board.against_winner.get(row):
            values |= _with_bounds("difference", difference.estimate)
            values |= {"p_against_winner": _p_value(difference), "verdict": difference.verdict}
        yield values
    for row, cause in board.failed.items():
        yield {**row._asdict(), "status": "failed", "repeats": 0, "note": cause}


def headline(board: Leaderboard, model_labelled: bool) -> Values:
    choices = board.choices
    values: Values = {"winner": board.winner.title, "repeats": len(choices.results)}
    for metric in choices.metrics:
        values |= _with_bounds(metric, choices.estimate(metric))
    guessed = choices.images(guessing=True).mean(IMAGE_METRICS["accuracy"])
    values |= {"majority_accuracy": rounded(guessed), **_strategies(choices)}
    if note := _note(board, model_labelled):
        values["note"] = note
    return values


def rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), DIGITS)


def _strategies(choices: Repeats) -> Values:
    if not (comparison := choices.comparison()):
        return {}
    values: Values = {"strategy": comparison.main}
    for strategy, (exact, gain) in STRATEGY_KEYS.items():
        if strategy in comparison.outcomes:
            values |= _with_bounds(exact, comparison.estimate("exact", strategy))
        if difference := comparison.gains.get(strategy):
            values |= _with_bounds(gain, difference.estimate) | {f"{gain}_p": _p_value(difference)}
    return values


def _with_bounds(name: str, estimate: Estimate | None) -> Values:
    return {key: rounded(value) for key, value in bounded(name, estimate).items()}


def _p_value(difference: Difference) -> float:
    return float(f"{difference.p_value:.3g}")


def _note(board: Leaderboard, model_labelled: bool) -> str:
    return " ".join(
        [LEAKY] * (board.winner.protocol == "paper") + [MODEL_LABELLED] * model_labelled
    )
