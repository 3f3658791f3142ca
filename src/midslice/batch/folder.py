"""The output folder of a command. Only what midslice can prove that it wrote is ever replaced."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from midslice.batch.journal import read_record, recall
from midslice.batch.run import PROGRESS, RUN, Run
from midslice.errors import InputError
from midslice.export.catalogue import EXPORTS
from midslice.files import (
    file_digest,
    json_bytes,
    names_in,
    remove,
    remove_files,
    replacing,
    write_whole,
)
from midslice.locks import locked
from midslice.tables import stamped, write_rows

LOCK = Path(PROGRESS, "lock")
DIGESTS = Path(PROGRESS, "tables.json")
SCRATCH = Path(PROGRESS, "scratch")
# Version 0.1.0 kept no digests, and these are its tables that a user may have corrected.
TABLES_OF_PICKS = ("selections.csv", "predictions.csv")
# A file manager leaves these in any folder that it has shown.
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def check_apart(out: Path, *inputs: Path) -> None:
    if out.is_symlink() and not out.exists():
        raise InputError(f"{out} is a link that leads nowhere. Give a folder for the output.")
    for given in inputs:
        output, source = Path(os.path.realpath(out)), Path(os.path.realpath(given))
        if output.is_relative_to(source):
            raise InputError(
                f"{out} lies in the input, {given}, which is never written to. Give an output "
                "folder outside it."
            )
        if source.is_relative_to(output):
            raise InputError(f"{out} holds the input, {given}. Give an output folder of its own.")


def check_empty(out: Path) -> None:
    if out.is_file() or names_in(out) - LITTER:
        raise InputError(f"{out} is not empty. Give a new folder.")


class OutputFolder:
    """Its journal has an entry for each finished study, which lists the files that it `wrote`."""

    def __init__(self, path: Path, run: Run, afresh: bool) -> None:
        self.path, self.run, self.afresh = path, run, afresh
        self.notes: list[str] = []
        self._digests: dict[str, list[str]] = read_record(path / DIGESTS)

    def begin(self) -> None:
        """Call once the model and input have proved usable, so that a mistake destroys nothing."""
        self._keep_edited_exports()
        if self.afresh:
            self.sweep()
            self.drop_tables_but(())
        remove(self.path / SCRATCH)
        write_whole(self.path / RUN, self.run.model_dump_json().encode())

    def entry(self, key: str) -> Path:
        return self.path / PROGRESS / f"{key}.json"

    def sweep(self, keys: Collection[str] = ()) -> None:
        """Remove all other entries of the journal, and the files that only they wrote."""
        stale = [entry for entry in _entries(self.path) if entry.stem not in keys]
        unwanted = {name for entry in stale for name in _wrote(entry)}
        for key in keys if unwanted else ():
            unwanted.difference_update(_wrote(self.entry(key)))
        remove_written(self.path, unwanted)
        for entry in stale:
            entry.unlink()
        remove(self.path / SCRATCH)

    def edited_tables(self) -> list[Path]:
        return [self.path / name for name in self._digests if self._is_edited(name)]

    def write_table(
        self, name: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
    ) -> None:
        with replacing(self.path / name) as partial:
            with partial.open("w", encoding="utf-8", newline="") as file:
                write_rows(file, *stamped(columns, rows))
            self._keep_if_edited(name)
            # The old digest stays valid, in case this run is killed before the table is replaced.
            self._digests[name] = [*self._digests.get(name, [])[-1:], file_digest(partial)]
            write_whole(self.path / DIGESTS, json_bytes(self._digests))

    def drop_tables_but(self, names: Iterable[str]) -> None:
        for name in {*self._digests, *TABLES_OF_PICKS} - set(names):
            self._keep_if_edited(name)
            remove_written(self.path, [name])

    def _is_edited(self, name: str) -> bool:
        table = self.path / name
        return table.is_file() and file_digest(table) not in self._digests.get(name, ())

    def _keep_if_edited(self, name: str) -> None:
        written_by_0_1 = (
            name.endswith(("skipped.csv", "manifest.csv")) and name not in self._digests
        )
        if self._is_edited(name) and not written_by_0_1:
            self._keep(name)

    def _keep_edited_exports(self) -> None:
        if not names_in(self.path) & set(EXPORTS):
            return
        entries = filter(None, map(recall, _entries(self.path)))
        for export in (export for entry in entries for export in entry.exports.values()):
            for name, mark in export.marks.items():
                file = self.path / name
                if _is_inside(Path(name)) and file.is_file() and not mark.fits(file):
                    self._keep(name)

    def _keep(self, name: str) -> None:
        file = self.path / name
        stem, _, ending = file.name.partition(".")
        places = (file.with_name(f"{stem}.kept-{number}.{ending}") for number in count(1))
        kept = file.rename(next(place for place in places if not place.exists()))
        self.notes.append(f"The earlier {name} may hold your edits, so it is kept as {kept}.")


def _entries(out: Path) -> Iterator[Path]:
    # On a share, macOS puts a hidden file beside each one, with a name that ends alike.
    files = (out / PROGRESS).glob("[!.]*.json")
    return (file for file in files if file.name not in (RUN.name, DIGESTS.name))


def _wrote(entry: Path) -> list[str]:
    return list(read_record(entry).get("wrote", ()))


def remove_written(out: Path, names: Iterable[str]) -> None:
    """Remove these files of the output folder, and the folders that this leaves empty."""
    remove_files(out, (out / name for name in map(Path, names) if _is_inside(name)))


def _is_inside(name: Path) -> bool:
    # The journal is only a file, which anyone may have edited.
    return not (name.is_absolute() or ".." in name.parts)


@contextmanager
def claimed(out: Path, run: Run, overwrite: bool) -> Iterator[OutputFolder]:
    """Start this run, or resume or add to the one that the folder holds."""
    if out.is_file():
        raise InputError(f"{out} is a file. Give a folder for the output.")
    held = names_in(out) - {PROGRESS, f"._{PROGRESS}", *LITTER} or any(_entries(out))
    if held and not (out / RUN).exists():
        raise InputError(f"{out} holds files that midslice did not write. Give a new folder.")
    if held and not overwrite:
        earlier = read_run(out)
        if not (earlier and run.picks_as(earlier)):
            raise InputError(
                f"{out} holds other results, of other scans or of another --model, --method, --at "
                "or --finder. Give a new folder, or add --overwrite to replace them."
            )
        run = run.added_to(earlier)
    with locked(out / LOCK, f"Another run is writing to {out}. Wait for it to end."):
        folder = OutputFolder(out, run, afresh=overwrite)
        if not overwrite and (edited := folder.edited_tables()):
            raise InputError(
                f"{edited[0]} was edited after midslice wrote it, and this run would replace it. "
                "Rename it, then run again. To correct picks, give a label table with --labels."
            )
        yield folder


def read_run(out: Path) -> Run | None:
    """None unless the folder holds a run that this version understands."""
    try:
        return Run.model_validate_json((out / RUN).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
