"""The leaderboard, the headline figures, and the tables that `dvc plots` draws."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from midslice.datasets.image_set import ImageSet
from midslice.evaluation.leaderboard import SELECTION_FIGURES, Leaderboard, Repeats, leaderboards
from midslice.evaluation.metrics import METRICS
from midslice.evaluation.predictions import Row
from midslice.files import json_bytes
from midslice.records import read_metadata
from midslice.stages.evaluate.jobs import Rank
from midslice.stages.work import Work
from midslice.tables import table_bytes

DIGITS = 4
LEAKY = "Leaky: copies of test images are in training. For comparison with the paper only."
COLUMNS = (
    *Row._fields,
    *("status", "repeats", "validation"),
    *METRICS,
    *SELECTION_FIGURES,
    *("accuracy_low", "accuracy_high", "p_against_winner", "data", "note"),
)


def run(job: Rank, work: Work) -> None:
    images = ImageSet.open(job.index.file())
    boards = leaderboards(map(read_metadata, job.scores.files().values()))
    data = "synthetic" if images.metadata.synthetic else "real"
    rows = [{**row, "data": data} for board in boards.values() for row in _rows(board)]
    work.publish("leaderboard.csv", table_bytes(COLUMNS, rows))

    noise = [read_metadata(path) for path in job.noise.files().values()]
    metrics: dict[str, Any] = {"midslice": job.version, "data": data}
    for protocol, board in boards.items():
        metrics[protocol] = _headline(board)
        if own := [one["metrics"] for one in noise if one["protocol"] == protocol]:
            metrics[protocol]["noise"] = {m: _round(np.mean([o[m] for o in own])) for m in METRICS}
    work.publish("metrics.json", json_bytes(metrics, indent=2))
    winners = {protocol: board.winner for protocol, board in boards.items()}
    work.put("summary", json_bytes({"winners": winners, "metrics": metrics}))

    first = next(iter(boards.values()))
    by_repeat = [{"repeat": o["repeat"] + 1, **o["metrics"]} for o in first.choices.scored]
    work.publish("plots/repeats.csv", table_bytes(["repeat", *METRICS], by_repeat))
    work.publish("plots/answers.csv", table_bytes(["label", "answer"], _answers(first, images)))
    work.say(f"{first.winner.title} has the best validation score")


def _figures(repeats: Repeats) -> dict[str, float | None]:
    names = (*METRICS, *(SELECTION_FIGURES if repeats.selects_slices else ()))
    return {name: _round(repeats.mean(name)) for name in names}


def _rows(board: Leaderboard) -> Iterator[dict[str, Any]]:
    for row, repeats in board.ranked.items():
        accuracy = repeats.estimate("accuracy")
        yield {
            **row._asdict(),
            "status": "winner" if row == board.winner else "ok",
            "repeats": len(repeats.scored),
            "validation": _round(repeats.validation),
            **_figures(repeats),
            "accuracy_low": accuracy and _round(accuracy.low),
            "accuracy_high": accuracy and _round(accuracy.high),
            "p_against_winner": _round(board.against_winner(row).p_value),
            "note": LEAKY if row.protocol == "paper" else "",
        }
    for row, cause in board.failed.items():
        yield {**row._asdict(), "status": "failed", "repeats": 0, "note": cause}


def _headline(board: Leaderboard) -> dict[str, Any]:
    choices = board.choices
    headline: dict[str, Any] = {
        "winner": board.winner.title,
        "repeats": len(choices.scored),
        **_figures(choices),
        "majority_accuracy": _round(choices.mean("accuracy", "majority")),
    }
    if choices.selects_slices:
        headline["exact_by_geometry"] = _round(choices.mean("exact", "geometry"))
        headline["exact_each_alone"] = _round(choices.mean("exact", "alone"))
    if board.winner.protocol == "paper":
        headline["note"] = LEAKY
    return headline


def _answers(board: Leaderboard, images: ImageSet) -> Iterator[list[str]]:
    counts = np.sum([one["confusion"] for one in board.choices.scored], axis=0)
    for (label, answer), count in np.ndenumerate(counts):
        yield from [[images.classes[label], images.classes[answer]]] * int(count)


def _round(value: Any) -> float | None:
    return None if value is None or np.isnan(value) else round(float(value), DIGITS)
