"""How a running job stores its results, and skips those that exist."""

import hashlib
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from pydantic_core import to_jsonable_python

from midslice import __version__
from midslice.files import KEY_DIGITS, key_of, write_whole
from midslice.parallel import forked_map
from midslice.plan.layout import MANIFEST_PREFIX, TIMINGS, slug
from midslice.plan.store import Manifest

SECONDS_BETWEEN_REPORTS = 15

Task = TypeVar("Task")


@dataclass(frozen=True)
class Unit(Generic[Task]):
    """A piece of work that is kept on its own, such as a study or a repeat."""

    name: str
    depends_on: object
    """The inputs that it reads, and its part of the job's `Batch` fields. The job's code and
    other settings are in its key already. A result's path will do, since it ends in a key."""
    task: Task

    @cached_property
    def key(self) -> str:
        return key_of(to_jsonable_python(self.depends_on))


class Work:
    def __init__(self, title: str, manifest: Path, shared_key: str, workers: int) -> None:
        self.workers = workers
        self.name = manifest.stem.removeprefix(MANIFEST_PREFIX)
        self._title, self._manifest, self._shared_key = title, manifest, shared_key
        self._units: dict[str, str] = {}
        self._stable: dict[str, str] = {}

    def path(self, unit: Unit) -> Path:
        key = key_of(self._shared_key, unit.key)
        return self._manifest.with_name(f"{slug(unit.name)}.{key}.safetensors")

    def missing(self, units: Iterable[Unit[Task]]) -> list[Unit[Task]]:
        """Enter the units as this job's results, and give those that are not yet computed."""
        paths = [(unit, self.path(unit)) for unit in units]
        self._units |= {unit.name: path.name for unit, path in paths}
        missing = [unit for unit, path in paths if not path.exists()]
        self.say(f"{len(missing)} to compute, {len(paths) - len(missing)} kept")
        return missing

    def compute(
        self, units: list[Unit[Task]], make: Callable[[Task], bytes], timed: bool = False
    ) -> None:
        """Store `make(unit.task)` for each unit, as soon as it is done."""

        def work(number: int) -> None:
            start = time.perf_counter()
            content = make(units[number].task)
            if timed:
                # Apart from the results, which must be equal from run to run.
                seconds = str(time.perf_counter() - start).encode()
                write_whole(TIMINGS / self.path(units[number]).stem, seconds)
            self.store(units[number], content)

        reported = time.monotonic()
        for done, _ in enumerate(forked_map(work, range(len(units)), self.workers), 1):
            if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
                self.say(f"{done} of {len(units)}")
                reported = time.monotonic()

    def store(self, unit: Unit, content: bytes) -> None:
        write_whole(self.path(unit), content, read_only=True)

    def put(self, name: str, content: bytes, suffix: str = ".json") -> None:
        """Store a result that is quick to make, under the hash of its content."""
        digest = hashlib.sha256(content).hexdigest()[:KEY_DIGITS]
        path = self._manifest.with_name(f"{slug(name)}.{digest}{suffix}")
        if not path.exists():
            write_whole(path, content, read_only=True)
        self._units[name] = path.name

    def publish(self, name: str, content: bytes) -> None:
        """Like `put`, for a file that also appears as results/NAME."""
        self.put(name, content, Path(name).suffix)
        self._stable[name] = self._units[name]

    def finish(self) -> None:
        manifest = Manifest(units=self._units, stable=self._stable, midslice=__version__)
        write_whole(self._manifest, manifest.to_bytes(), read_only=True)

    def say(self, message: str) -> None:
        print(f"{self._title}: {message}", file=sys.stderr)
