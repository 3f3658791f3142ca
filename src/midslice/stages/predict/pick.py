"""Pick the slices of one batch of studies. What is stored names no file and no person."""

import shutil
import tempfile
from pathlib import Path

from midslice.errors import InputError, TransientError
from midslice.plan.inventory import check_unchanged
from midslice.plan.jobs import Results
from midslice.prediction.findings import Findings
from midslice.prediction.picker import Picker
from midslice.records import read_metadata, record_bytes
from midslice.stages.predict.jobs import Method, MethodFiles, PickStudies
from midslice.stages.studies.run import ListedStudy, read_batch
from midslice.stages.work import Unit, Work


def run(job: PickStudies, work: Work) -> None:
    studies = read_batch(job.listing, job.batch)
    units = work.missing(Unit(one.indexed.pseudonym, one.key, one) for one in studies)
    if not units:
        return
    picker = open_picker(job.method, job.files)
    picker.load()
    if picker.model and picker.model.device == "cuda":
        work.workers = 1

    def pick(listed: ListedStudy) -> bytes:
        study = listed.indexed.load()
        findings = Findings.of(picker(study))
        if not (findings.lasting or listed.has_unreadable_file):
            raise TransientError(
                f"The disk or network failed on {study.name}. Start the run again, and it goes on "
                "from the finished studies."
            )
        listed.check_unchanged(study)
        return record_bytes(findings)

    work.compute(units, pick)


def read_findings(picks: Results) -> dict[str, Findings]:
    """By pseudonym."""
    files = picks.files()
    return {name: Findings.model_validate(read_metadata(path)) for name, path in files.items()}


def open_picker(method: Method, files: MethodFiles) -> Picker:
    if files.finder and method.finder:
        check_unchanged(files.finder, method.finder)
    if not (method.model and files.model):
        return Picker("sagittal", None, method.at, files.finder)
    from midslice.model.trained import load_model

    if isinstance(method.model, str):
        model = load_model(files.model, device=files.device, weights=files.weights)
        check_unchanged(files.model, method.model)
    else:
        # results/model may still hold an earlier run's, so the files are taken from the store.
        with tempfile.TemporaryDirectory() as folder:
            for name, path in method.model.files().items():
                if name.startswith("model/"):
                    shutil.copyfile(path, Path(folder, name.removeprefix("model/")))
            model = load_model(folder, device=files.device, weights=files.weights)
    if model.saved.card.kind != "slices":
        raise InputError("predict.model classifies pictures. Use `midslice predict` for those.")
    return Picker("model", model, method.at, files.finder)
