"""How alike axial and sagittal slices are along the lines in which they cross.

Both slices show the same tissue along that line. If the patient has moved, the tissue lies further
along it, or on a parallel in either slice. So a displacement is three steps: along the line, to
another parallel in the axial slice, and to another in the sagittal slice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from midslice.arrays import Array
from midslice.imaging.plane import Plane

REACH_MM = 18
"""The longest displacement that is compared."""
# Slices are about 4 mm thick, so parallels need be no closer than 2 mm.
STEPS_MM = np.array([1, 2, 2])

# Samples lie 1 mm apart, from the front of the spine to the skin of the back. A line is compared
# in segments, which a rotation displaces by different amounts.
_LINE_START_MM, _SEGMENTS, _SEGMENT_MM = -56, 4, 34
_LINE_MM = _SEGMENTS * _SEGMENT_MM


@dataclass(frozen=True)
class Correlations:
    table: Array
    """By crossing and segment, and then by the three steps."""
    places: Array
    """By crossing and segment, the segment's middle in the patient."""
    to_steps: Array
    """By crossing, the matrix that turns a shift in mm into steps."""


def correlate(
    axial: Sequence[Plane], sagittal: Sequence[Plane], across_mm: int
) -> Correlations | None:
    """With the parallels up to `across_mm` from each line. None if no two slices cross."""
    if not (axial and sagittal):
        return None
    rows, sides = _Slices(axial), _Slices(sagittal)
    row, side, middle, along = _crossings(rows, sides)
    if not len(middle):
        return None
    sideways, upwards = np.cross(along, rows.normals[row]), np.cross(along, sides.normals[side])
    start, width = middle + _LINE_START_MM * along, 2 * across_mm + 3
    fixed = _detail(rows.strips(row, start, along, sideways, (_LINE_MM, width))) / _SEGMENT_MM
    longer = _LINE_MM + 2 * REACH_MM, width
    sliding = _detail(sides.strips(side, start - REACH_MM * along, along, upwards, longer))
    # The axes: crossing, segment, step along the line, parallel, sample.
    fixed = fixed.reshape(*fixed.shape[:2], _SEGMENTS, 1, -1).transpose(0, 2, 3, 1, 4)
    stretches = sliding_window_view(sliding.swapaxes(1, 2).copy(), _SEGMENT_MM, axis=1)
    slid = sliding_window_view(stretches, 2 * REACH_MM + 1, axis=1)[:, ::_SEGMENT_MM]
    segments_mm = (np.arange(_SEGMENTS)[:, None] + 0.5) * _SEGMENT_MM
    directions = np.stack([-along, sideways, -upwards], axis=1)
    return Correlations(
        table=fixed @ slid.transpose(0, 1, 4, 3, 2),
        places=start[:, None] + segments_mm * along[:, None],
        to_steps=(np.linalg.inv(directions) / STEPS_MM).mT,
    )


class _Slices:
    """Slices at about 1 mm per pixel. `which` names one of them for each row of other arguments."""

    def __init__(self, planes: Sequence[Plane]) -> None:
        spacings = np.array([plane.spacing[::-1] for plane in planes])
        factors = np.clip(np.round(1 / spacings), 1, 64).astype(int)
        self.images = [
            Image.fromarray(np.asarray(plane.pixels, np.float32)).reduce(tuple(factor))
            for plane, factor in zip(planes, factors.tolist(), strict=True)
        ]
        self.greys = np.array([_dark_and_range(plane.pixels) for plane in planes], np.float32)
        self.sizes = np.array([image.size for image in self.images])
        self.normals = np.array([plane.normal for plane in planes])
        self.centres = np.array([plane.centre for plane in planes])
        # Pillow counts from the first pixel's corner.
        self.corners = np.array([plane.position(-0.5, -0.5) for plane in planes])
        axes = np.array([(plane.row_direction, plane.column_direction) for plane in planes])
        self.to_pixels = axes / (spacings * factors)[..., None]

    def hold(self, which: Array, points: Array) -> Array:
        pixels = np.vecdot(self.to_pixels[which], (points - self.corners[which])[:, None])
        return np.asarray(((pixels >= 0) & (pixels <= self.sizes[which])).all(axis=1))

    def strips(
        self, which: Array, start: Array, along: Array, sideways: Array, size: tuple[int, int]
    ) -> Array:
        """Parallels 1 mm apart, of which the middle one begins at `start`.

        Bright tissue is near 1, and whatever lies outside the image is NaN.
        """
        corner = start - along / 2 - size[1] / 2 * sideways - self.corners[which]
        matrices = self.to_pixels[which] @ np.stack([along, sideways, corner], axis=2)
        strips = np.empty((len(which), *size[::-1]), np.float32)
        for strip, number, matrix in zip(strips, which, matrices, strict=True):
            strip[:] = self.images[number].transform(
                size,
                Image.Transform.AFFINE,
                matrix.ravel().tolist(),
                Image.Resampling.BILINEAR,
                fillcolor=np.nan,
            )
        dark, span = self.greys[which].T[..., None, None]
        strips -= dark
        strips /= span
        return strips


def _dark_and_range(pixels: Array) -> tuple[float, float]:
    few = np.sort(pixels[::8, ::8], axis=None)
    dark, bright = float(few[len(few) // 100]), float(few[-1 - len(few) // 50])
    return dark, bright - dark or 1


def _crossings(axial: _Slices, sagittal: _Slices) -> tuple[Array, Array, Array, Array]:
    """For each pair that crosses: its two slices, the line's middle and its way to the back."""
    lines = np.cross(sagittal.normals, axial.normals[:, None])
    sines = np.linalg.norm(lines, axis=2)
    row, side = np.nonzero(sines >= 0.5)
    along = lines[row, side] / np.copysign(sines, lines[..., 1])[row, side, None]
    normals = np.stack([axial.normals[row], sagittal.normals[side], along], axis=1)
    through = np.stack([axial.centres[row], sagittal.centres[side], axial.centres[row]], axis=1)
    middle = np.linalg.solve(normals, np.vecdot(normals, through)[..., None])[..., 0]
    held = axial.hold(row, middle) & sagittal.hold(side, middle)
    return row[held], side[held], middle[held], along[held]


def _detail(strips: Array) -> Array:
    """Each parallel's fine contrast, at unit power. Unlike coarse contrast, weightings share it."""
    length = strips.shape[-1]
    signal = np.sqrt(np.maximum(strips, 0, out=strips), out=strips)
    # Each parallel is made about as thick as the slice with which it is compared.
    lines = (signal[:, :-2:2] + signal[:, 1::2] + signal[:, 2::2]).reshape(-1, length) / 3
    outside = np.isnan(lines)
    lines[outside] = 0
    fine = lines @ (_blur(length, 0.6) - _blur(length, 1.6))
    leaving = outside.any(axis=1)
    fine[leaving] *= outside[leaving].astype(np.float32) @ _blur(length, 2.5) < 0.02
    # Faint texture in muscle counts as much as the skin's edge, but noise in the air does not.
    fine /= np.sqrt((fine * fine) @ _blur(length, 10) + 0.012**2)
    fine /= np.sqrt((fine * fine).mean(axis=-1, keepdims=True) + 0.1)
    return np.asarray(fine.reshape(len(strips), -1, length))


@cache
def _blur(length: int, deviation: float) -> Array:
    """A Gaussian filter as a matrix, which is the quickest way to filter many short lines."""
    distances = np.subtract.outer(np.arange(length), np.arange(length)) / deviation
    weights = np.exp(-(distances**2) / 2) * (np.abs(distances) < 4)
    return np.asarray(weights / weights.sum(axis=0), np.float32)
