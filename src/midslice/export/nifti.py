"""Export each pick as NIfTI: T1, and T2 registered to it. Nothing names or dates the patient."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from midslice import __version__
from midslice.arrays import Array
from midslice.errors import InputError
from midslice.export.chosen import Chosen, ManifestRow, writing
from midslice.imaging.composite import resample_t2
from midslice.imaging.plane import Plane
from midslice.imaging.registration import align

# NIfTI must state a thickness. The manifest's cell stays empty where the headers gave none.
UNKNOWN_THICKNESS_MM = 1.0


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


def write_nifti(
    path: Path, plane: Plane, thickness_mm: float | None, kind: type[np.generic] = np.float32
) -> None:
    volume = _volume(plane, kind, thickness_mm or UNKNOWN_THICKNESS_MM)
    volume.SetMetaData("ITK_FileNotes", f"midslice {__version__}")
    with writing(path) as partial:
        try:
            sitk.WriteImage(volume, partial)
        except RuntimeError as error:
            raise InputError(f"{path}: could not be written.") from error


def _lossless_type(pixels: Array) -> type[np.generic]:
    """Sixteen bits, as scanners store them, unless rescaling has made values that do not fit."""
    if np.array_equal(pixels, np.rint(pixels)):
        for kind in (np.int16, np.uint16):
            if np.iinfo(kind).min <= pixels.min() and pixels.max() <= np.iinfo(kind).max:
                return kind
    return np.float32


def _volume(plane: Plane, kind: type[np.generic], thickness_mm: float) -> sitk.Image:
    """One slice thick. ITK turns DICOM's axes into NIfTI's as it writes."""
    pixels = plane.pixels if kind is np.float32 else np.rint(plane.pixels)
    volume = sitk.GetImageFromArray(pixels.astype(kind)[np.newaxis])
    volume.SetSpacing((plane.spacing[1], plane.spacing[0], thickness_mm))
    volume.SetOrigin(plane.origin)
    # Headers round their cosines, and NIfTI's quaternion needs true right angles.
    axes = np.column_stack([plane.row_direction, plane.column_direction, plane.normal])
    left, _, right = np.linalg.svd(axes)
    volume.SetDirection((left @ right).ravel().tolist())
    return volume
