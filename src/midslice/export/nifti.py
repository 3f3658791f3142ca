"""Export each pick as NIfTI: T1, and T2 registered to it. Nothing names or dates the patient."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from midslice.arrays import Array
from midslice.errors import InputError
from midslice.export.chosen import Chosen, ManifestRow, chosen_slices, writing
from midslice.imaging.alignment import Alignment
from midslice.imaging.composite import resample_t2
from midslice.imaging.plane import Plane
from midslice.imaging.registration import align
from midslice.scans.axial import Axial
from midslice.scans.load import load_image
from midslice.scans.study import Study
from midslice.selection.picks import Pick

FOLDER = "nifti"
# NIfTI must state a thickness. The manifest's cell stays empty where the headers gave none.
UNKNOWN_THICKNESS_MM = 1.0


def export_nifti(
    study: Study,
    axial: Axial,
    picks: Sequence[Pick],
    alignments: Mapping[int, Alignment],
    out: Path,
) -> list[ManifestRow]:
    """`alignments` are by slice. A slice that has none is registered here."""
    return [
        _export(chosen, alignments.get(chosen.index), out / FOLDER)
        for chosen in chosen_slices(study, axial, picks)
    ]


def _export(chosen: Chosen, alignment: Alignment | None, folder: Path) -> ManifestRow:
    planes = {weighting: load_image(image) for weighting, image in chosen.images.items()}
    types = {weighting: _lossless_type(plane.pixels) for weighting, plane in planes.items()}
    registration = "none"
    if len(planes) == 2:
        t1, t2 = planes["t1"], planes["t2"]
        alignment = alignment or align(t1, t2, "fast")
        planes["t2"] = replace(t1, pixels=resample_t2(t1, t2, alignment))
        registration = "failed" if alignment.failed else "registered"

    thickness = next(iter(chosen.images.values())).thickness_mm
    files = {weighting: chosen.file(f"_{weighting}.nii.gz") for weighting in planes}
    for weighting, plane in planes.items():
        volume = _volume(plane, types[weighting], thickness or UNKNOWN_THICKNESS_MM)
        with writing(folder / files[weighting]) as path:
            try:
                sitk.WriteImage(volume, path)
            except RuntimeError as error:
                raise InputError(f"{folder / files[weighting]}: could not be written.") from error
    return chosen.row(
        t1_file=files.get("t1"),
        t2_file=files.get("t2"),
        registration=registration,
        geometry="patient" if chosen.study.has_geometry else "unknown",
        thickness_mm=thickness,
    )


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
    left, _, right = np.linalg.svd(
        np.column_stack(
            [
                plane.row_direction,
                plane.column_direction,
                np.cross(plane.row_direction, plane.column_direction),
            ]
        )
    )
    volume.SetDirection((left @ right).ravel().tolist())
    return volume
