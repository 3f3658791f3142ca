"""How far each slice lies from a disc's mid-height, read from how its neighbours differ from it.

Two slices of one disc look much alike to a classifier of single pictures. But only at the
mid-height do the slices above and below turn to bone equally. So the spine is found by a learned
template, and kernel ridge regression reads the offset from the changes around it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.ndimage import gaussian_filter

from midslice.arrays import Array, Arrays
from midslice.selection.stack import Stack

# In pixels of a thumbnail, which are 2.75 mm at the composites' field of view.
SIDE = 80
WINDOW = (28, 20)
REACH = (14, 8)
TEMPLATE_ROUNDS = 3
FURTHEST_TRAINING_SLICE = 3
KERNEL_WIDTH = 2.0
RIDGE = 0.1


@dataclass(frozen=True, eq=False)
class Thumbnails:
    """One study's thumbnails of T1 and T2, and where its slices lie."""

    pixels: Array
    edges: Array
    stack: Stack

    @classmethod
    def of(cls, composites: Sequence[Array], stack: Stack) -> "Thumbnails":
        small = [
            Image.fromarray(one).resize((SIDE, SIDE), Image.Resampling.BOX) for one in composites
        ]
        pixels = np.array(small, dtype=np.float32)[..., :2]
        smooth = gaussian_filter(pixels, (0, 1, 1, 0))
        edges = smooth - gaussian_filter(pixels, (0, 5, 5, 0))
        # Even contrast, so that bright fat near the coil does not draw the template.
        edges /= np.sqrt(gaussian_filter((edges**2).mean(3, keepdims=True), (0, 6, 6, 0)) + 4)
        top, left = ((SIDE - side) // 2 - reach for side, reach in zip(WINDOW, REACH, strict=True))
        return cls(
            smooth[:, top:-top, left:-left].copy(), edges[:, top:-top, left:-left].copy(), stack
        )

    @cached_property
    def neighbours(self) -> tuple[Array, Array]:
        """The slice above and below each, or itself where there is none."""
        rows = np.arange(len(self.stack))
        return rows - np.r_[False, self.stack.joined], rows + np.r_[self.stack.joined, False]

    def find_spine(self, template: Array) -> Array:
        """Each slice's best corner for the window, judged with its neighbours."""
        shape, axes = self.edges.shape[1:3], (-3, -2)
        spectrum = np.fft.rfft2(self.edges, axes=axes) * np.fft.rfft2(template, shape, axes).conj()
        match = np.fft.irfft2(spectrum.sum(axis=3), shape)[
            :, : 2 * REACH[0] + 1, : 2 * REACH[1] + 1
        ]
        above, below = self.neighbours
        match = match + match[above] + match[below]
        best = match.reshape(len(match), -1).argmax(axis=1)
        return np.column_stack(np.unravel_index(best, match.shape[1:]))

    def changes(self, template: Array) -> Array:
        """For each slice, a unit vector of the changes into it and out of it."""
        corners, (above, below) = self.find_spine(template), self.neighbours
        rows = (above, np.arange(len(corners)), below)
        three = np.stack([_windows(self.pixels, each, corners) for each in rows], axis=1)
        # The spine is symmetrical, so folding it halves the noise.
        folded = (three + three[:, :, :, ::-1])[:, :, ::2, : WINDOW[1] // 2 : 2]
        changes = np.diff(folded, axis=1).reshape(len(corners), -1)
        return np.asarray(changes / np.maximum(np.linalg.norm(changes, axis=1, keepdims=True), 1))


def read_offsets(regressor: Arrays, views: Thumbnails) -> Array:
    """For each slice: how many slices it lies below a mid-height, and how like one it is."""
    return np.asarray(
        _kernel(views.changes(regressor["template"]), regressor["known"]) @ regressor["weights"]
    )


def learn_regressor(
    studies: Sequence[Thumbnails], labelled: Sequence[Sequence[int]], patients: Array
) -> tuple[Arrays, list[Array]]:
    """The regressor, and each study's offsets as read by one that never saw its patient."""
    template = _template(studies, labelled)
    changes = [views.changes(template) for views in studies]
    known, offsets, owners = [], [], []
    for views, own, mid_heights, patient in zip(studies, changes, labelled, patients, strict=True):
        for middle in mid_heights:
            slab = np.flatnonzero(views.stack.slabs == views.stack.slabs[middle])
            near = slab[np.abs(slab - middle) <= FURTHEST_TRAINING_SLICE]
            known += list(own[near])
            offsets += list(near - middle)
            owners += [patient] * len(near)
    examples = np.array(known)
    inverse = np.linalg.inv(_kernel(examples, examples) + RIDGE * np.eye(len(examples)))
    weights = inverse @ np.column_stack([offsets, np.equal(offsets, 0)])

    held_out = []
    for own, patient in zip(changes, patients, strict=True):
        # Leaving a patient out has a closed form.
        rows = np.flatnonzero(np.equal(owners, patient))
        residuals = np.linalg.solve(inverse[np.ix_(rows, rows)], weights[rows])
        held_out.append(_kernel(own, examples) @ (weights - inverse[:, rows] @ residuals))
    return {"template": template, "known": examples, "weights": weights}, held_out


def _template(studies: Sequence[Thumbnails], labelled: Sequence[Sequence[int]]) -> Array:
    """The mean mid-height slice, made sharper by aligning the slices to it again and again."""
    template = None
    for _ in range(TEMPLATE_ROUNDS):
        windows = []
        for views, rows in zip(studies, labelled, strict=True):
            centred = np.tile(REACH, (len(views.stack), 1))
            corners = centred if template is None else views.find_spine(template)
            windows += list(_windows(views.edges, np.array(rows, dtype=int), corners[list(rows)]))
        mean = np.mean(windows, axis=0)
        template = (mean + mean[:, ::-1]) / 2
    return np.asarray(template)


def _windows(images: Array, rows: Array, corners: Array) -> Array:
    every = sliding_window_view(images, WINDOW, axis=(1, 2))
    return np.moveaxis(every[rows, corners[:, 0], corners[:, 1]], 1, -1)


def _kernel(changes: Array, known: Array) -> Array:
    squares = (changes**2).sum(axis=1)[:, None] + (known**2).sum(axis=1) - 2 * changes @ known.T
    return np.exp(-squares.astype(float) / KERNEL_WIDTH)
