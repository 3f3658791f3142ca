"""The jobs that list the labelled data, and check that it can be split."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from midslice.datasets.catalogue import PICTURE_SOURCES, SIMULATORS
from midslice.datasets.detect import holds_slices
from midslice.errors import InputError
from midslice.plan.inventory import Inventory
from midslice.plan.jobs import Cost, Job, KeyedEntry, Local, Results
from midslice.plan.layout import PHANTOMS
from midslice.schema import Schema
from midslice.settings.project import Settings
from midslice.stages.predict.jobs import Method, MethodFiles, PickLabels, plan_picking
from midslice.stages.studies.jobs import PlannedScans, Scans, synthetic_scans, users_scans

# From the public data set: 8,936 pairs for 515 patients.
PAIRS_PER_PATIENT = 17


class DataPaths(Schema):
    root: Path
    labels: Path | None = None


class DataDigests(Schema):
    """What the user's paths held when the run was planned."""

    root: str
    labels: str | None = None


class Simulation(Schema):
    patients: int
    seed: int


class Splitting(Schema):
    """The settings that decide a repeat's split."""

    folds: int
    test_share: float
    common_class_cap: float
    seed: int


class WritePhantom(Job):
    stage, module = "phantom", "phantom"

    simulation: Simulation

    def outside_store(self) -> list[Path]:
        return [PHANTOMS / self.name]


class IngestSlices(Job):
    stage, module = "ingest", "slices"

    data: Local[DataPaths]
    scans: Local[Scans]
    scans_key: str
    labels_digest: str | None
    bad_labels: Literal["stop", "skip"]


class IngestByFinder(IngestSlices):
    """Its label table, if it has one, holds the reviewed labels."""

    module = "finder_labels"

    picks: Results


class PictureSource(Schema):
    reader: KeyedEntry
    origin: DataDigests | Simulation


class IngestPictures(Job):
    stage, module = "ingest", "pictures"

    data: Local[DataPaths | None]
    source: PictureSource
    classes: dict[str, str]
    limit: int | None


class CheckSplits(Job):
    stage, module = "check", "check"

    cohort: Results
    splitting: Splitting
    frozen_features: bool


@dataclass(frozen=True)
class Ingested:
    cohort: IngestSlices | IngestPictures
    check: CheckSplits
    """Long work waits for it."""
    phantoms: Sequence[Job]
    images: int
    """An estimate, as is the next: only ingest knows."""
    patients: int
    labelling: Sequence[Job] = ()
    """The jobs that find labels, where the user gives none."""


def splitting(settings: Settings) -> Splitting:
    shared = settings.evaluation.model_dump(include={"test_share", "common_class_cap", "seed"})
    return Splitting(**shared, folds=settings.search.folds)


def plan_ingest(settings: Settings, inventory: Inventory) -> Ingested:
    data, phantom = settings.data, settings.phantom
    simulation = Simulation(patients=phantom.patients, seed=phantom.seed)
    table = data.reviewed if data.by_finder else data.labels
    setting = "data.reviewed" if data.by_finder else "data.labels"
    labels = inventory.add(setting, table).digest if table else None
    if data.root is None and phantom.kind != "lumbar":
        source = PictureSource(reader=SIMULATORS[phantom.kind], origin=simulation)
        return _pictures(settings, source, None, phantom.patients)
    if data.root is None:
        cost = Cost(0.6 * phantom.patients, phantom.patients)
        writer = WritePhantom(title="cohort", simulation=simulation, cost=cost)
        return _slices(settings, synthetic_scans(settings, writer), table, labels)

    found = users_scans(inventory, "data.root", data.root, settings.reading)
    kind = data.source
    if kind == "auto" and "data.root" in inventory.absent:
        kind = inventory.recorded.source or "slices"
    elif kind == "auto":
        kind = "slices" if holds_slices(data.root, table) else "pictures"
    inventory.source = kind
    if kind == "slices":
        return _slices(settings, found, table, labels)
    digests = DataDigests(root=inventory.inputs["data.root"].digest, labels=labels)
    source = PictureSource(reader=PICTURE_SOURCES[kind], origin=digests)
    return _pictures(settings, source, DataPaths(root=data.root, labels=table), found.files)


def _slices(
    settings: Settings, found: PlannedScans, table: Path | None, labels_digest: str | None
) -> Ingested:
    data, files = settings.data, found.files
    for name in ("classes", "limit", "preprocess"):
        if getattr(data, name) != type(data).model_fields[name].default:
            raise InputError(f"data.{name} applies to pictures, and this data set holds slices.")
    cohort = IngestSlices(
        title="studies",
        data=DataPaths(root=found.scans.root, labels=table),
        scans=found.scans,
        scans_key=found.key,
        labels_digest=labels_digest,
        bad_labels=data.bad_labels,
        after=Results.of(*found.phantoms),
        cost=Cost(files / 2000, files, 300 + files / 200),
    )
    labelling: list[Job] = []
    if data.by_finder:
        listing, picks = plan_picking(PickLabels, found, Method(), MethodFiles())
        labelling = [listing, *picks]
        cohort = IngestByFinder(**dict(cohort), picks=Results.of(*picks))
    check, images = _check(settings, cohort), found.studies * PAIRS_PER_PATIENT
    return Ingested(cohort, check, found.phantoms, images, found.studies, labelling)


def _pictures(
    settings: Settings, source: PictureSource, paths: DataPaths | None, files: int
) -> Ingested:
    if settings.data.by_finder:
        raise InputError(
            "data.labels is sagittal, which needs scans. This data set holds pictures."
        )
    count = settings.data.limit or files
    cohort = IngestPictures(
        title="pictures",
        data=paths,
        source=source,
        classes=settings.data.classes,
        limit=settings.data.limit,
        cost=Cost(count / 500),
    )
    return Ingested(cohort, _check(settings, cohort), [], count, count)


def _check(settings: Settings, cohort: Job) -> CheckSplits:
    return CheckSplits(
        title="splits",
        cohort=Results.of(cohort),
        splitting=splitting(settings),
        frozen_features="features" in settings.grid.methods,
    )
