"""A repeat's predictions as the search and train stages store them."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from midslice.evaluation.predictions import Predictions, Row, Trial
from midslice.records import prefixed, read_arrays, read_metadata, record_bytes, under


def failure_record(row: Row, repeat: int, cause: object) -> bytes:
    return record_bytes({"row": row, "repeat": repeat, "failure": str(cause)})


def predictions_record(row: Row, repeat: int, found: Predictions, **more: Any) -> bytes:
    scored = np.asarray(np.isfinite(found.scores).all(axis=1))
    metadata = {
        "row": row,
        "repeat": repeat,
        "validation": found.validation,
        "point": found.point,
        "trials": [asdict(trial) for trial in found.trials],
        "details": found.details,
        **more,
    }
    arrays = {
        "scored": scored,
        "scores": found.scores[scored],
        **prefixed("figures", found.figures),
    }
    return record_bytes(metadata, arrays)


def read_predictions(path: Path) -> Predictions:
    metadata, arrays = read_metadata(path), read_arrays(path)
    scores = np.full((len(arrays["scored"]), arrays["scores"].shape[1]), np.nan, dtype=np.float32)
    scores[arrays["scored"]] = arrays["scores"]
    trials = [Trial(**trial) for trial in metadata["trials"]]
    figures = under("figures", arrays)
    return Predictions(
        scores, metadata["validation"], metadata["point"], trials, metadata["details"], figures
    )
