"""Read a job's source of pictures, the user's or a simulator's."""

from collections.abc import Callable

from midslice.arrays import Array
from midslice.datasets.catalogue import PICTURE_SOURCES
from midslice.datasets.picture import Picture
from midslice.errors import InputError
from midslice.pictures.files import load_picture
from midslice.stages.ingest.jobs import DataPaths, PictureSource, Simulation
from midslice.stages.ingest.user_files import UserFiles


def read_source(source: PictureSource, paths: DataPaths | None) -> list[Picture]:
    if isinstance(source.origin, Simulation):
        return list(source.reader.call(**source.origin.model_dump()))
    assert paths
    files = UserFiles(paths)
    pictures = list(source.reader.call(files.root, files.labels))
    files.check_unchanged(source.origin)
    if source.reader == PICTURE_SOURCES["pictures"]:
        # A change to a file outside the root would go unnoticed.
        for picture in pictures:
            if picture.fingerprint not in files:
                raise InputError(f"{picture.name} is not a readable file in {files.root}.")
    return pictures


def loader(source: PictureSource, paths: DataPaths | None) -> Callable[[str], Array]:
    """From a picture's fingerprint to its pixels."""
    if paths and source.reader == PICTURE_SOURCES["pictures"]:
        # Reading the source would hash every file again, in each of the stage's jobs.
        files = UserFiles(paths)
        return lambda fingerprint: load_picture(files.path(fingerprint))
    pictures = {picture.fingerprint: picture for picture in read_source(source, paths)}
    return lambda fingerprint: pictures[fingerprint].load()
