"""The output folder of a command: never inside the input, and never overwritten unasked."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from midslice.errors import InputError
from midslice.files import json_bytes, key_of, names_in, read_json, remove, write_whole

PROGRESS = ".progress"
RUN = "run.json"
LOCK = "lock"
OUTPUTS = ("selections.csv", "predictions.csv", "skipped.csv", "review.html", "review")
EXPORT_FOLDERS = ("files", "nifti", "key-objects")


def check_apart(out: Path, *inputs: Path) -> None:
    for given in inputs:
        if out.resolve().is_relative_to(given.resolve()):
            raise InputError(f"{out} lies in the input, {given}, which is never written to.")
        if given.resolve().is_relative_to(out.resolve()):
            raise InputError(f"{out} holds the input, {given}. Give an output folder of its own.")


def check_empty(out: Path) -> None:
    if out.is_file() or names_in(out):
        raise InputError(f"{out} is not empty. Give a new folder.")


class Journal:
    """The finished parts of one run, from which it resumes."""

    def __init__(self, out: Path, run: dict[str, Any], overwrite: bool) -> None:
        self._out, self._run, self._overwrite = out, run, overwrite

    def begin(self) -> None:
        """Call once the model and input have proved usable, so that a mistake destroys nothing."""
        if self._overwrite:
            results = [self._out / name for name in (*OUTPUTS, *EXPORT_FOLDERS)]
            parts = [path for path in (self._out / PROGRESS).glob("*.json") if path.name != RUN]
            for path in (*parts, *results):
                remove(path)
        write_whole(self._out / PROGRESS / RUN, json_bytes(self._run))

    def entry(self, files: Iterable[Path], part: Any = None) -> Path:
        """Where the result of this part and these very files is kept."""
        marks = [(str(file), (stat := file.stat()).st_size, stat.st_ctime_ns) for file in files]
        return self._out / PROGRESS / f"{key_of(part, marks)}.json"

    def recall(self, entry: Path) -> dict[str, Any]:
        """Empty if there is no result, or a file that it `wrote` has gone."""
        result = dict(read_json(entry)) if entry.exists() else {}
        whole = all((self._out / name).is_file() for name in result.get("wrote", ()))
        return result if whole else {}

    def keep(self, entry: Path, result: dict[str, Any]) -> None:
        # A failure may pass, as when a network drive comes back.
        if not result["failed"]:
            write_whole(entry, json_bytes(result))


@contextmanager
def claimed(out: Path, run: dict[str, Any], overwrite: bool) -> Iterator[Journal]:
    """Start or resume the run that `run` describes."""
    if out.is_file():
        raise InputError(f"{out} is a file. Give a folder for the output.")
    record = out / PROGRESS / RUN
    resuming = record.exists() and read_json(record) == run
    held = names_in(out) - {PROGRESS} or names_in(out / PROGRESS) - {RUN, LOCK}
    if held and not record.exists():
        raise InputError(f"{out} holds files that midslice did not write. Give a new folder.")
    if held and not (resuming or overwrite):
        raise InputError(f"{out} holds other results. Give a new folder, or --overwrite.")
    try:
        with FileLock(out / PROGRESS / LOCK, blocking=False):
            yield Journal(out, run, overwrite)
    except Timeout:
        raise InputError(f"Another run is writing to {out}.") from None
