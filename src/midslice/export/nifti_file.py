"""One slice as a NIfTI file."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk
from isal import igzip

from midslice import __version__
from midslice.errors import InputError
from midslice.export.chosen import writing
from midslice.imaging.plane import Plane

# NIfTI must state a thickness. The manifest's cell stays empty where the headers gave none.
UNKNOWN_THICKNESS_MM = 1.0


def write_nifti(
    path: Path, plane: Plane, thickness_mm: float | None, kind: type[np.generic] = np.float32
) -> None:
    volume = _volume(plane, kind, thickness_mm or UNKNOWN_THICKNESS_MM)
    volume.SetMetaData("ITK_FileNotes", f"midslice {__version__}")
    with writing(path) as partial, TemporaryDirectory(dir=path.parent) as folder:
        plain = Path(folder, "slice.nii")
        try:
            sitk.WriteImage(volume, plain)
        except RuntimeError as error:
            raise InputError(f"{path}: could not be written.") from error
        # Several times as fast as ITK's own gzip.
        partial.write_bytes(igzip.compress(plain.read_bytes(), mtime=0))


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
