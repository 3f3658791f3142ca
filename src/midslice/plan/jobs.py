"""A job: a batch of work, named by a key of all that its results depend on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, ClassVar, Self, TypeVar

from pydantic import AfterValidator, JsonValue

from midslice.entries import Entry
from midslice.files import key_of
from midslice.plan.code import code_key, sources
from midslice.plan.layout import MANIFEST_PREFIX, STORE, slug
from midslice.plan.store import Manifest
from midslice.schema import Schema, parts_of

MOST_THREADS = 8
SECONDS_WORTH_A_THREAD = 3

Value = TypeVar("Value")
LOCAL, BATCH = "local", "batch"

Local = Annotated[Value, LOCAL]
"""A field that changes no result, such as a path or the device. It is in no key."""
Batch = Annotated[Value, BATCH]
"""A field that says which units a job holds. It is in the job's key, but not in its units'."""


def _with_code(entry: Entry) -> Entry:
    return entry if entry.code else replace(entry, code=code_key(entry.target))


KeyedEntry = Annotated[Entry, AfterValidator(_with_code)]
"""A catalogue entry whose code is in the key."""


@dataclass(frozen=True)
class Cost:
    """Rough needs, for the scheduler and for the estimate that a user sees."""

    seconds: float = 1
    """On one core."""
    units: int = 1
    """Pieces that can run side by side."""
    megabytes: float = 500
    """For each thread."""
    uses_network: bool = False

    @property
    def threads(self) -> int:
        return max(1, min(MOST_THREADS, self.units, int(self.seconds / SECONDS_WORTH_A_THREAD)))


class Results(Schema):
    """The results of earlier jobs. A field of this type makes its job wait for them."""

    manifests: tuple[str, ...] = ()

    @classmethod
    def of(cls, *jobs: "Job") -> Self:
        return cls(manifests=tuple(job.manifest for job in jobs))

    def files(self) -> dict[str, Path]:
        """By the name of their unit."""
        return {
            name: manifest.with_name(file)
            for manifest in map(Path, self.manifests)
            for name, file in Manifest.read(manifest).units.items()
        }

    def file(self) -> Path:
        (only,) = self.files().values()
        return only


class Job(Schema):
    """A subclass's fields are its settings and inputs. Its `run` is given nothing else.

    Each field is in the key of the job and of its units, unless it is `Local` or `Batch`.
    `Results` are in the job's key, and each unit names those of them that it reads.
    """

    stage: ClassVar[str]
    module: ClassVar[str]
    """The module beside the job's class whose `run(job, work)` does the work."""

    title: Local[str]
    cost: Local[Cost] = Cost()
    after: Local[Results] = Results()
    """Jobs that must finish first but decide nothing in the result, such as a download."""

    @property
    def target(self) -> str:
        return f"{type(self).__module__.rpartition('.')[0]}.{self.module}"

    @cached_property
    def name(self) -> str:
        return f"{slug(self.title)}.{self._key(self._marked(LOCAL))}"

    @cached_property
    def manifest(self) -> str:
        """The file that lists the job's results. The job is done exactly when it exists."""
        return f"{STORE}/{self.stage}/{MANIFEST_PREFIX}{self.name}.json"

    @cached_property
    def needs(self) -> list[str]:
        """The manifests of the jobs that this one waits for."""
        return sorted({path for part in parts_of(self, Results) for path in part.manifests})

    def outside_store(self) -> list[Path]:
        """What the job also writes elsewhere. It is run again if any of this is missing."""
        return []

    def planned(self, needs: list[str]) -> "PlannedJob":
        fields = type(self).model_fields
        inputs = {n for n, f in fields.items() if f.annotation in (Results, dict[str, Results])}
        targets = {self.target, *(entry.target for entry in parts_of(self, Entry))}
        return PlannedJob(
            kind=f"{type(self).__module__}:{type(self).__name__}",
            fields=self.model_dump(mode="json"),
            manifest=Path(self.manifest),
            shared_key=self._key(self._marked(LOCAL) | self._marked(BATCH) | inputs),
            sources={name: sha for target in targets for name, sha in sources(target).items()},
            needs=needs,
            cost=self.cost,
        )

    def _key(self, left_out: set[str]) -> str:
        return key_of(code_key(self.target), self.model_dump(mode="json", exclude=left_out))

    def _marked(self, mark: str) -> set[str]:
        return {name for name, field in type(self).model_fields.items() if mark in field.metadata}


class PlannedJob(Schema):
    """The file that the main process writes for a job, so that the job never reads params.yaml."""

    kind: str
    fields: dict[str, JsonValue]
    manifest: Path
    shared_key: str
    """Of the code and settings that all the job's units depend on."""
    sources: dict[str, str]
    needs: list[str]
    cost: Cost

    def job(self) -> Job:
        return resolve_name(self.kind).model_validate(self.fields)


def batches(numbers: range, size: int) -> Iterator[range]:
    return (numbers[start : start + size] for start in range(0, len(numbers), size))
