"""Between the store, where jobs work and nothing is lost, and results/, which DVC versions."""

import filecmp
import hashlib
import shutil
import sys
from pathlib import Path

from midslice import __version__
from midslice.files import (
    KEY_DIGITS,
    PARTIAL_PREFIX,
    file_digest,
    key_of,
    names_in,
    remove,
    remove_files,
    replacing,
    write_whole,
)
from midslice.plan.layout import (
    KEPT,
    MANIFEST_PREFIX,
    OUR_NAME,
    RESULTS,
    STABLE,
    STAMP_PREFIX,
    STORE,
    stage_folder,
)
from midslice.schema import Schema

# DVC refuses a stage that does not write all its outputs, even if the stage has no job.
PLACEHOLDERS = {".json": b"{}\n", ".csv": b"", ".html": b"This project trains no classifier.\n"}


class Manifest(Schema):
    """What a finished job wrote."""

    units: dict[str, str]
    """The file of each result, by the result's name."""
    stable: dict[str, str]
    """Those files that also appear under results/, by their path there."""
    midslice: str = ""
    """The version that wrote it."""


class Stamp(Schema):
    """What a stage's folder held when it was published."""

    files: list[str]
    stable: dict[str, str]
    midslice: str = ""


class Publication(Schema):
    """What a stage's folder should hold: its jobs' results, or for `plan`, a few texts."""

    stage: str
    manifests: list[str] = []
    texts: dict[str, str] = {}

    @property
    def stamp(self) -> Path:
        key = key_of(self.stage, self.manifests, self.texts)
        return stage_folder(self.stage) / f"{STAMP_PREFIX}{key}.json"


def files_of(manifest: Path) -> set[str]:
    return {manifest.name, *Manifest.read(manifest).units.values()}


def adopt(stage: str) -> None:
    """Take into the store what `dvc pull` or `dvc checkout` put in results/."""
    folder, store = stage_folder(stage), STORE / stage
    present, stored = names_in(folder), names_in(store)
    ours = filter(OUR_NAME.fullmatch, present - stored)
    new = {name for name in ours if not name.startswith((STAMP_PREFIX, "."))}
    manifests = {name for name in new if name.startswith(MANIFEST_PREFIX)}
    for name in new - manifests:
        _link(folder / name, store / name)
    available = present | stored
    for name in manifests:
        # An interrupted pull may have brought a manifest without its units.
        if files_of(folder / name) <= available:
            _link(folder / name, store / name)


def is_whole(stamp: Path) -> bool:
    """Whether results/ still holds just what it held when the stamp was written."""
    listed, folder = Stamp.read(stamp), stamp.parent
    expected, present = {stamp.name, *listed.files}, names_in(folder)
    if expected - present or any(map(OUR_NAME.fullmatch, present - expected)):
        return False
    return all(
        (RESULTS / name).is_file() and filecmp.cmp(RESULTS / name, folder / unit, shallow=False)
        for name, unit in listed.stable.items()
    )


def publish(publication: Publication) -> None:
    """Make a stage's folder hold exactly its jobs' results, and then stamp it."""
    stage, texts = publication.stage, publication.texts
    folder = stage_folder(stage)
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob(f"{STAMP_PREFIX}*"):
        old.unlink()

    manifests = [Path(manifest) for manifest in publication.manifests]
    stored = set().union(*map(files_of, manifests))
    present = names_in(folder)
    for name in filter(OUR_NAME.fullmatch, present - stored):
        remove(folder / name)
    for name in stored - present:
        _link(STORE / stage / name, folder / name)
    for name, text in texts.items():
        write_whole(folder / name, text.encode())

    stable = {name: unit for path in manifests for name, unit in Manifest.read(path).stable.items()}
    for name in STABLE.get(stage, ()):
        _clear(RESULTS / name, stage, stable)
    for name, unit in stable.items():
        # A copy, so that editing it cannot reach the store.
        write_whole(RESULTS / name, (folder / unit).read_bytes())
    for path in (RESULTS / name for name in STABLE.get(stage, ())):
        if not path.suffix:
            path.mkdir(exist_ok=True)
        elif not path.exists():
            write_whole(path, PLACEHOLDERS[path.suffix])
    stamp = Stamp(files=sorted([*stored, *texts]), stable=stable, midslice=__version__)
    write_whole(publication.stamp, stamp.to_bytes())


def _clear(place: Path, stage: str, coming: dict[str, str]) -> None:
    """Remove the copies that an earlier publication made, and nothing of the user's."""
    # Each is a copy of a stored result, whose name holds the hash of its content.
    hashes = {name.split(".")[1] for name in filter(OUR_NAME.fullmatch, names_in(STORE / stage))}
    hashes |= {hashlib.sha256(text).hexdigest()[:KEY_DIGITS] for text in PLACEHOLDERS.values()}
    for path in filter(Path.is_file, [place, *place.rglob("*")]):
        digest, name = file_digest(path)[:KEY_DIGITS], path.relative_to(RESULTS)
        if digest in hashes or path.name.startswith(PARTIAL_PREFIX):
            remove_files(RESULTS, [path])
        elif name.as_posix() in coming:
            kept = KEPT / name.with_suffix(f".{digest}{name.suffix}")
            write_whole(kept, path.read_bytes())
            print(f"{path} is not as midslice wrote it, so it is kept as {kept}.", file=sys.stderr)


def _link(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        destination.hardlink_to(source.resolve())
    except OSError:
        # Some file systems have no hard links, and DVC's cache may lie on another one.
        with replacing(destination) as partial:
            shutil.copyfile(source, partial)
