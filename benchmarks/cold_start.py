"""One study in a new process, beside the time that PyTorch takes to load."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cohorts import has_about_100_files, write_matching
from benchmarks.row import Row, used_by
from tests.support.projects import read_rows

REPEATS = 5


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        scans, out = Path(name, "scans"), Path(name, "picks")
        write_matching(scans, 1, has_about_100_files)
        runs = [
            (
                used_by(sys.executable, "-c", "import torch").seconds,
                used_by("midslice", "predict", scans, "--out", out / str(number)).seconds,
            )
            for number in range(REPEATS)
        ]
        picked = sum(bool(row["t2_file"]) for row in read_rows(out / "0/selections.csv"))
        scanned = sum(row["slice"] != "none" for row in read_rows(scans / "labels-five-levels.csv"))
    torch, product = map(min, zip(*runs, strict=True))
    yield Row(
        "One synthetic study with its review page, beside `import torch`",
        torch,
        product,
        target=1,
        agreement=f"{picked} discs picked, of {scanned} scanned",
        agrees=picked == scanned,
    )
