"""The user's files, found again by their content: results never hold a path."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from midslice.errors import InputError
from midslice.files import file_digest, key_of, read_json
from midslice.plan.inventory import ChangedInput, check_unchanged, list_files
from midslice.plan.layout import PSEUDONYMS
from midslice.stages.job import RunningJob
from midslice.tables import read_table, write_table


class Scans:
    def __init__(self, job: RunningJob) -> None:
        self.root = Path(job.local["root"])
        self.labels = Path(job.local["labels"]) if job.local["labels"] else None
        for setting, path in (("data.root", self.root), ("data.labels", self.labels)):
            if path and not path.exists():
                raise InputError(f"This step needs the data, and {setting} ({path}) is absent.")
        self._planned = job.spec
        self._digests = list_files(self.root)
        self._names = {digest: name for name, digest in self._digests.items()}

    def __contains__(self, digest: str) -> bool:
        return digest in self._names

    def digest(self, path: Path) -> str:
        return self._digests["/".join(path.absolute().relative_to(self.root.absolute()).parts)]

    def path(self, digest: str) -> Path:
        path = self.root / self._names.get(digest, "")
        if not path.is_file() or file_digest(path) != digest:
            raise ChangedInput(self.root)
        return path

    def check_unchanged(self) -> None:
        for role, path in (("root", self.root), ("labels", self.labels)):
            if path and role in self._planned:
                check_unchanged(path, self._planned[role])


def shard_of(job: RunningJob) -> list[dict[str, Any]]:
    """This job's share of the cohort's items."""
    number, count = job.spec["shard"]
    items = read_json(job.input("cohort"))["items"]
    return [item for item in items if int(key_of(item["name"]), 16) % count == number]


def write_pseudonyms(rows: Iterable[tuple[str, str]]) -> None:
    """Earlier rows stay: going back to earlier data runs no ingest that could write them again."""
    columns = {"pseudonym": (), "name": ()}
    earlier = read_table(PSEUDONYMS, columns) if PSEUDONYMS.exists() else []
    every = [*rows, *((row["pseudonym"], row["name"]) for row in earlier)]
    write_table(PSEUDONYMS, list(columns), dict.fromkeys(every))
