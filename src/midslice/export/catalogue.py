"""The forms in which picks can be exported. Each has a slow library of its own to load."""

from pathlib import Path
from typing import Literal

from midslice.entries import Entry
from midslice.export.chosen import ManifestRow, chosen_slices
from midslice.prediction.study import StudyPicks

Export = Literal["files", "nifti", "key-objects", "disc-planes"]

# (chosen: list[Chosen], folder: Path) -> list[ManifestRow]
EXPORTS: dict[Export, Entry] = {
    "files": Entry("midslice.export.files:export_files"),
    "nifti": Entry("midslice.export.nifti:export_nifti"),
    "key-objects": Entry("midslice.export.key_objects:export_key_objects"),
    "disc-planes": Entry("midslice.export.disc_planes:export_disc_planes"),
}


def export_study(
    name: Export, result: StudyPicks, folder: Path, neighbours: int = 0
) -> list[ManifestRow]:
    """Write `folder/PSEUDONYM/`, and give the study's rows of the manifest."""
    chosen = chosen_slices(result, neighbours)
    return list(EXPORTS[name].call(chosen, folder)) if chosen else []
