"""Say what `predict` would use of each study."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from midslice.commands.reading import reading_from
from midslice.errors import InputError, attempt
from midslice.files import as_path
from midslice.progress import shown_map
from midslice.scans.axial import Axial, SlicePair
from midslice.scans.choose import choose_axial, choose_sagittal, skipped_files
from midslice.scans.find import read_studies
from midslice.scans.sample_sheet import GuessedSheet
from midslice.scans.study import Series, Skipped, Study


@dataclass(frozen=True)
class Inspection:
    study: Study
    axial: Axial | None
    sagittal: list[Series]
    skipped: list[Skipped]
    no_axial: str
    """Why there are no axial slices."""
    model_lacks: str
    """Why a model of T1 and T2 could not read the study."""

    @property
    def usable(self) -> bool:
        return bool(self.axial or self.sagittal)

    @property
    def slices(self) -> list[SlicePair]:
        return self.axial.slices if self.axial else []

    @property
    def notes(self) -> list[str]:
        return self.study.notes + (self.axial.notes if self.axial else [])


def inspect(
    path: Path | str,
    *,
    params: Path | str | None = None,
    sample_sheet: Path | str | None = None,
    write_sample_sheet: Path | str | None = None,
    workers: int | None = None,
) -> Iterator[Inspection]:
    """Give each study with its chosen series, one at a time, as thousands would not fit in memory.

    Args:
        path: A study, or a folder or archive of any number of them.
        params: A params.yaml whose `reading` section says how to recognise series.
        sample_sheet: A table that states studies' patients and series, and overrides every guess.
        write_sample_sheet: A new CSV file for the choices, which is written after the last study.
        workers: How many processes to use. With None, there is one for each core.

    Raises:
        InputError: The path holds no scan, or the sheet to write exists.
    """
    if write_sample_sheet and as_path(write_sample_sheet).exists():
        raise InputError(f"{write_sample_sheet} exists, and may hold your edits. Name a new file.")
    headers = partial(shown_map, workers=workers, title="Batches of headers")
    sheet = GuessedSheet()
    for study in read_studies(as_path(path), reading_from(params, sample_sheet), map=headers):
        one = inspect_study(study)
        if write_sample_sheet:
            sheet.add(study, one.axial, one.sagittal)
        yield one
    if write_sample_sheet:
        sheet.write(as_path(write_sample_sheet))


def inspect_study(study: Study) -> Inspection:
    chosen, for_model = (attempt(choose_axial, study, need) for need in ("any", "t1+t2"))
    axial = chosen if isinstance(chosen, Axial) else None
    sagittal = choose_sagittal(study, axial)
    no_axial, lacks = (str(c) if isinstance(c, InputError) else "" for c in (chosen, for_model))
    return Inspection(
        study, axial, sagittal, skipped_files(study, axial, sagittal), no_axial, lacks
    )
