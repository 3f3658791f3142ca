"""Export the chosen DICOM files as they are, with the patient's details in their headers."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from midslice.export.chosen import ManifestRow, chosen_slices, writing
from midslice.scans.axial import Axial
from midslice.scans.study import Study
from midslice.selection.picks import Pick

FOLDER = "files"


def export_files(study: Study, axial: Axial, picks: Sequence[Pick], out: Path) -> list[ManifestRow]:
    """Copy each pick's T1 and T2 file. A multi-frame file is copied once, for all its levels."""
    copies: dict[Path, str] = {}
    rows = []
    for chosen in chosen_slices(study, axial, picks):
        columns = dict.fromkeys(["t1_file", "t1_frame", "t2_file", "t2_frame"])
        for weighting, image in chosen.images.items():
            if image.path not in copies:
                whole = f"{study.pseudonym}/frames-{len(copies) + 1}.dcm"
                copies[image.path] = whole if image.frames > 1 else chosen.file(f"_{weighting}.dcm")
                with writing(out / FOLDER / copies[image.path]) as path:
                    shutil.copyfile(image.path, path)
            columns[f"{weighting}_file"] = copies[image.path]
            columns[f"{weighting}_frame"] = image.frame_number
        rows.append(chosen.row(**columns))
    return rows
