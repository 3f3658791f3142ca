"""The pixels of a cohort's study."""

from collections.abc import Iterator
from typing import Any

from midslice.errors import InputError
from midslice.imaging.plane import Plane
from midslice.scans.load import load_plane
from midslice.stages.scans import Scans


def files_of(item: dict[str, Any]) -> list[Any]:
    """All that a study's image work depends on. Its labels are not among it."""
    return [image["files"] for image in item["images"]]


def planes_of(item: dict[str, Any], scans: Scans) -> Iterator[tuple[Plane | None, Plane]]:
    for number, (t1, t2) in enumerate(files_of(item), 1):
        try:
            yield t1 and load_plane(scans.path(t1[0]), t1[1]), load_plane(scans.path(t2[0]), t2[1])
        except InputError as error:
            raise InputError(f"Slice {number} from the head cannot be read: {error}") from None
