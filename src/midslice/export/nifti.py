"""Export each pick as NIfTI: T1, and T2 registered to it. Nothing names or dates the patient."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from midslice.arrays import Array
from midslice.export.chosen import Chosen, ManifestRow
from midslice.export.nifti_file import write_nifti
from midslice.imaging.composite import resample_t2
from midslice.imaging.registration import align


def export_nifti(slices: list[Chosen], folder: Path) -> list[ManifestRow]:
    return [_export(chosen, folder) for chosen in slices]


def _export(chosen: Chosen, folder: Path) -> ManifestRow:
    planes = {weighting: chosen.result.load(image) for weighting, image in chosen.images.items()}
    types = {weighting: _lossless_type(plane.pixels) for weighting, plane in planes.items()}
    registration = "none"
    if len(planes) == 2:
        t1, t2 = planes["t1"], planes["t2"]
        alignment = align(t1, t2, "fast")
        planes["t2"] = replace(t1, pixels=resample_t2(t1, t2, alignment))
        registration = "failed" if alignment.failed else "registered"

    thickness = next(iter(chosen.images.values())).thickness_mm
    files = {weighting: chosen.file(f"_{weighting}.nii.gz") for weighting in planes}
    for weighting, plane in planes.items():
        write_nifti(folder / files[weighting], plane, thickness, types[weighting])
    return chosen.row(
        **dict.fromkeys(["t1_file", "t2_file"]) | {f"{w}_file": name for w, name in files.items()},
        registration=registration,
        geometry="patient" if chosen.result.study.has_geometry else "unknown",
        thickness_mm=thickness,
    )


def _lossless_type(pixels: Array) -> type[np.generic]:
    """Sixteen bits, as scanners store them, unless rescaling has made values that do not fit."""
    if np.array_equal(pixels, np.rint(pixels)):
        for kind in (np.int16, np.uint16):
            if np.iinfo(kind).min <= pixels.min() and pixels.max() <= np.iinfo(kind).max:
                return kind
    return np.float32
