"""What the user's input holds, as content hashes.

A listing names files, so it stays on this machine. Only its digest is versioned, and that
stands in for input that is absent, as in a clone.
"""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ConfigDict
from rich.console import Console
from rich.progress import track

from midslice.errors import InputError
from midslice.files import file_digest, json_bytes, key_of, read_json, write_whole
from midslice.plan.layout import LISTINGS, RECORDED_INPUTS
from midslice.scans.files import walk
from midslice.scans.readers.archives import is_archive, members, open_file
from midslice.schema import Schema

FILES_WORTH_A_PROGRESS_BAR = 2000
UNREADABLE, DAMAGED = "unreadable", "damaged"
# The public data sets' label tables and images are read with these beside them.
COMPANION_TABLES = ("t1_subfolders.csv", "t2_subfolders.csv", "train_series_descriptions.csv")


class ChangedInput(OSError):
    """Not a fault of one study, so it is never stored as that study's result."""

    def __str__(self) -> str:
        return f"{self.args[0]} changed during the run. Start the run again."


class Input(Schema):
    where: str
    """A hash of the path as written, which tells absent input from a mistyped path."""
    digest: str
    files: int


class RecordedInputs(Schema):
    model_config = ConfigDict(extra="ignore")

    inputs: dict[str, Input] = {}
    source: str | None = None
    """The kind of data that data.root was seen to hold."""


def _recorded() -> RecordedInputs:
    return RecordedInputs.read(RECORDED_INPUTS) if RECORDED_INPUTS.exists() else RecordedInputs()


@dataclass
class Inventory:
    """The inputs that a plan uses, by the setting that names them."""

    inputs: dict[str, Input] = field(default_factory=dict)
    source: str | None = None
    absent: list[str] = field(default_factory=list)
    recorded: RecordedInputs = field(default_factory=_recorded)

    def add(self, setting: str, path: Path) -> Input:
        where, earlier = key_of(str(path)), self.recorded.inputs.get(setting)
        if path.exists():
            digest, files = take_stock(path)
            self.inputs[setting] = Input(where=where, digest=digest, files=files)
        elif (Path(os.environ.get("DVC_ROOT", "")) / path).exists():
            # The record would stand in for input that may have changed since.
            raise InputError(
                f"{setting} is {path}, which DVC's temporary copy of the project lacks. "
                "For `dvc exp run --temp` or `--queue`, give an absolute path."
            )
        elif earlier and earlier.where == where:
            self.inputs[setting] = earlier
            self.absent.append(setting)
        else:
            raise InputError(f"{setting} is {path}, which does not exist ({path.absolute()}).")
        return self.inputs[setting]

    def record(self) -> RecordedInputs:
        return RecordedInputs(inputs=dict(sorted(self.inputs.items())), source=self.source)


def take_stock(path: Path) -> tuple[str, int]:
    """The digest of a file or folder, and its number of files."""
    listing = list_files(path)
    tables = path.parent.iterdir() if path.is_file() or path.name == "train_images" else ()
    companions = sorted(other for other in tables if other.name.lower() in COMPANION_TABLES)
    return key_of(listing, [file_digest(other) for other in companions]), len(listing)


def check_unchanged(path: Path, digest: str) -> None:
    """Refuse to store what came of edited input under the key of the old."""
    if take_stock(path)[0] != digest:
        raise ChangedInput(path)


def list_files(root: Path) -> dict[str, str]:
    """Each file's SHA-256 by its relative path, and that of each member of an archive.

    Only files that have changed are read.
    """
    if root.is_dir() and Path.cwd().resolve().is_relative_to(root.resolve()):
        raise InputError(f"{root} holds this project, whose results would count as its input.")
    cache = LISTINGS / f"{key_of(str(root.resolve()), 'members')}.json"
    known = read_json(cache) if cache.exists() else {}
    marks = dict(_marks(root))
    changed = [name for name, mark in marks.items() if known.get(name, [None])[0] != mark]
    with ThreadPoolExecutor() as pool:
        digests = track(
            pool.map(lambda name: _digests(root, root / name), changed),
            "Hashing the input",
            total=len(changed),
            console=Console(stderr=True),
            disable=len(changed) < FILES_WORTH_A_PROGRESS_BAR,
        )
        known |= {n: [marks[n], found] for found, n in zip(digests, changed, strict=True)}
    if changed:
        # A file that could not be read is tried again next time.
        read = {name: known[name] for name in marks if UNREADABLE not in known[name][1].values()}
        write_whole(cache, json_bytes(read))
    return dict(sorted(pair for name in marks for pair in known[name][1].items()))


def content_digest(path: Path) -> str:
    """The SHA-256 of a file, or of an archive's member."""
    with open_file(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def name_in(root: Path, path: Path) -> str:
    return "/".join(path.parts[len(root.parts) :])


def _marks(root: Path) -> Iterator[tuple[str, str]]:
    for path in walk(root):
        if path.is_file():
            stat = path.stat()
            # The change time gives away a replacement that kept the size and modification time.
            yield name_in(root, path), f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _digests(root: Path, file: Path) -> dict[str, str]:
    try:
        paths = members(file) if is_archive(file) else [file]
    except OSError:
        return {name_in(root, file): UNREADABLE}
    return {name_in(root, path): _digest(path) for path in paths}


def _digest(path: Path) -> str:
    try:
        return content_digest(path)
    except InputError:
        return DAMAGED
    except OSError:
        return UNREADABLE
