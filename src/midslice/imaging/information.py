"""Maximise Mattes mutual information over affine maps, with its exact gradient.

Mattes et al. (2003), "PET-CT image registration in the chest using free-form deformations": the
joint histogram of sampled points is smoothed along the moving image's axis with a cubic B-spline,
which makes it differentiable.
"""

import numpy as np
from scipy.optimize import minimize

from midslice.arrays import Array
from midslice.imaging.geometry import mm_to_pixel, pixel_to_mm
from midslice.imaging.plane import Plane

BINS = 32
SPLINE_BINS = BINS + 3
# A change of 1 in any parameter moves the body by about 1 mm.
LEVER_MM = np.array([50.0, 50.0, 1.0])
# Row k holds the weight of a value's k-th bin, as a cubic in the value's fractional part.
SPLINE = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]], np.float32) / 6
SPLINE_SLOPE = SPLINE[:, 1:] * np.array([1, 2, 3], np.float32)


class MutualInformation:
    """Between chosen pixels of `fixed` and the plane `moving`, both with values from 0 to 1."""

    def __init__(self, fixed: Plane, moving: Plane, chosen: Array) -> None:
        rows, columns = np.unravel_index(chosen, fixed.pixels.shape)
        self.points = (pixel_to_mm(fixed) @ [rows, columns, np.ones_like(rows)]).astype(np.float32)
        fixed_bins = (fixed.pixels[rows, columns] * (BINS - 1) + 0.5).astype(np.intp)
        self.cells = fixed_bins * SPLINE_BINS + np.arange(4)[:, None]
        self.to_pixel = mm_to_pixel(fixed, moving)[:2]
        self.moving = moving.pixels * (BINS - 1)

    def __call__(self, affine: Array) -> tuple[float, Array]:
        """The information in nats, and its gradient by the entries of the affine."""
        matrix = self.to_pixel[:, :2] @ affine
        matrix[:, 2] += self.to_pixel[:, 2]
        values, image_slopes = _interpolate(self.moving, matrix.astype(np.float32) @ self.points)

        whole = np.trunc(values)
        part = values - whole
        powers = np.stack([np.ones_like(part), part, part * part, part * part * part])
        cells = self.cells + whole.astype(np.intp)
        counts = np.bincount(cells.ravel(), (SPLINE @ powers).ravel(), BINS * SPLINE_BINS)
        joint = counts.reshape(BINS, SPLINE_BINS).clip(1e-9) / len(values)
        log_ratio = np.log(joint / joint.sum(0) / joint.sum(1, keepdims=True))

        by_value = (log_ratio.astype(np.float32).take(cells) * (SPLINE_SLOPE @ powers[:3])).sum(0)
        gradient = self.to_pixel[:, :2].T @ ((image_slopes * by_value) @ self.points.T)
        return float((joint * log_ratio).sum()), gradient / len(values)

    def maximise(self, start: Array, evaluations: int) -> Array:
        def loss(step: Array) -> tuple[float, Array]:
            information, gradient = self(start + step.reshape(2, 3) / LEVER_MM)
            return -information, -(gradient / LEVER_MM).ravel()

        options = {"maxfun": evaluations, "maxls": 5, "ftol": 1e-5}
        found = minimize(loss, np.zeros(6), jac=True, method="L-BFGS-B", options=options)
        return start + found.x.reshape(2, 3) / LEVER_MM


def _interpolate(image: Array, places: Array) -> tuple[Array, Array]:
    """Bilinear values at (rows, columns), and their slopes. The edge continues outwards."""
    last = np.array(image.shape, np.float32)[:, None] - 1.001
    inside = places.clip(0, last)
    corner = np.floor(inside)
    row_share, column_share = inside - corner
    width = image.shape[1]
    first = corner[0].astype(np.intp) * width + corner[1].astype(np.intp)
    top_left, top_right, low_left, low_right = (
        image.ravel()[offset:].take(first) for offset in (0, 1, width, width + 1)
    )
    top_slope, low_slope = top_right - top_left, low_right - low_left
    top = top_left + column_share * top_slope
    row_slope = low_left + column_share * low_slope - top
    slopes = np.stack([row_slope, top_slope + row_share * (low_slope - top_slope)])
    return top + row_share * row_slope, slopes * (inside == places)
