"""The jobs that list the labelled data, and check that it can be split."""

from dataclasses import dataclass
from math import ceil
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
from midslice.settings.reading import Reading

# From the public data set: 48,345 files and 8,936 pairs for 515 patients.
FILES_PER_PATIENT = 94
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


class IngestSlices(Job):
    stage, module = "ingest", "slices"

    data: Local[DataPaths]
    digests: DataDigests | None = None
    phantom: Results = Results()
    """The job that writes the data, where it is synthetic."""
    reading: Reading
    bad_labels: Literal["stop", "skip"]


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
    phantoms: list[WritePhantom]
    images: int
    """An estimate, as is the next: only ingest knows."""
    patients: int


def splitting(settings: Settings) -> Splitting:
    shared = settings.evaluation.model_dump(include={"test_share", "common_class_cap", "seed"})
    return Splitting(**shared, folds=settings.search.folds)


def plan_ingest(settings: Settings, inventory: Inventory) -> Ingested:
    data, phantom = settings.data, settings.phantom
    simulation = Simulation(patients=phantom.patients, seed=phantom.seed)
    if data.root is None and phantom.kind != "lumbar":
        source = PictureSource(reader=SIMULATORS[phantom.kind], origin=simulation)
        return _pictures(settings, source, None, phantom.patients)
    if data.root is None:
        cost = Cost(0.4 * phantom.patients, phantom.patients)
        writer = WritePhantom(title="cohort", simulation=simulation, cost=cost)
        paths = DataPaths(root=PHANTOMS / writer.name)
        return _slices(settings, paths, None, [writer], phantom.patients * FILES_PER_PATIENT)

    root = inventory.add("data.root", data.root)
    labels = inventory.add("data.labels", data.labels).digest if data.labels else None
    if not root.files:
        raise InputError(f"data.root is {data.root}, which holds no files.")
    paths = DataPaths(root=data.root, labels=data.labels)
    digests = DataDigests(root=root.digest, labels=labels)
    kind = data.source
    if kind == "auto" and "data.root" in inventory.absent:
        kind = inventory.recorded.facts["source"]
    elif kind == "auto":
        kind = "slices" if holds_slices(data.root, data.labels) else "pictures"
    inventory.facts["source"] = kind
    if kind == "slices":
        return _slices(settings, paths, digests, [], root.files)
    source = PictureSource(reader=PICTURE_SOURCES[kind], origin=digests)
    return _pictures(settings, source, paths, root.files)


def _slices(
    settings: Settings,
    paths: DataPaths,
    digests: DataDigests | None,
    phantoms: list[WritePhantom],
    files: int,
) -> Ingested:
    data = settings.data
    for name in ("classes", "limit", "preprocess"):
        if getattr(data, name) != type(data).model_fields[name].default:
            raise InputError(f"data.{name} applies to pictures, and this data set holds slices.")
    cohort = IngestSlices(
        title="studies",
        data=paths,
        digests=digests,
        phantom=Results.of(*phantoms),
        reading=settings.reading,
        bad_labels=data.bad_labels,
        cost=Cost(files / 2000, files, 300 + files / 200),
    )
    patients = ceil(files / FILES_PER_PATIENT)
    check = _check(settings, cohort)
    return Ingested(cohort, check, phantoms, patients * PAIRS_PER_PATIENT, patients)


def _pictures(
    settings: Settings, source: PictureSource, paths: DataPaths | None, files: int
) -> Ingested:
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
