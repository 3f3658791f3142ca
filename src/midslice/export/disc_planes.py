"""Export the axial series resampled in each disc's own plane, as NIfTI.

A slice that is oblique to a disc cuts the disc and the canal at a slant, so areas that are measured
on it are too large.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.ndimage import map_coordinates

from midslice.arrays import Array
from midslice.discs.movement import Movement
from midslice.discs.spine import Disc
from midslice.errors import attempt
from midslice.export.chosen import Chosen, ManifestRow
from midslice.export.nifti_file import write_nifti
from midslice.imaging.plane import Geometry, Plane, Vector, as_vector
from midslice.prediction.images import ImageCache
from midslice.scans.geometry import thickness
from midslice.scans.study import Image
from midslice.selection.crossings import Target

# A third of the way to the next disc. A slice that passes further from a disc is not that disc's.
OWN_DISC_MM = 12.0


def export_disc_planes(slices: list[Chosen], folder: Path) -> list[ManifestRow]:
    return [_export(chosen, folder) for chosen in slices]


def _export(chosen: Chosen, folder: Path) -> ManifestRow:
    result = chosen.result
    assert result.axial
    picked = result.axial.slices[chosen.index - chosen.neighbour]
    columns: ManifestRow = dict.fromkeys(["t1_file", "t2_file", "angle_deg", "coverage", "reason"])
    disc = _disc_at(picked.shown, chosen)
    if disc is None:
        reason = "No disc was found on a sagittal series at this slice, so its plane is unknown."
        return chosen.row(**columns | {"reason": reason})

    slab = [pair for pair in result.axial.slices if pair.slab == picked.slab]
    step = _step([pair.shown for pair in slab])
    if chosen.pick.method == "reviewed":
        disc = _as_reviewed(disc, picked.shown, step, result.at)
    grid = _grid(picked.shown, disc, -chosen.neighbour * step)
    near, coverages = _near(grid, disc), []
    for weighting in picked.images:
        images = [pair.images[weighting] for pair in slab if weighting in pair.images]
        plane, covered = resample(images, grid, step, result.load)
        columns[f"{weighting}_file"] = name = chosen.file(f"_{weighting}.nii.gz")
        write_nifti(folder / name, plane, picked.shown.thickness_mm)
        coverages.append(covered[near].sum() / max(near.sum(), 1))
    angle = np.degrees(np.arccos(min(abs(np.dot(disc.normal, picked.shown.normal)), 1)))
    measures = {"angle_deg": round(float(angle), 1), "coverage": round(float(min(coverages)), 3)}
    return chosen.row(**columns | measures)


def resample(
    images: Sequence[Image], grid: Geometry, step: float, load: ImageCache
) -> tuple[Plane, Array]:
    """Parallel slices, `step` mm apart, interpolated linearly on `grid`; and where they cover it.

    What lies over half a step from every readable slice is zero.
    """
    total, weights = np.zeros((2, *grid.shape), np.float32)
    ends = [(0, count - 1) for count in grid.shape]
    corners = np.array([grid.position(row, column) for row, column in product(*ends)])
    for image in images:
        heights = (corners - image.origin) @ image.normal
        if heights.min() >= step or heights.max() <= -step:
            continue
        weight = 1 - np.abs(_along(image.normal, grid, image.origin)) / step
        reached = weight > 0
        if reached.any() and isinstance(plane := attempt(load, image), Plane):
            axes = zip((plane.column_direction, plane.row_direction), plane.spacing, strict=True)
            at = [_along(axis, grid, plane.origin)[reached] / mm for axis, mm in axes]
            weight = weight[reached]
            for places, count in zip(at, plane.shape, strict=True):
                weight *= (places >= -0.5) & (places <= count - 0.5)
            total[reached] += weight * map_coordinates(plane.pixels, at, order=1, mode="nearest")
            weights[reached] += weight
    covered = weights >= 0.5
    return grid.with_pixels(covered * total / np.maximum(weights, 0.5)), covered


def _disc_at(image: Image, chosen: Chosen) -> Disc | None:
    """By its place and not its name, since a reviewer may have renumbered the discs."""
    if not chosen.result.spine:
        return None

    def distance(disc: Disc) -> float:
        return float(
            np.abs(np.subtract([disc.centre, disc.back], image.origin) @ image.normal).min()
        )

    discs = (chosen.result.movement or Movement()).move_spine(chosen.result.spine).discs.values()
    return min((disc for disc in discs if distance(disc) < OWN_DISC_MM), key=distance, default=None)


def _as_reviewed(disc: Disc, image: Image, step: float, at: Target) -> Disc:
    """A reviewer who chose another slice than the nearest has corrected the disc's height."""
    offset = np.subtract(image.origin, disc.back if at == "canal" else disc.centre) @ image.normal
    if abs(offset) <= step / 2:
        return disc
    shift = offset * np.array(image.normal)
    return replace(disc, centre=as_vector(disc.centre + shift), back=as_vector(disc.back + shift))


def _step(images: Sequence[Image]) -> float:
    heights = np.sort([np.dot(image.origin, images[0].normal) for image in images])
    return float(np.median(np.diff(heights))) if len(images) > 1 else thickness(images[0])


def _grid(image: Image, disc: Disc, height: float) -> Geometry:
    """The image's own grid, turned about the disc's centre to lie `height` mm above its plane."""
    normal = np.array(disc.normal)
    rows = image.row_direction - normal * (normal @ image.row_direction)
    rows /= np.linalg.norm(rows)
    axes = np.array([rows, np.cross(normal, rows)])
    to_corner = np.subtract(image.origin, disc.centre)
    in_plane = np.array([image.row_direction, image.column_direction]) @ to_corner
    origin = disc.centre + height * normal + in_plane @ axes
    return Geometry(image.spacing, as_vector(origin), *map(as_vector, axes), shape=image.shape)


def _along(direction: Vector, grid: Geometry, start: Vector) -> Array:
    """How far each of the grid's pixels lies from `start`, in this direction."""
    down, right = np.dot([grid.column_direction, grid.row_direction], direction) * grid.spacing
    first = np.subtract(grid.origin, start) @ direction
    rows, columns = first + down * np.arange(grid.shape[0]), right * np.arange(grid.shape[1])
    return rows.astype(np.float32)[:, None] + columns.astype(np.float32)


def _near(grid: Geometry, disc: Disc) -> Array:
    """The pixels of the disc and of the canal behind it."""
    radius = np.linalg.norm(np.subtract(disc.back, disc.centre))
    middle = as_vector(np.add(disc.centre, disc.back) / 2)
    down, right = (_along(way, grid, middle) for way in (grid.column_direction, grid.row_direction))
    return np.asarray(down**2 + right**2 < (1.5 * radius) ** 2)
