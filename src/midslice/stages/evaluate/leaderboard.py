"""The leaderboard, the headline metrics, and the tables that `dvc plots` draws."""

from collections.abc import Iterator

import numpy as np

from midslice.datasets.image_set import ImageSet
from midslice.evaluation.headline import COLUMNS, Values, headline, leaderboard_rows, rounded
from midslice.evaluation.leaderboard import Leaderboard, leaderboards
from midslice.evaluation.metrics import IMAGE_METRICS
from midslice.evaluation.results import read_result
from midslice.files import json_bytes
from midslice.records import read_metadata
from midslice.stages.evaluate.jobs import Rank
from midslice.stages.work import Work
from midslice.tables import stamped, table_bytes


def run(job: Rank, work: Work) -> None:
    images = ImageSet.open(job.index.file())
    boards = leaderboards(map(read_result, job.scores.files().values()))
    data = "synthetic" if images.metadata.synthetic else "real"
    model_labelled = images.metadata.model_labelled
    rows = [
        {**row, "data": data}
        for board in boards.values()
        for row in leaderboard_rows(board, model_labelled)
    ]
    work.publish("leaderboard.csv", table_bytes(*stamped(COLUMNS, rows)))

    noise = [read_metadata(path) for path in job.noise.files().values()]
    metrics: Values = {"midslice": job.version, "data": data}
    for protocol, board in boards.items():
        metrics[protocol] = values = headline(board, model_labelled)
        if own := [one["metrics"] for one in noise if one["protocol"] == protocol]:
            values["noise"] = {m: rounded(np.mean([one[m] for one in own])) for m in IMAGE_METRICS}
    work.publish("metrics.json", json_bytes(metrics, indent=2))
    winners = {protocol: board.winner for protocol, board in boards.items()}
    work.put("summary", json_bytes({"winners": winners, "metrics": metrics}))

    first = next(iter(boards.values()))
    repeats = [{"repeat": one.repeat + 1, **one.metrics} for one in first.choices.results]
    work.publish("plots/repeats.csv", table_bytes(*stamped(["repeat", *IMAGE_METRICS], repeats)))
    answers = stamped(["label", "answer"], _answers(first, images))
    work.publish("plots/answers.csv", table_bytes(*answers))
    work.say(f"{first.winner.title} has the best validation score")


def _answers(board: Leaderboard, images: ImageSet) -> Iterator[list[str]]:
    counts = np.sum([result.confusion() for result in board.choices.results], axis=0)
    for (label, answer), count in np.ndenumerate(counts):
        yield from [[images.classes[label], images.classes[answer]]] * int(count)
