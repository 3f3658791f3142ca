"""Made-up scores for any grid, to see how the report copes with it."""

from itertools import product

import numpy as np

from midslice.datasets.image_set import ImageSet, ImageTable, PictureMetadata
from midslice.evaluation.leaderboard import leaderboards
from midslice.evaluation.metrics import summarise
from midslice.evaluation.predictions import Predictions, Trial
from midslice.records import record_bytes
from midslice.report.findings import Findings


def made_up_findings(folder, settings):
    rng, grid = np.random.default_rng(0), settings["grid"]
    pictures = {str(n): rng.integers(255, size=(8, 8, 3), dtype=np.uint8) for n in range(3)}
    (folder / "unit").write_bytes(record_bytes({}, pictures))
    table = ImageTable(unit=[0] * 3, image=[0, 1, 2], label=[0, 1, 2], test=[False] * 3)
    metadata = PictureMetadata(
        synthetic=True,
        classes=["a", "b", "c"],
        patients=3,
        names=["P"],
        units=["unit"],
        table=table,
    )
    protocols, repeats = settings["evaluation"]["protocols"], settings["evaluation"]["repeats"]
    scored = []
    for row in product(
        protocols, ["features"], grid["backbones"], grid["reducers"], grid["learners"]
    ):
        skill = rng.uniform(0.5, 0.95)
        for repeat in range(repeats):
            chances = np.eye(3) * skill + (1 - skill) / 3
            matrix = np.array([rng.multinomial(80, own) for own in chances])
            one = {
                **{"validation": skill, "point": {"length": 100}, "capped": False},
                **{"confusion": matrix.tolist(), "class_sizes": [1] * 3, "test_ratio": 0.25},
                **{
                    "metrics": summarise(matrix),
                    "majority": summarise(np.outer([1] * 3, [1, 0, 0])),
                },
            }
            failed = row[2:] == ("vgg19", "fa", "qd")
            scored.append({"row": row, "repeat": repeat} | ({"failure": "why"} if failed else one))
    trials = [Trial({"cost": 1.0}, error) for error in (0.3, 0.2, 0.25)]
    return Findings(
        ImageSet(folder, metadata),
        leaderboards(scored),
        {protocol: {"noise": scored[0]["majority"]} for protocol in protocols},
        settings,
        predictions=lambda row, repeat: Predictions(np.empty(0), 0.8, trials=trials),
        outcomes=None,
        seconds=lambda row, repeat: 1.0,
        retinas={},
    )
