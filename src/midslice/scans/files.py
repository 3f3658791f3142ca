"""Lists a folder and tells kinds of file apart, with the standard library alone."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from midslice.errors import InputError

MAX_FILES = 2_000_000
DICOM_SUFFIXES = (".dcm", ".ima", ".dicom")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")
START_BYTES = 1024

TOOL_FOLDERS = (".git", ".dvc", ".snakemake", "__MACOSX", "lost+found", "System Volume Information")


def natural_order(name: str | Path) -> tuple[list[str | int], str]:
    """A sort key under which slice2 comes before slice10."""
    pieces = re.split(r"([0-9]+)", str(name).casefold())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], str(name)


def walk(root: Path) -> Iterator[Path]:
    """Everything but folders, in natural order, and each folder that cannot be listed.

    Links are followed, and a folder that is reached twice is listed once.
    """
    if not root.exists():
        raise InputError(f"{root}: no such file or folder.")
    seen: set[str] = set()
    waiting = [(root, root.is_dir())]
    count = 0
    while waiting:
        path, is_folder = waiting.pop()
        if not is_folder:
            yield path
            continue
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        found = []
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    count += 1
                    if count > MAX_FILES:
                        raise InputError(
                            f"{root}: past the limit of {MAX_FILES:,} files. Run midslice on one "
                            "subfolder at a time."
                        )
                    if entry.name not in TOOL_FOLDERS:
                        found.append((entry.name, _is_folder(entry)))
        except OSError:
            yield path
        found.sort(key=lambda item: natural_order(item[0]), reverse=True)
        waiting += [(path / name, is_folder) for name, is_folder in found]


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".")


def is_picture(path: Path, suffixes: tuple[str, ...] = PICTURE_SUFFIXES) -> bool:
    return path.suffix.lower() in suffixes and not is_hidden(path)


def starts_as_dicom(start: bytes) -> bool:
    """By the marker, or in old files with no preamble by a first tag in group 2 or 8."""
    return start[128:132] == b"DICM" or (start[:2] in (b"\2\0", b"\x08\0") and start[3:4] == b"\0")


def is_dicom(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return starts_as_dicom(file.read(START_BYTES))
    except OSError:
        return False


def weighting_folders(root: Path) -> dict[str, Path]:
    """The root's folder T2, with T1 if it is there, by lower-case name. Otherwise empty."""
    children = root.iterdir() if root.is_dir() else []
    found = {c.name.lower(): c for c in children if c.name.lower() in ("t1", "t2") and c.is_dir()}
    return found if "t2" in found else {}


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False
