"""Read a folder's studies, in the way that a command's options ask for."""

from functools import partial
from pathlib import Path

from midslice.files import as_path
from midslice.parallel import forked_map
from midslice.scans import find
from midslice.scans.study import Study
from midslice.settings.reading import Reading


def read_studies(
    path: Path | str,
    *,
    params: Path | str | None = None,
    sample_sheet: Path | str | None = None,
    workers: int | None = None,
) -> list[Study]:
    """Find every study under `path`. Only headers are read, and nothing is written.

    Args:
        path: A study, or a folder or archive of any number of them.
        params: A params.yaml whose `reading` section says how to recognise series.
        sample_sheet: A table that states studies' patients and series, and overrides every guess.
        workers: How many processes to use. With None, there is one for each core.

    Returns:
        The studies, in the order of their folders. One that cannot be read is among them, with
        the cause in its `problem`.

    Raises:
        InputError: The path does not exist, or holds no scan.
    """
    reading = reading_from(params, sample_sheet)
    return list(find.read_studies(as_path(path), reading, map=partial(forked_map, workers=workers)))


def reading_from(
    params: Path | str | None,
    sample_sheet: Path | str | None = None,
    given: Reading | None = None,
    trained: Reading | None = None,
) -> Reading:
    """A model recognises series as it did in training, unless it is told another way."""
    if params:
        from midslice.settings.file import read_settings

        given = read_settings(as_path(params)).reading
        if given.sample_sheet and not sample_sheet:
            # A project's paths start in its own folder, wherever the command is typed.
            sample_sheet = as_path(params).parent / given.sample_sheet
    reading = given or trained or Reading()
    if trained:
        reading = reading.model_copy(update={"sequences": trained.sequences})
    if sample_sheet:
        reading = reading.model_copy(update={"sample_sheet": as_path(sample_sheet).absolute()})
    return reading
