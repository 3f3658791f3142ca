"""N4 (Tustison et al. 2010) on one slice, as ITK's filter does it.

Each step sharpens the histogram of log intensities, and fits a cubic B-spline to what that moved.
On a grid the fit is a few matrix products, many times as fast as ITK's fit to scattered points.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from midslice.arrays import Array

WIENER_NOISE = 0.01
# A level ends once a step changes the field by less than this coefficient of variation.
CONVERGED = 0.001


@dataclass(frozen=True)
class Effort:
    side: int
    """N4 sees the image shrunk to this many pixels a side."""
    iterations: tuple[int, ...]
    """At each level. Every level doubles the spline's resolution."""
    bins: int = 200
    width: float = 0.15
    """The expected spread of the log field (FWHM). A wider one takes longer steps."""


def log_field(image: Array, tissue: Array, effort: Effort) -> Array:
    """Of a square image, from the pixels of the mask `tissue`. These are positive, and differ."""
    logs = np.log(image[tissue], dtype=float)
    field, residual = np.zeros((2, *image.shape))
    for level, iterations in enumerate(effort.iterations):
        basis = _basis(len(image), 2**level)
        # Lee, Wolberg and Shin's approximation: each pixel asks for the least change that fits it.
        asking = basis**3 / (basis**2).sum(axis=1, keepdims=True)
        support = (basis**2).T @ tissue @ basis**2
        support[support == 0] = np.inf
        for _ in range(iterations):
            corrected = logs - field[tissue]
            residual[tissue] = corrected - _sharpened(corrected, effort)
            step = basis @ (asking.T @ residual @ asking / support) @ basis.T
            field += step
            change = np.exp(-step[tissue])
            if change.std(ddof=1) <= CONVERGED * change.mean():
                break
    return field


def _sharpened(logs: Array, effort: Effort) -> Array:
    """Each value's expectation, had the field not blurred the histogram."""
    least, spacing = logs.min(), np.ptp(logs) / (effort.bins - 1)
    size = 2 ** (math.ceil(math.log2(effort.bins)) + 1)
    first, bins = (size - effort.bins) // 2, np.arange(size)
    places = first + (logs - least) / spacing
    whole = places.astype(np.intp)
    counts = np.bincount(whole, 1 - places + whole, size)
    counts += np.bincount(whole + 1, places - whole, size)

    deviation = effort.width / spacing / math.sqrt(8 * math.log(2))
    gaussian = np.exp(-0.5 * (np.minimum(bins, size - bins) / deviation) ** 2)
    blur = np.fft.rfft(gaussian).real / (deviation * math.sqrt(2 * math.pi))
    sharp = np.fft.irfft(np.fft.rfft(counts) * blur / (blur**2 + WIENER_NOISE)).clip(0)
    moment, mass = np.fft.irfft(np.fft.rfft([sharp * (bins - first), sharp]) * blur)
    expected = np.divide(moment, mass, out=np.zeros(size), where=mass != 0)
    return np.asarray(least + spacing * np.interp(places, bins, expected))


@cache
def _basis(pixels: int, spans: int) -> Array:
    """By pixel and control point, the weight of a uniform cubic B-spline."""
    distance = np.abs(np.linspace(0, spans, pixels)[:, None] - np.arange(-1, spans + 2))
    return np.asarray(((2 - distance).clip(0) ** 3 - 4 * (1 - distance).clip(0) ** 3) / 6)
