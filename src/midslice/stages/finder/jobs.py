"""The job that trains the disc finder, and the one that measures it on the test patients."""

from pathlib import Path
from typing import Literal

from midslice import __version__
from midslice.errors import InputError
from midslice.plan.inventory import Inventory, check_unchanged
from midslice.plan.jobs import MOST_THREADS, Cost, Job, Local, Results
from midslice.settings.project import Settings
from midslice.stages.features.jobs import Precision, precision

FOLDER = "trained-finder"
# On one core that has bfloat16.
SECONDS_PER_CROP = 0.009


class FinderJob(Job):
    stage = "finder"

    data: Local[list[Path]]
    negatives: Local[list[Path]]
    data_digests: list[str]
    negative_digests: list[str]

    def check_input(self) -> None:
        digests = [*self.data_digests, *self.negative_digests]
        for folder, digest in zip([*self.data, *self.negatives], digests, strict=True):
            if not folder.is_dir():
                raise InputError(f"The finder needs the folder {folder}, which is absent.")
            check_unchanged(folder, digest)


class TrainFinder(FinderJob):
    module = "train"

    steps: int
    batch_size: int
    learning_rate: float
    seed: int
    precision: Precision
    device: Local[Literal["auto", "cpu", "cuda"]]


class MeasureFinder(FinderJob):
    module = "measure"

    trained: Results
    version: str
    """Its tables state this, so it is part of the key."""


def plan_finder(settings: Settings, inventory: Inventory) -> list[Job]:
    finder = settings.finder
    if not finder.data:
        return []

    def digests(setting: str, folders: list[Path]) -> list[str]:
        return [inventory.add(f"{setting}[{at}]", path).digest for at, path in enumerate(folders)]

    data, negatives = (
        digests("finder.data", finder.data),
        digests("finder.negatives", finder.negatives),
    )
    seconds = SECONDS_PER_CROP * finder.steps * finder.batch_size
    train = TrainFinder(
        title="train",
        **finder.model_dump(),
        data_digests=data,
        negative_digests=negatives,
        precision=precision(settings),
        device=settings.compute.device,
        cost=Cost(seconds, MOST_THREADS, megabytes=3000, uses_network=True),
    )
    measure = MeasureFinder(
        title="measure",
        data=finder.data,
        negatives=finder.negatives,
        data_digests=data,
        negative_digests=negatives,
        trained=Results.of(train),
        version=__version__,
        cost=Cost(20),
    )
    return [train, measure]
