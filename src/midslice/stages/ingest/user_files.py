"""The user's files, found again by their content: results never hold a path."""

from collections.abc import Iterable
from pathlib import Path

from midslice.errors import InputError, TransientError, attempt
from midslice.plan.inventory import (
    UNREADABLE,
    ChangedInput,
    check_unchanged,
    content_digest,
    list_files,
    name_in,
)
from midslice.plan.layout import PSEUDONYMS
from midslice.scans.study import Study
from midslice.stages.ingest.jobs import DataDigests, DataPaths
from midslice.stages.studies.jobs import Scans
from midslice.tables import read_table, write_table


class UserFiles:
    def __init__(self, paths: DataPaths) -> None:
        self.root, self.labels = paths.root, paths.labels
        for path in (self.root, self.labels):
            if path and not path.exists():
                raise InputError(f"This step needs the data, and {path} is absent.")
        self._digests = list_files(self.root)
        self._names = {digest: name for name, digest in self._digests.items()}

    def __contains__(self, digest: str) -> bool:
        return digest in self._names

    def digest(self, path: Path) -> str:
        """A folder that cannot be listed, or a link that leads nowhere, has none."""
        return self._digests.get(name_in(self.root.absolute(), path.absolute()), UNREADABLE)

    def check_read(self, study: Study) -> None:
        """Stop at a passing failure, unless the planner met it too, so that it is in the key."""
        for file in study.skipped:
            if file.transient and self.digest(file.path) != UNREADABLE:
                raise TransientError(f"{file.path}: {file.reason}. Start the run again.")

    def path(self, digest: str) -> Path:
        path = self.root / self._names.get(digest, "")
        if digest not in self._names or attempt(content_digest, path) != digest:
            raise ChangedInput(self.root)
        return path

    def check_unchanged(self, planned: DataDigests) -> None:
        for path, digest in ((self.root, planned.root), (self.labels, planned.labels)):
            if path and digest:
                check_unchanged(path, digest)


def check_scans_unchanged(scans: Scans) -> None:
    if not scans.root.exists():
        raise InputError(f"This step needs the data, and {scans.root} is absent.")
    if scans.digest:
        check_unchanged(scans.root, scans.digest)
    if scans.sheet_digest and scans.reading.sample_sheet:
        check_unchanged(scans.reading.sample_sheet, scans.sheet_digest)


def write_pseudonyms(rows: Iterable[tuple[str, str]]) -> None:
    """Earlier rows stay: going back to earlier data runs no ingest that could write them again."""
    columns = {"pseudonym": (), "name": ()}
    earlier = read_table(PSEUDONYMS, columns) if PSEUDONYMS.exists() else []
    every = [*rows, *((row["pseudonym"], row["name"]) for row in earlier)]
    write_table(PSEUDONYMS, list(columns), dict.fromkeys(every))
