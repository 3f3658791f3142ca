"""Samples tubes along any plane, with partial volume through the slice.

All compiled code is in this file, because numba's cache misses changes to other files.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter

from midslice.arrays import Array
from midslice.phantom.shapes import Tube
from midslice.phantom.spine import MAP_Y, MAP_Z, S_STEP, S, SyntheticSpine

# Each cell of a coarse grid lists the tubes that reach it, so a point tests only a few.
_CELL_MM = 6.0
_CELLS = 64
_HEIGHTS_IN_CELL = 8
_TUBES_IN_CELL = 48
_NOISE_SIDE = 32


class Volume(NamedTuple):
    """A patient's anatomy, tabulated for `paint`."""

    sections: Array
    """By height and tube: u, v, two inverse radii, cosine, sine, bend, steepness of the edge."""
    tissues: Array
    """By tube: the fields of its `Tissue`."""
    cells: Array
    """By height, v and u: a count, then that many tubes."""
    straightening: Array
    grid: tuple[float, float, float, float, float]
    """The straightening's first y, first z and step; the sections' first height and step."""
    noise: Array
    """Four smooth random fields that repeat in all directions."""


def tabulate(spine: SyntheticSpine, tubes: list[Tube], rng: np.random.Generator) -> Volume:
    table = np.empty((7, len(tubes), len(S)), np.float32)
    for index, tube in enumerate(tubes):
        profiles = tube.u + spine.x, tube.v, tube.wide, tube.deep, tube.turn, tube.bend, tube.edge
        for field, profile in enumerate(profiles):
            table[field, index] = profile
    sections, cells = _index(table)
    white = rng.standard_normal((_NOISE_SIDE,) * 3 + (4,), np.float32)
    noise = gaussian_filter(white, (0.8, 0.8, 0.8, 0), mode="wrap")
    return Volume(
        sections,
        np.array([tube.tissue for tube in tubes], np.float32),
        cells,
        spine.straightening(),
        (MAP_Y[0], MAP_Z[0], MAP_Y[1] - MAP_Y[0], S[0], S_STEP),
        noise / noise.std(),
    )


@njit(cache=True, fastmath=True, error_model="numpy")
def _index(table: Array) -> tuple[Array, Array]:
    _, tubes, heights = table.shape
    sections = np.zeros((heights, tubes, 8), np.float32)
    cells = np.zeros((heights // _HEIGHTS_IN_CELL + 1, _CELLS, _CELLS, _TUBES_IN_CELL), np.uint8)
    for tube in range(tubes):
        for first in range(0, heights, _HEIGHTS_IN_CELL):
            left, right, front, back = 1e3, -1e3, 1e3, -1e3
            for height in range(first, min(first + _HEIGHTS_IN_CELL, heights)):
                u, v, wide, deep, turn, bend, edge = table[:, tube, height]
                if min(wide, deep) < 0.05:
                    continue
                cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
                steepness = min(wide, deep) / (2 * edge)
                values = (u, v, 1 / wide, 1 / deep, cos, sin, bend, steepness)
                row = sections[height, tube]
                row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7] = values
                grow = np.sqrt(1 + 0.5 / steepness)
                wide, deep = wide * grow, deep * grow + abs(bend)
                reach_u = np.hypot(wide * cos, deep * sin)
                reach_v = np.hypot(wide * sin, deep * cos)
                left, right = min(left, u - reach_u), max(right, u + reach_u)
                front, back = min(front, v - reach_v), max(back, v + reach_v)
            layer = cells[first // _HEIGHTS_IN_CELL]
            for j in range(_cell(front), _cell(back) + 1):
                for i in range(_cell(left), _cell(right) + 1):
                    count = min(layer[j, i, 0] + 1, _TUBES_IN_CELL - 1)
                    layer[j, i, 0], layer[j, i, count] = count, tube
    return sections, cells


@njit(inline="always")
def _cell(mm: float) -> int:
    return min(max(int(mm * (1 / _CELL_MM) + _CELLS / 2), 0), _CELLS - 1)


@njit(inline="always")
def _straighten(table: Array, row: float, column: float) -> tuple[float, float]:
    row = min(max(row, 0.0), table.shape[0] - 1.001)
    column = min(max(column, 0.0), table.shape[1] - 1.001)
    j, i = np.uint64(row), np.uint64(column)
    row_share, column_share = row - j, column - i
    first = _between(table, j, i, row_share, column_share, 0)
    return first, _between(table, j, i, row_share, column_share, 1)


@njit(inline="always")
def _between(
    table: Array, j: np.uint64, i: np.uint64, row_share: float, column_share: float, field: int
) -> float:
    one = np.uint64(1)
    top = table[j, i, field] + column_share * (table[j, i + one, field] - table[j, i, field])
    low = table[j + one, i, field]
    return top + row_share * (low + column_share * (table[j + one, i + one, field] - low) - top)


@njit(inline="always")
def _noise(noise: Array, u: float, v: float, s: float) -> tuple[Any, ...]:
    u, v, s = u + 1024, v + 1024, s + 1024
    i, j, k = int(u), int(v), int(s)
    u, v, s = u - i, v - j, s - k
    a = b = c = d = np.float32(0)
    for corner in range(8):
        di, dj, dk = corner & 1, corner >> 1 & 1, corner >> 2
        weight = np.float32((u if di else 1 - u) * (v if dj else 1 - v) * (s if dk else 1 - s))
        x, y, z = (i + di) & _NOISE_SIDE - 1, (j + dj) & _NOISE_SIDE - 1, (k + dk) & _NOISE_SIDE - 1
        a, b = a + weight * noise[z, y, x, 0], b + weight * noise[z, y, x, 1]
        c, d = c + weight * noise[z, y, x, 2], d + weight * noise[z, y, x, 3]
    return a, b, c, d


@njit(cache=True, fastmath=True, error_model="numpy")
def paint(volume: Volume, frame: Array, gain: Array, contrast: int) -> Array:
    """The signal times `gain`, in T1 (`contrast` 0) or T2 (1).

    The rows of `frame` are the first pixel's centre, one column's step, one row's step and the
    slice's thickness, as vectors in the spine's own coordinates.
    """
    sections, tissues, cells, straightening, grid, noise = volume
    first_y, first_z, per_mm, first_s, per_s = grid[0], grid[1], 1 / grid[2], grid[3], 1 / grid[4]
    image = np.zeros(gain.shape, np.float32)
    for row in range(gain.shape[0]):
        for column in range(gain.shape[1]):
            if gain[row, column] == 0:
                continue
            u = frame[0, 0] + column * frame[1, 0] + row * frame[2, 0]
            y = (frame[0, 1] + column * frame[1, 1] + row * frame[2, 1] - first_y) * per_mm
            z = (frame[0, 2] + column * frame[1, 2] + row * frame[2, 2] - first_z) * per_mm
            v, s = _straighten(straightening, z, y)
            if cells[int((s - first_s) * per_s) // _HEIGHTS_IN_CELL, _cell(v), _cell(u), 0] == 0:
                continue
            v_up, s_up = _straighten(
                straightening, z + frame[3, 2] * per_mm / 2, y + frame[3, 1] * per_mm / 2
            )
            rise_v, rise_s = 2 * (v_up - v), 2 * (s_up - s)

            warp_u, warp_v, strand, patch = _noise(noise, u * 0.17, v * 0.075, s * 0.04)
            fine, ragged_u, ragged_v, _ = _noise(noise, u * 0.61, v * 0.57, s * 0.27)
            strand = max(1 - 4 * abs(strand + 0.1 * fine), 0.0) * min(max(patch + 0.6, 0.0), 1.2)
            # Outlines wander more away from the spine, but never up or down: labels stay exact.
            wander = min(0.45 + (u * u + v * v) * 2.5e-4, 1.2)
            samples = 5 if abs(u) < 36 and -28 < v < 52 else 1
            u += wander * (warp_u + 0.2 * ragged_u)
            v += wander * (warp_v + 0.2 * ragged_v) * (1.0 if v < 60 else 60 / (3 * v - 120))

            signal = 0.0
            for sample in range(samples):
                depth = (sample + 0.5) / samples - 0.5
                at_u, at_v = u + depth * frame[3, 0], v + depth * rise_v
                at_s = (s + depth * rise_s - first_s) * per_s + 0.5
                h = np.uint64(min(max(at_s, 0.0), sections.shape[0] - 1.0))
                k, j, i = h // np.uint64(_HEIGHTS_IN_CELL), _cell(at_v), _cell(at_u)
                uncovered = 1.0
                for slot in range(cells[k, j, i, 0], 0, -1):
                    t = cells[k, j, i, slot]
                    du, dv = at_u - sections[h, t, 0], at_v - sections[h, t, 1]
                    a = (du * sections[h, t, 4] + dv * sections[h, t, 5]) * sections[h, t, 2]
                    b = dv * sections[h, t, 4] - du * sections[h, t, 5] - sections[h, t, 6] * a * a
                    b *= sections[h, t, 3]
                    cover = (1 - a * a - b * b) * sections[h, t, 7] + 0.5
                    if cover <= 0 or sections[h, t, 7] == 0:
                        continue
                    cover = min(cover, 1.0) * uncovered
                    bright = tissues[t, contrast] * (1 + tissues[t, 2] * fine)
                    signal += cover * (bright + tissues[t, 3] * strand)
                    uncovered -= cover
                    if uncovered < 0.01:
                        break
            image[row, column] = max(signal, 0.0) / samples * gain[row, column]
    return image
