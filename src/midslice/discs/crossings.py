"""How alike axial and sagittal slices are along the lines in which they cross.

Both slices show the same tissue along that line. If the patient has moved, the tissue lies further
along it, or on a parallel in either slice. So a displacement is three steps: along the line, to
another parallel in the axial slice, and to another in the sagittal slice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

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
    pairs = product(map(_Slice, axial), map(_Slice, sagittal))
    crossings = [crossing for pair in pairs if (crossing := _cross(*pair, across_mm))]
    if not crossings:
        return None
    fixed = _detail(np.stack([crossing.axial for crossing in crossings])) / _SEGMENT_MM
    sliding = _detail(np.stack([crossing.sagittal for crossing in crossings]))
    # The axes: crossing, segment, step along the line, parallel, sample.
    fixed = fixed.reshape(*fixed.shape[:2], _SEGMENTS, 1, -1).transpose(0, 2, 3, 1, 4)
    stretches = sliding_window_view(sliding.swapaxes(1, 2).copy(), _SEGMENT_MM, axis=1)
    slid = sliding_window_view(stretches, 2 * REACH_MM + 1, axis=1)[:, ::_SEGMENT_MM]
    return Correlations(
        table=fixed @ slid.transpose(0, 1, 4, 3, 2),
        places=np.stack([crossing.places for crossing in crossings]),
        to_steps=np.stack([crossing.to_steps for crossing in crossings]),
    )


class _Slice:
    """A slice at about 1 mm per pixel."""

    def __init__(self, plane: Plane) -> None:
        spacing = np.array(plane.spacing[::-1])
        factors = np.clip(np.round(1 / spacing), 1, 64).astype(int)
        pixels = np.asarray(plane.pixels, np.float32)
        self.image = Image.fromarray(pixels).reduce(tuple(factors.tolist()))
        few = np.sort(pixels[::8, ::8], axis=None)
        self.dark, self.bright = float(few[len(few) // 100]), float(few[-1 - len(few) // 50])
        self.normal, self.centre = np.array(plane.normal), np.array(plane.centre)
        # A vector times this is its cross product with the normal, far quicker than np.cross.
        self.crossed = np.cross(np.eye(3), self.normal)
        # Pillow counts from the first pixel's corner.
        self.corner = np.array(plane.position(-0.5, -0.5))
        axes = np.array([plane.row_direction, plane.column_direction])
        self.to_pixels = axes / (spacing * factors)[:, None]

    def holds(self, point: Array) -> bool:
        x, y = self.to_pixels @ (point - self.corner)
        return bool(0 <= x <= self.image.width and 0 <= y <= self.image.height)

    def strip(self, start: Array, along: Array, sideways: Array, length: int, width: int) -> Array:
        """Parallels 1 mm apart, of which the middle one begins at `start`.

        Bright tissue is near 1, and whatever lies outside the image is NaN.
        """
        corner = start - along / 2 - width / 2 * sideways
        matrix = self.to_pixels @ np.array([along, sideways, corner - self.corner]).T
        strip = self.image.transform(
            (length, width),
            Image.Transform.AFFINE,
            matrix.ravel().tolist(),
            Image.Resampling.BILINEAR,
            fillcolor=np.nan,
        )
        return (np.asarray(strip) - self.dark) / (self.bright - self.dark or 1)


@dataclass(frozen=True)
class _Crossing:
    axial: Array
    sagittal: Array
    """Longer than the axial strip, by the reach at either end."""
    places: Array
    to_steps: Array


def _cross(axial: _Slice, sagittal: _Slice, across_mm: int) -> _Crossing | None:
    along = sagittal.normal @ axial.crossed
    if (sine := np.linalg.norm(along)) < 0.5:
        return None
    along /= np.copysign(sine, along[1])
    heights = axial.normal @ axial.centre, sagittal.normal @ sagittal.centre, along @ axial.centre
    middle = np.linalg.solve([axial.normal, sagittal.normal, along], heights)
    if not (axial.holds(middle) and sagittal.holds(middle)):
        return None
    sideways, upwards = along @ axial.crossed, along @ sagittal.crossed
    start, width = middle + _LINE_START_MM * along, 2 * across_mm + 3
    return _Crossing(
        axial.strip(start, along, sideways, _LINE_MM, width),
        sagittal.strip(start - REACH_MM * along, along, upwards, _LINE_MM + 2 * REACH_MM, width),
        places=start + np.outer((np.arange(_SEGMENTS) + 0.5) * _SEGMENT_MM, along),
        to_steps=(np.linalg.inv([-along, sideways, -upwards]) / STEPS_MM).T,
    )


def _detail(strips: Array) -> Array:
    """Each parallel's fine contrast, at unit power. Unlike coarse contrast, weightings share it."""
    length = strips.shape[-1]
    signal = np.sqrt(np.maximum(strips, 0))
    # Each parallel is made about as thick as the slice with which it is compared.
    lines = (signal[:, :-2:2] + signal[:, 1::2] + signal[:, 2::2]).reshape(-1, length) / 3
    outside = np.isnan(lines)
    lines[outside] = 0
    inside = outside.astype(np.float32) @ _blur(length, 2.5) < 0.02
    fine = lines @ (_blur(length, 0.6) - _blur(length, 1.6)) * inside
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
