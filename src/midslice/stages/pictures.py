"""Read a job's source of pictures, the user's or a simulator's."""

from collections.abc import Callable

from midslice.arrays import Array
from midslice.datasets.catalogue import PICTURE_SOURCES
from midslice.datasets.picture import Picture
from midslice.errors import InputError
from midslice.pictures.files import load_picture
from midslice.stages.job import RunningJob, thaw
from midslice.stages.scans import Scans


def read_source(job: RunningJob) -> list[Picture]:
    source = thaw(job.spec["source"])
    if "phantom" in job.spec:
        return list(source.call(**job.spec["phantom"]))
    scans = Scans(job)
    pictures = list(source.call(scans.root, scans.labels))
    scans.check_unchanged()
    if source == PICTURE_SOURCES["pictures"]:
        # A change to a file outside the root would go unnoticed.
        for picture in pictures:
            if picture.fingerprint not in scans:
                raise InputError(f"{picture.name} is not a readable file in {scans.root}.")
    return pictures


def loader(job: RunningJob) -> Callable[[str], Array]:
    """From a picture's fingerprint to its pixels."""
    if thaw(job.spec["source"]) == PICTURE_SOURCES["pictures"]:
        # Reading the source would hash every file again, in each of the stage's jobs.
        scans = Scans(job)
        return lambda fingerprint: load_picture(scans.path(fingerprint))
    pictures = {picture.fingerprint: picture for picture in read_source(job)}
    return lambda fingerprint: pictures[fingerprint].load()
