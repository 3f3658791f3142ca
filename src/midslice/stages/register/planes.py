"""A job's share of the cohort, and the pixels of its studies."""

from collections.abc import Iterator
from typing import TypeVar

from midslice.datasets.cohort import CohortStudy, PatientPictures, StoredImage
from midslice.errors import InputError
from midslice.files import key_of
from midslice.imaging.plane import Plane
from midslice.scans.load import load_plane
from midslice.stages.ingest.user_files import UserFiles
from midslice.stages.register.jobs import Shard

Item = TypeVar("Item", CohortStudy, PatientPictures)


def share_of(items: list[Item], shard: Shard) -> list[Item]:
    return [item for item in items if int(key_of(item.name), 16) % shard.count == shard.number]


def planes_of(study: CohortStudy, files: UserFiles) -> Iterator[tuple[Plane | None, Plane]]:
    def load(image: StoredImage) -> Plane:
        return load_plane(files.path(image.digest), image.frame)

    for number, pair in enumerate(study.slices, 1):
        try:
            yield load(pair.t1) if pair.t1 else None, load(pair.t2)
        except InputError as error:
            raise type(error)(f"Slice {number} from the head cannot be read: {error}") from None
