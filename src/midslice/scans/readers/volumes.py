"""NIfTI, NRRD and MHA files, as the slices that were acquired. A frame is a slice of the file."""

import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from midslice.errors import InputError, TransientError
from midslice.imaging.plane import Geometry, Plane
from midslice.scans.geometry import standardise
from midslice.scans.header import Frame, Header
from midslice.scans.readers.archives import version
from midslice.scans.readers.dicom.elements import (
    MAX_COORDINATE_MM,
    MAX_FRAMES,
    ORIENTATION_TOLERANCE,
    PIXEL_RANGE_MM,
    Elements,
)
from midslice.scans.readers.sidecars import read_sidecar, series_of
from midslice.scans.readers.volume_names import volume_name
from midslice.scans.readers.voxels import VoxelGrid, Voxels, first_voxels, read_grid, read_voxels
from midslice.scans.study import Image

# Slices lie along the axis whose step is this many times any other's.
MIN_SLICE_STEP_RATIO = 1.2
# A study's slices are loaded in no order, and a gzipped file can only be read whole.
VOLUMES_KEPT = 16
MAX_KEPT_BYTES = 2**26


def read_header(path: Path) -> Header:
    name = volume_name(path)
    if name.is_copy:
        return Header(path, problem="dcm2niix's resampled copy; the original is read")
    if name.is_mask:
        return Header(path, problem="named as a mask or segmentation")
    identifiers, _ = series_of(name, Elements({}))
    try:
        sidecar = read_sidecar(path)
        identifiers, acquisition = series_of(name, sidecar)
        grid = read_grid(path)
        axis = _slice_axis(grid, sidecar)
        slices = _slices(grid, axis)
    except TransientError:
        raise
    except InputError as error:
        return Header(path, identifiers, problem=str(error), damaged=True)
    stated = sidecar.number("SliceThickness") or 0
    thickness = stated if stated > 0 else float(np.linalg.norm(grid.steps[axis]))
    images = (
        Image(
            *geometry.placement,
            shape=geometry.shape,
            path=path,
            frame=frame,
            frames=len(slices),
            series_number=identifiers.series_number,
            thickness_mm=thickness,
            uneven=name.uneven,
        )
        for frame, (geometry, _) in enumerate(map(standardise, slices))
    )
    return Header(path, identifiers, tuple(Frame(image, acquisition, True) for image in images))


def read_plane(path: Path, frame: int, coarsest_mm: float | None) -> Plane:
    now = version(path)
    grid, axis, slices = _layout(path, now)
    if not 0 <= frame < len(slices):
        raise InputError(f"has {len(slices)} slices, so no slice {frame + 1}")
    small = 4 * np.prod(grid.shape) <= MAX_KEPT_BYTES
    stored, slope, intercept = (_small_voxels if small else _large_voxels)(path, now)
    repeat, index = divmod(frame, grid.shape[axis])
    pixels = np.moveaxis(stored[..., repeat], axis, 0)[index].T.astype(np.float32)
    return slices[frame].with_pixels(pixels * np.float32(slope) + np.float32(intercept))


def pixel_digest(header: Header) -> str:
    return hashlib.sha256(first_voxels(header.path)).hexdigest()


def _voxels(path: Path, _version: object) -> Voxels:
    return read_voxels(path)


_small_voxels = lru_cache(VOLUMES_KEPT)(_voxels)
_large_voxels = lru_cache(2)(_voxels)


@lru_cache(VOLUMES_KEPT)
def _layout(path: Path, _version: object) -> tuple[VoxelGrid, int, list[Geometry]]:
    grid = read_grid(path)
    axis = _slice_axis(grid, read_sidecar(path))
    return grid, axis, _slices(grid, axis)


def _slice_axis(grid: VoxelGrid, sidecar: Elements) -> int:
    """Many tools turn a volume's axes to a fixed order, so it need not be the last."""
    lengths = np.linalg.norm(grid.steps, axis=1)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise InputError("the volume's voxel size is not valid")
    if 1 in grid.shape[:3]:
        return 2 - grid.shape[2::-1].index(1)
    if lengths.max() > MIN_SLICE_STEP_RATIO * np.median(lengths):
        return int(lengths.argmax())
    cosines = sidecar.numbers("ImageOrientationPatientDICOM", 6)
    if not cosines:
        return 2
    return int(np.argmax(np.abs(grid.steps @ np.cross(cosines[:3], cosines[3:])) / lengths))


def _slices(grid: VoxelGrid, axis: int) -> list[Geometry]:
    """Along a row the first of the other two axes runs, and down a column the second."""
    others = [other for other in range(3) if other != axis]
    lengths = np.linalg.norm(grid.steps[others], axis=1)
    row, column = grid.steps[others] / lengths[:, None]
    origins = grid.origin + np.arange(grid.shape[axis])[:, None] * grid.steps[axis]
    if len(origins) * grid.shape[3] > MAX_FRAMES:
        raise InputError(f"past the limit of {MAX_FRAMES:,} slices in a file")
    if not (
        np.abs(origins).max() < MAX_COORDINATE_MM
        and PIXEL_RANGE_MM[0] <= lengths.min() <= lengths.max() <= PIXEL_RANGE_MM[1]
        and abs(row @ column) < ORIENTATION_TOLERANCE
    ):
        raise InputError("the volume's position or voxel size is not valid")
    spacing = float(lengths[1]), float(lengths[0])
    shape = grid.shape[others[1]], grid.shape[others[0]]
    return [
        Geometry(spacing, tuple(origin), tuple(row.tolist()), tuple(column.tolist()), shape=shape)
        for origin in origins.tolist()
    ] * grid.shape[3]
