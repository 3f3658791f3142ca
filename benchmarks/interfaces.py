"""`python -m benchmarks.interfaces [PATIENTS]`: every command, target and Python entry point.

Each is timed on the wall clock in a new process, on a synthetic input and on one ten times larger.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from midslice.parallel import available_cores
from midslice.phantom.retinas import simulate
from midslice.plan.layout import EXPERIMENT_STAGES
from tests.support.projects import ENVIRONMENT, Project, run

PICTURES_A_PATIENT = 20
SEED = 77

Timing = tuple[str, float]


def timed(name: str, *command: object, cwd: Path | None = None) -> Timing:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=ENVIRONMENT, capture_output=True)
    seconds = time.perf_counter() - start
    # Geometry declines the few studies that are one long stack.
    if done.returncode and b"geometry cannot tell" not in done.stdout:
        sys.exit(f"{name} failed:\n{done.stderr.decode()}")
    print(f"{name}: {seconds:.1f} s", file=sys.stderr)
    return name, seconds


def in_python(function: str, *paths: Path) -> Timing:
    imports = f"from pathlib import Path; from midslice.commands.{function} import {function}"
    arguments = ", ".join(f"Path({str(path)!r})" for path in paths)
    code = f"{imports}; {function}({arguments})"
    return timed(f"`{function}()` in Python", sys.executable, "-c", code)


def targets(project: Project, kind: str) -> Iterator[Timing]:
    snakemake = ("snakemake", "--cores", available_cores())
    for stage in ("plan", *EXPERIMENT_STAGES):
        yield timed(f"`snakemake {stage}`, {kind}", *snakemake, "--", stage, cwd=project.folder)
    yield timed(f"`snakemake` with nothing to do, {kind}", *snakemake, cwd=project.folder)
    for when in ("recording those results", "with nothing to do"):
        yield timed(f"`dvc repro` {when}, {kind}", "dvc", "repro", cwd=project.folder)
    yield timed(f"`midslice clean`, {kind}", "midslice", "clean", cwd=project.folder)


def slices(folder: Path, patients: int) -> Iterator[Timing]:
    scans, new, project = folder / "scans", folder / "new", Project(folder / "project")
    size = ("--patients", patients)
    yield timed("`midslice phantom`", "midslice", "phantom", scans, *size, "--seed", SEED)
    run("midslice", "phantom", new, *size, "--seed", SEED + 1)
    yield timed("`midslice init`", "midslice", "init", project.folder)
    yield timed("`midslice inspect`", "midslice", "inspect", scans)
    yield from targets(project.set({"data.root": scans}), "slices")

    t1, t2 = two_folders(scans, folder)
    yield timed("`midslice composite`", "midslice", "composite", t1, t2, "--out", folder / "c1")
    yield in_python("composite", t1, t2, folder / "c2")

    model, predict = project / "results/model", ("midslice", "predict", new)
    by_model, by_geometry = (*predict, "--model", model), (*predict, "--method", "geometry")
    yield timed("`midslice predict`", *by_model, "--out", folder / "p1")
    yield timed("The same again", *by_model, "--out", folder / "p1")
    yield in_python("predict", new, folder / "p2", model)
    yield timed("`midslice predict --method geometry`", *by_geometry, "--out", folder / "p3")
    for export in ("files", "nifti", "key-objects"):
        options = ("--export", export, "--out", folder / export)
        yield timed(f"The same with `--export {export}`", *by_geometry, *options)

    picks, labels = folder / "p1/selections.csv", new / "labels.csv"
    yield timed("`midslice score`", "midslice", "score", picks, "--labels", labels)
    yield in_python("score", picks, labels)


def two_folders(scans: Path, folder: Path) -> tuple[Path, Path]:
    """All of a cohort's pairs, as links in two flat folders."""
    sides = {"t1_file": folder / "T1", "t2_file": folder / "T2"}
    for side in sides.values():
        side.mkdir()
    listing = run("midslice", "inspect", scans, "--json")
    pairs = [p for study in json.loads(listing[listing.index("[") :]) for p in study["slices"]]
    for number, pair in enumerate(pairs):
        for column, side in sides.items():
            (side / f"{number:05}.ima").hardlink_to(pair[column])
    return sides["t1_file"], sides["t2_file"]


def pictures(folder: Path, patients: int) -> Iterator[Timing]:
    root = folder / "pictures"
    for number, picture in enumerate(simulate(patients * PICTURES_A_PATIENT, SEED)):
        (root / picture.label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture.load()).save(root / picture.label / f"{number}.jpg")
    project = Project.start(folder / "classifier", {"data.root": root})
    yield from targets(project, "pictures")
    options = ("--model", project / "results/model", "--out", folder / "answers")
    yield timed("`midslice predict`, pictures", "midslice", "predict", root, *options)


def measure(patients: int) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        return dict([*slices(Path(folder), patients), *pictures(Path(folder), patients)])


if __name__ == "__main__":
    few = int(sys.argv[1]) if sys.argv[1:] else 8
    small, large = measure(few), measure(10 * few)
    print(f"| Work | {few} patients (s) | {10 * few} patients (s) | Ratio |\n|---|---|---|---|")
    for name, seconds in small.items():
        print(f"| {name} | {seconds:.1f} | {large[name]:.1f} | {large[name] / seconds:.1f} |")
