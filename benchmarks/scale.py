"""`predict` on 1,000 and on 10,000 tiny studies, and on one core and on two.

The studies have three slabs and no sagittal series, so the time is that of listing, reading and
writing, which is the part that could grow faster than the number of studies.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cohorts import has_about_100_files, write_matching
from benchmarks.row import Row, Usage, used_by
from midslice.parallel import available_cores
from tests.support.dicom_files import noise, write_study
from tests.support.projects import read_rows

FEW, MANY, WHOLE_STUDIES = 1_000, 10_000, 200
# Stands for the study's number in each file's UIDs and pixels.
MARK = b"77777777"
_UID_START = re.compile(rb"2\.25\.\d{8}")


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        _write_tiny_studies(folder)
        few, few_picks = _predict(folder / "scans/0", folder / "few", cores=1)
        many, many_picks = _predict(folder / "scans", folder / "many", cores=1)
        times = MANY // FEW
        yield Row(
            f"{MANY:,} tiny studies, beside {times} runs on {FEW:,}",
            times * few.seconds,
            many.seconds,
            target=0.95,
            agreement=f"{many.megabytes:.0f} MB of memory, and {few.megabytes:.0f} MB for {FEW:,}; "
            f"{len(many_picks):,} and {len(few_picks):,} picks",
            agrees=len(many_picks) == times * len(few_picks) > 0
            and many.megabytes < 1.25 * few.megabytes,
        )
        if available_cores() > 1:
            yield _two_cores(folder)


def _two_cores(folder: Path) -> Row:
    write_matching(folder / "whole", 10, has_about_100_files)
    for copy in range(WHOLE_STUDIES // 10):
        shutil.copytree(
            folder / "whole/01_MRI_Data", folder / f"copies/{copy}", copy_function=os.link
        )
    runs = [_predict(folder / "copies", folder / f"run-{n}", n % 2 + 1) for n in range(4)]
    # Each time is the lower of two, since other work on the machine only adds to it.
    (one, picks), (two, same) = (
        min(runs[first::2], key=lambda run: run[0].wall_seconds) for first in (0, 1)
    )
    return Row(
        f"{WHOLE_STUDIES} synthetic studies on two cores, beside one",
        one.wall_seconds,
        two.wall_seconds,
        target=1.8,
        agreement=f"{len(picks):,} picks, {'the same' if picks == same else 'not the same'}",
        agrees=picks == same,
        sampled="seconds on the wall clock, start-up included",
    )


def _predict(scans: Path, out: Path, cores: int) -> tuple[Usage, list[str]]:
    usage = used_by("midslice", "predict", scans, "--out", out, "--cores", cores)
    return usage, [row["t2_file"] for row in read_rows(out / "selections.csv") if row["t2_file"]]


def _write_tiny_studies(folder: Path) -> None:
    """Copies of one study's bytes, since pydicom takes minutes to write so many files."""
    pixels = noise(9, "tiny", shape=(32, 32))
    for image in pixels:
        image.flat[:4] = np.frombuffer(MARK, "<u2")
    _, files = write_study(folder / "model", t1=[], t2=pixels)
    contents = {path.name: _UID_START.sub(b"2.25." + MARK, path.read_bytes()) for path in files}
    for number in range(MANY):
        study = folder / f"scans/{number // FEW}/patient-{number:05}"
        study.mkdir(parents=True)
        for name, content in contents.items():
            (study / name).write_bytes(content.replace(MARK, b"1%07d" % number))
