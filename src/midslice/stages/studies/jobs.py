"""A folder of scans as jobs know it, and the job that lists its studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from midslice.errors import InputError
from midslice.files import key_of
from midslice.plan.inventory import Inventory
from midslice.plan.jobs import Cost, Job, Results
from midslice.plan.layout import PHANTOMS
from midslice.schema import Schema
from midslice.settings.project import Settings
from midslice.settings.reading import Reading

# From the public data set: 48,345 files for 515 patients.
FILES_PER_STUDY = 94


class Scans(Schema):
    """Where scans lie, how their series are recognised, and what was there at planning."""

    root: Path
    reading: Reading
    digest: str | None = None
    """None for the synthetic cohort."""
    sheet_digest: str | None = None


class ListStudies(Job):
    """Its results name files, so they stay in the local store."""

    stage, module = "studies", "run"

    scans: Scans
    phantom: Results
    batches: int


@dataclass(frozen=True)
class PlannedScans:
    scans: Scans
    files: int
    phantoms: Sequence[Job] = ()

    @property
    def studies(self) -> int:
        """An estimate."""
        return ceil(self.files / FILES_PER_STUDY)

    @property
    def key(self) -> str:
        """The same wherever the scans lie."""
        paths = {"root": True, "reading": {"sample_sheet": True}}
        contents = self.scans.model_dump(mode="json", exclude=paths)  # type: ignore[arg-type]
        return key_of(contents, [job.name for job in self.phantoms])

    def listing(self, batches: int) -> ListStudies:
        return ListStudies(
            title="listing",
            scans=self.scans,
            phantom=Results.of(*self.phantoms),
            batches=batches,
            cost=Cost(self.files / 1000, self.files, 400 + self.files / 2000),
        )


def users_scans(inventory: Inventory, setting: str, root: Path, reading: Reading) -> PlannedScans:
    found, sheet = inventory.add(setting, root), reading.sample_sheet
    if not found.files:
        raise InputError(f"{setting} is {root}, which holds no files.")
    scans = Scans(
        root=root.absolute(),
        reading=reading,
        digest=found.digest,
        sheet_digest=sheet and inventory.add(f"The sample sheet of {setting}", sheet).digest,
    )
    return PlannedScans(scans, found.files)


def synthetic_scans(settings: Settings, phantom: Job) -> PlannedScans:
    reading = settings.reading.model_copy(update={"sample_sheet": None})
    scans = Scans(root=(PHANTOMS / phantom.name).absolute(), reading=reading)
    return PlannedScans(scans, settings.phantom.patients * FILES_PER_STUDY, [phantom])
