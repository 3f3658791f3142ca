"""Hashes, and writes that are whole or absent."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

KEY_DIGITS = 16
PARTIAL_PREFIX = ".partial-"


def as_path(given: Path | str) -> Path:
    """A string may start with `~`, as it would in a shell."""
    return Path(os.path.expanduser(given) if isinstance(given, str) else given)  # noqa: PTH111


def key_of(*parts: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:KEY_DIGITS]


def file_digest(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def partial_path(path: Path) -> Path:
    """It keeps the ending, from which some libraries take the format."""
    return path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex}{''.join(path.suffixes[-2:])}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write, which becomes `path` once it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, read_only: bool = False) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
        if read_only:
            # Only a guard against slips, which some network shares do not offer.
            with suppress(OSError):
                partial.chmod(partial.stat().st_mode & 0o444)


def names_in(folder: Path) -> set[str]:
    return set(os.listdir(folder)) if folder.is_dir() else set()  # noqa: PTH208 (many times faster)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_files(folder: Path, files: Iterable[Path]) -> None:
    """Remove files in a folder, and any folder that this leaves empty."""
    for file in files:
        file.unlink(missing_ok=True)
        with suppress(OSError):
            for parent in file.relative_to(folder).parents:
                (folder / parent).rmdir()


def json_bytes(content: Any, indent: int | None = None) -> bytes:
    return (json.dumps(content, indent=indent) + "\n").encode()


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
