"""A repeat's predictions as the search and train stages store them."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from midslice.evaluation.predictions import Combination, History, Predictions, Trial
from midslice.evaluation.results import Result
from midslice.records import prefixed, read_arrays, read_metadata, record_bytes, under


def failure_record(row: Combination, repeat: int, cause: object) -> bytes:
    return record_bytes({"row": row, "repeat": repeat, "failure": str(cause) or "failed"})


def predictions_record(
    row: Combination, repeat: int, found: Predictions, capped: bool = False
) -> bytes:
    scored = np.asarray(np.isfinite(found.scores).all(axis=1))
    metadata = {
        "row": row,
        "repeat": repeat,
        "validation": found.validation,
        "hyperparameters": found.hyperparameters,
        "trials": [asdict(trial) for trial in found.trials],
        "details": found.details,
        "curves": [asdict(history) for history in found.curves],
        "capped": capped,
    }
    arrays = {
        "scored": scored,
        "scores": found.scores[scored],
        **prefixed("arrays", found.arrays),
    }
    return record_bytes(metadata, arrays)


def read_predictions(path: Path) -> Predictions:
    metadata, arrays = read_metadata(path), read_arrays(path)
    scores = np.full((len(arrays["scored"]), arrays["scores"].shape[1]), np.nan, dtype=np.float32)
    scores[arrays["scored"]] = arrays["scores"]
    trials = [Trial(**trial) for trial in metadata["trials"]]
    extra = under("arrays", arrays)
    return Predictions(
        scores,
        metadata["validation"],
        metadata["hyperparameters"],
        trials,
        metadata["details"],
        extra,
        list(map(History.from_json, metadata["curves"])),
    )


def untested_result(path: Path) -> Result:
    """All that is known of these predictions before they meet the test labels."""
    metadata = read_metadata(path)
    result = Result(Combination(*metadata["row"]), metadata["repeat"], metadata.get("failure", ""))
    if "failure" in metadata:
        return result
    length = metadata["hyperparameters"].get("length")
    return replace(
        result, validation=metadata["validation"], length=length, capped=metadata["capped"]
    )
