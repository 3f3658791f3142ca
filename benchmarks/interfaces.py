"""`python -m benchmarks.interfaces [PATIENTS]`: every command, target, export and Python call.

Each is timed in a new process, on a synthetic input and on one ten times larger. The projects have
the tests' small network and searches, so their times show growth, and not a real project's length.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from PIL import Image

from benchmarks.row import Usage, used_by
from midslice.export.catalogue import Export
from midslice.parallel import available_cores, forked_map
from midslice.phantom.retinas import simulate
from midslice.plan.layout import EXPERIMENT_STAGES
from tests.support.projects import TINY, Project, run
from tests.support.toy_spines import write_toy_negatives, write_toy_spines

PATIENTS, PICTURES_A_PATIENT, SEED = 5, 12, 77
SNAKEMAKE = ("snakemake", "--cores", available_cores())
A_SMALL_NETWORK = {
    "grid.methods": ["features", "fuzzy"],
    "fuzzy.learners": ["start"],
    "fuzzy.input_size": 32,
    "fuzzy.epochs": 2,
}

Timing = tuple[str, Usage]


def timed(name: str, *command: object, cwd: Path | None = None) -> Timing:
    usage = used_by(*command, cwd=cwd)
    print(f"{name}: {usage.seconds:.1f} s", file=sys.stderr)
    return name, usage


def commands(folder: Path, patients: int) -> Iterator[Timing]:
    scans = folder / "scans"
    labels, picks = scans / "labels-five-levels.csv", folder / "picks"
    yield timed("`phantom`", "midslice", "phantom", scans, "--patients", patients, "--seed", SEED)
    yield timed("`inspect`", "midslice", "inspect", scans)

    # Geometry fails on the few studies that are one long stack.
    predict = ("midslice", "predict", "--allow-failed")
    yield timed("`predict`", *predict, scans, "--out", picks)
    again = (*predict, scans, "--out", picks)
    yield timed("`predict` again, with nothing to do", *again)
    yield timed("`score`", "midslice", "score", picks, "--labels", labels)
    options = ("--labels", labels, "--out", folder / "audit")
    yield timed("`score --out`", "midslice", "score", picks, *options)
    yield timed("`agree`", "midslice", "agree", labels, scans / "labels.csv", "--scans", scans)
    for export in get_args(Export):
        yield timed(f"Adding `--export {export}`", *again, "--export", export)

    plain = (*predict, "--no-review", "--out")
    yield timed("`predict --no-review`", *plain, folder / "plain", scans)
    yield timed("Adding `--labels`", *plain, folder / "plain", scans, "--labels", labels)
    for name, root in other_forms(scans, folder):
        yield timed(f"`predict --no-review`, from {name}", *plain, f"{root}-picks", root)
    by_geometry = (*plain, folder / "geometry", scans, "--method", "geometry")
    yield timed("`predict --no-review --method geometry`", *by_geometry)
    t1, t2 = two_folders(scans, folder)
    options = (t1, t2, "--out", folder / "composites")
    yield timed("`composite`, three pairs per study", "midslice", "composite", *options)


def other_forms(scans: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    studies = sorted(scans.glob("*/*/*"))

    def pack(study: Path) -> None:
        shutil.make_archive(str(folder / "zip" / study.parent.name / study.name), "zip", study)

    def convert(study: Path) -> None:
        (out := folder / "nifti" / study.parent.name / study.name).mkdir(parents=True)
        run("dcm2niix", "-1", "-z", "i", "-o", out, study)

    list(forked_map(pack, studies, None))
    yield "one zip file per study", folder / "zip"
    if shutil.which("dcm2niix"):
        list(forked_map(convert, studies, None))
        yield "NIfTI", folder / "nifti"
    else:
        print("NIfTI: skipped, as dcm2niix is not installed.", file=sys.stderr)


def two_folders(scans: Path, folder: Path) -> tuple[Path, Path]:
    """Each study's first three pairs, as links in two flat folders."""
    sides = {"t1_file": folder / "T1", "t2_file": folder / "T2"}
    for side in sides.values():
        side.mkdir()
    listing = run("midslice", "inspect", scans, "--json")
    studies = json.loads(listing[listing.index("[") :])
    for number, pair in enumerate(pair for study in studies for pair in study["slices"][:3]):
        for column, side in sides.items():
            (side / f"{number:05}.ima").hardlink_to(pair[column])
    return sides["t1_file"], sides["t2_file"]


def slice_project(folder: Path, _patients: int) -> Iterator[Timing]:
    scans, project = folder / "scans", Project(folder / "project")

    def step(name: str, *command: object) -> Timing:
        return timed(name, *command, cwd=project.folder)

    yield timed("`init`", "midslice", "init", project.folder)
    project.set(TINY | {"data.root": scans})
    for stage in ("plan", *EXPERIMENT_STAGES):
        if stage != "train":  # It has work only with pictures.
            yield step(f"`snakemake {stage}`", *SNAKEMAKE, "--", stage)
    yield step("`snakemake` with nothing to do", *SNAKEMAKE)
    yield step("`dvc repro`, recording those results", "dvc", "repro")
    yield step("`dvc repro` with nothing to do", "dvc", "repro")
    yield step("`clean`", "midslice", "clean")
    options = ("--model", "results/model", "--out", folder / "by-model", "--allow-failed")
    yield step("`predict --model`", "midslice", "predict", scans, *options)


def python_calls(folder: Path, _patients: int) -> Iterator[Timing]:
    calls = {
        "read_studies": "read_studies('scans')",
        "pick": "for study in read_studies('scans'): pick(study)",
        "predict": "predict('scans', 'from-python', review=False)",
        "score": "score('picks', 'scans/labels.csv')",
        "agree": "agree('scans/labels.csv', 'scans/labels-five-levels.csv', 'scans')",
        "load_model": "load_model('project/results/model')",
    }
    for name, call in calls.items():
        code = f"from midslice import read_studies, {name}\n{call}"
        yield timed(f"`midslice.{name}()`", sys.executable, "-c", code, cwd=folder)


def other_projects(folder: Path, patients: int) -> Iterator[Timing]:
    archive = Project.start(folder / "archive", {"predict.root": folder / "scans"}, "predict")
    yield timed("`snakemake predict`", *SNAKEMAKE, "--", "predict", cwd=archive.folder)
    settings = {
        "finder.data": [str(write_toy_spines(folder / "spines", range(1, patients + 1)))],
        "finder.negatives": [str(write_toy_negatives(folder / "other"))],
        "finder.steps": 3,
        "finder.batch_size": 2,
    }
    finder = Project.start(folder / "finder", settings, "finder")
    yield timed("`snakemake finder`, three steps", *SNAKEMAKE, "--", "finder", cwd=finder.folder)

    root = folder / "pictures"
    for number, picture in enumerate(simulate(patients * PICTURES_A_PATIENT, SEED)):
        (root / picture.label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture.load()).save(root / picture.label / f"{number}.jpg")
    project = Project.start(folder / "classifier", TINY | A_SMALL_NETWORK | {"data.root": root})
    for stage in ("search", "train", "report"):
        name = f"Pictures: up to `snakemake {stage}`"
        yield timed(name, *SNAKEMAKE, "--", stage, cwd=project.folder)
    options = ("--model", project / "results/model", "--out", folder / "answers")
    yield timed("Pictures: `predict --model`", "midslice", "predict", root, *options)


def measure(patients: int) -> dict[str, Usage]:
    with TemporaryDirectory() as folder:
        parts = commands, slice_project, python_calls, other_projects
        return dict(timing for part in parts for timing in part(Path(folder), patients))


if __name__ == "__main__":
    few = int(sys.argv[1]) if sys.argv[1:] else PATIENTS
    small, large = measure(few), measure(10 * few)
    print(f"| Work | {few} patients (s) | {10 * few} patients (s) |\n|---|---|---|")
    for name, usage in small.items():
        print(f"| {name} | {usage.seconds:.1f} | {large[name].seconds:.1f} |")
