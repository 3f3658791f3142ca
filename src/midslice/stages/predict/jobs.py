"""The jobs that pick an archive's slices in batches, and merge the batches."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Literal

from midslice import __version__
from midslice.errors import InputError
from midslice.files import key_of
from midslice.learners.catalogue import LEARNERS
from midslice.plan.inventory import Inventory
from midslice.plan.jobs import Batch, Cost, Job, KeyedEntry, Local, Results
from midslice.plan.layout import MODEL, PICKS, SYNTHETIC_PICKS
from midslice.schema import Schema
from midslice.settings.predict import ExportName
from midslice.settings.project import Settings
from midslice.stages.studies.jobs import (
    ListStudies,
    PlannedScans,
    Scans,
    synthetic_scans,
    users_scans,
)
from midslice.training.catalogue import METHODS

STUDIES_PER_BATCH = 200
# Rough seconds on one core, for one study.
FINDER_SECONDS, MODEL_SECONDS, REVIEW_SECONDS = 0.2, 2, 0.5


class Method(Schema):
    """All that decides a study's picks, beside the study."""

    at: Literal["centre", "canal"] = "centre"
    finder: str | None = None
    """The digest of a site's own weights."""
    model: str | Results | None = None
    """The digest of a model's folder, or the job that fits the project's model."""
    model_code: list[KeyedEntry] = []
    """Whatever a model may call: only the model knows which."""


class MethodFiles(Schema):
    finder: Path | None = None
    model: Path | None = None
    weights: list[Path] = []
    device: Literal["auto", "cpu", "cuda"] = "cpu"


class PickStudies(Job):
    stage, module = "predict", "pick"

    listing: Local[Results]
    scans_key: Batch[str]
    batch: Batch[int]
    batches: Batch[int]
    method: Method
    files: Local[MethodFiles]


class PickLabels(PickStudies):
    """The finder's picks for the training studies."""

    stage = "ingest"


class MergePicks(Job):
    stage, module = "predict", "merge"

    picks: Results
    scans: Local[Scans]
    method: Method
    files: Local[MethodFiles]
    labels: Local[Path | None]
    labels_digest: str | None
    exports: list[ExportName]
    neighbours: int
    review: bool
    folder: Local[Path]
    version: str
    """Its tables state this, so it is part of the key."""

    def marker(self, name: str) -> Path:
        """It says that the folder holds this job's output, for the scans where they now lie."""
        return self.folder / ".progress" / f"job-{key_of(name, str(self.scans.root))}"

    def outside_store(self) -> list[Path]:
        # A clone without the scans cannot write the folder, and has no use for it.
        wanted = [self.marker(self.name), self.folder / "selections.csv"]
        wanted += [self.folder / "review.html"] if self.review else []
        return wanted if self.scans.root.exists() else []


def plan_picking(
    kind: type[PickStudies],
    archive: PlannedScans,
    method: Method,
    files: MethodFiles,
    batches: int | None = None,
    after: Sequence[Job] = (),
) -> tuple[ListStudies, list[PickStudies]]:
    count = batches or ceil(archive.studies / STUDIES_PER_BATCH)
    listing = archive.listing(count)
    studies = ceil(archive.studies / count)
    cost = Cost(studies * FINDER_SECONDS, studies)
    if method.model:
        cost = Cost(studies * MODEL_SECONDS, studies, 2000, uses_network=True)
    return listing, [
        kind(
            title=f"picks, batch {batch + 1} of {count}",
            listing=Results.of(listing),
            scans_key=archive.key,
            batch=batch,
            batches=count,
            method=method,
            files=files,
            after=Results.of(*archive.phantoms, *after),
            cost=cost,
        )
        for batch in range(count)
    ]


def plan_predict(settings: Settings, inventory: Inventory, experiment: list[Job]) -> list[Job]:
    """With no predict.root, the synthetic cohort is picked, if the experiment uses one."""
    predict, phantoms = settings.predict, [job for job in experiment if job.stage == "phantom"]
    if predict.root:
        # A sheet names the studies of one folder.
        shared = settings.data.root in (None, predict.root) and settings.reading.sample_sheet
        sheet = predict.sample_sheet or shared or None
        reading = settings.reading.model_copy(update={"sample_sheet": sheet})
        archive = users_scans(inventory, "predict.root", predict.root, reading)
    elif phantoms:
        archive = synthetic_scans(settings, phantoms[0])
    else:
        return []
    method = _method(settings, inventory, experiment)
    files = MethodFiles(
        finder=predict.finder,
        model=predict.model,
        weights=list(settings.features.weights.values()),
        device=settings.compute.device,
    )
    downloads = [job for job in experiment if job.stage == "weights" and predict.model]
    listing, picks = plan_picking(PickStudies, archive, method, files, predict.batches, downloads)
    merge = MergePicks(
        title="merge",
        picks=Results.of(*picks),
        scans=archive.scans,
        method=method,
        files=files,
        labels=predict.labels,
        labels_digest=predict.labels and inventory.add("predict.labels", predict.labels).digest,
        exports=sorted(predict.exports),
        neighbours=predict.neighbours,
        review=predict.review,
        folder=PICKS if predict.root else SYNTHETIC_PICKS,
        version=__version__,
        after=Results.of(*archive.phantoms),
        cost=Cost(archive.studies * REVIEW_SECONDS, archive.studies, 600 + archive.studies / 20),
    )
    return [listing, *picks, merge]


def _method(settings: Settings, inventory: Inventory, experiment: list[Job]) -> Method:
    predict = settings.predict
    finder = predict.finder and inventory.add("predict.finder", predict.finder).digest
    if predict.model is None:
        return Method(at=predict.at, finder=finder)
    model: str | Results
    if predict.model.resolve() != MODEL.resolve():
        model = inventory.add("predict.model", predict.model).digest
    elif experiment and "patient" in settings.evaluation.protocols:
        model = Results.of(*(job for job in experiment if job.stage == "model"))
    else:
        raise InputError(
            f"predict.model is {MODEL}, but these settings train no model. To keep using one that "
            "was trained earlier, copy its folder out of results, and name the copy."
        )
    return Method(finder=finder, model=model, model_code=[*LEARNERS.values(), *METHODS.values()])
