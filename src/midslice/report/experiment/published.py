"""Figures that Natalia and colleagues published, to be shown beside ours."""

import csv
from functools import cache
from pathlib import Path

COUNTS = {"Patients": 515, "Slice pairs": 8936, "Mid-height pairs": 1545, "Composites": 8910}


@cache
def best_learners() -> dict[tuple[int, str], dict[str, str]]:
    """Tables 7 to 14: by table and backbone, each reducer's score and best learner."""
    with Path(__file__).with_suffix(".csv").open(newline="") as file:
        return {(int(row["table"]), row["backbone"]): row for row in csv.DictReader(file)}
