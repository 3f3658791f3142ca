"""Export the chosen files as they are, with the patient's details in their headers."""

import shutil
from pathlib import Path

from midslice.errors import located
from midslice.export.chosen import Chosen, ManifestRow, writing
from midslice.scans.readers.archives import open_file
from midslice.scans.readers.volume_names import volume_ending


def export_files(slices: list[Chosen], folder: Path) -> list[ManifestRow]:
    """Copy each slice's T1 and T2 file. A file of many slices is copied once, for all levels."""
    copies: dict[Path, str] = {}
    rows = []
    for chosen in slices:
        columns: ManifestRow = dict.fromkeys(["t1_file", "t1_frame", "t2_file", "t2_frame"])
        for weighting, image in chosen.images.items():
            if image.path not in copies:
                ending = volume_ending(image.path) or ".dcm"
                whole = f"{chosen.result.study.pseudonym}/frames-{len(copies) + 1}{ending}"
                name = whole if image.frames > 1 else chosen.file(f"_{weighting}{ending}")
                with (
                    writing(folder / name) as path,
                    located(image.path),
                    open_file(image.path) as source,
                    path.open("wb") as copy,
                ):
                    shutil.copyfileobj(source, copy)
                copies[image.path] = name
            columns[f"{weighting}_file"] = copies[image.path]
            columns[f"{weighting}_frame"] = image.frame_number
        rows.append(chosen.row(**columns))
    return rows
