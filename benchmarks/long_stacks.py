"""`predict --model` on long continuous stacks, beside the first release.

Each side trains its own model, on the same patients and with the same settings.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cohorts import SEED, write_matching
from benchmarks.release import released
from benchmarks.row import Row
from midslice.phantom.cohort import write_cohort
from midslice.phantom.patient import Quirk, SyntheticPatient
from tests.support.projects import Project, read_rows, run

TRAINING, NEW, LEAST_SLICES = 16, 8, 34
SETTINGS = {"grid.reducers": ["full"], "grid.learners": ["fgsvm"], "evaluation.repeats": 1}

# The first call loads the libraries. Both versions offer this function.
TIMING = """
import sys, time
from pathlib import Path
from midslice.commands.predict import predict

scans, model = map(Path, sys.argv[1:])
predict(min(scans.glob("*/*")), Path("warm"), model, device="cpu", workers=1)
start = time.process_time()
predict(scans, Path("picks"), model, device="cpu", workers=1)
print(time.process_time() - start)
"""


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as name, released() as release:
        folder = Path(name)
        write_cohort(folder / "training", TRAINING, SEED + 1)
        write_matching(folder / "new", NEW, _is_long)
        before, exact_before = _trial(folder, Project(folder / "before", release))
        now, exact = _trial(folder, Project(folder / "now"))
    yield Row(
        f"`--model`, per stack of {LEAST_SLICES} slices or more, beside version 0.1.0",
        before / NEW,
        now / NEW,
        target=2,
        agreement=f"Exact for {exact} of {3 * NEW} synthetic discs, and 0.1.0 for {exact_before}; "
        f"each trained on {TRAINING} patients",
        agrees=exact >= exact_before,
    )


def _is_long(patient: SyntheticPatient) -> bool:
    return Quirk.CONTINUOUS in patient.quirks and len(patient.cuts) >= LEAST_SLICES


def _trial(folder: Path, project: Project) -> tuple[float, int]:
    """The processor seconds, and the number of exact picks."""
    run("midslice", "init", project.folder, environment=project.environment)
    project.set(SETTINGS | {"data.root": folder / "training"}).snakemake("model")
    scans = folder / "new"
    output = project.run(sys.executable, "-c", TIMING, scans, project / "results/model")
    labels = {(row["level"], scans / row["slice"]) for row in read_rows(scans / "labels.csv")}
    rows = read_rows(project / "picks/selections.csv")
    exact = sum((row["level"], scans / row["t2_file"]) in labels for row in rows)
    return float(output.split()[-1]), exact
