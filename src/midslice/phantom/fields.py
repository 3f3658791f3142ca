"""Synthetic visual fields in six classes. They exercise the pipeline and prove nothing clinical."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from midslice.arrays import Array
from midslice.datasets.picture import Picture
from midslice.pictures.visual_field_plot import (
    HUMPHREY_10_2,
    HUMPHREY_24_2,
    Eye,
    Pattern,
    VisualField,
)

SHARE_TESTED_WITH_10_2 = 0.3
DEFECT_DEPTH_DB = (7, 32)

Shape = Callable[[Array, Array], Array]
"""From positions (rightwards and upwards, 1 at the pattern's rim) to the share lost there."""


def simulate(patients: int, seed: int) -> list[Picture]:
    """Both eyes of each patient. Classes take turns; a patient does not depend on the others."""
    pictures = []
    for number in range(patients):
        rng = np.random.default_rng([seed, number])
        label, draw_shape = list(DEFECTS.items())[number % len(DEFECTS)]
        pattern = HUMPHREY_10_2 if rng.random() < SHARE_TESTED_WITH_10_2 else HUMPHREY_24_2
        shape, depth = draw_shape(rng), rng.uniform(*DEFECT_DEPTH_DB)
        patient = f"synthetic-{number + 1:04}"
        for eye in ("right", "left"):
            field = _examine(pattern, eye, shape, depth * rng.uniform(0.75, 1.25), rng)
            name = f"{patient}-{eye}"
            pictures.append(Picture(name, label, field.fingerprint(), field.plot, patient))
    return pictures


def _examine(pattern: Pattern, eye: Eye, shape: Shape, depth: float, rng: Generator) -> VisualField:
    temporal, up = pattern.degrees
    x, y = np.array([temporal if eye == "right" else -temporal, up]) / up.max()
    # Age and cataract lower the whole hill of vision.
    true = 34 - 0.3 * np.hypot(temporal, up) - rng.gamma(2, 1.5) - depth * shape(x, y)
    if rng.random() < 0.2:  # a drooping lid
        true -= rng.uniform(4, 14) * _beyond(y, 0.85)
    if rng.random() < 0.15:  # the trial lens's rim
        true -= rng.uniform(4, 12) * _beyond(np.hypot(x - rng.normal(0, 0.15), y), 1.0)
    true[list(pattern.blind_spot)] -= [rng.uniform(0, 25), 35][: len(pattern.blind_spot)]
    # Answers vary more where sight is poor, and attention lapses.
    spread = np.minimum(np.exp(3.2 - 0.085 * true), 6)
    lapses = (rng.random(len(true)) < 0.03) * rng.uniform(5, 20, len(true))
    return VisualField(pattern, eye, np.rint(rng.normal(true, spread) - lapses).clip(-1, 40))


def _beyond(position: Array, edge: float) -> Array:
    return np.asarray(expit((position - edge) / 0.06))


def _normal(rng: Generator) -> Shape:
    return lambda x, y: np.zeros_like(x)


def _central_scotoma(rng: Generator) -> Shape:
    (across, up), radius = rng.normal(0, 0.1, 2), rng.uniform(0.25, 0.6)
    return lambda x, y: 1 - _beyond(np.hypot(x - across, y - up), radius)


def _tunnel_vision(rng: Generator) -> Shape:
    (across, up), radius = rng.normal(0, 0.1, 2), rng.uniform(0.3, 0.8)
    return lambda x, y: _beyond(np.hypot(x - across, y - up), radius)


def _half(rng: Generator) -> Shape:
    """The left or right half, denser towards one end, and sometimes sparing the centre."""
    side, slope, spared = rng.choice([-1, 1]), rng.uniform(-0.5, 0.5), rng.uniform(-0.4, 0.35)
    return lambda x, y: (side * x > 0) * (1 + slope * y) * _beyond(np.hypot(x, y), spared)


def _quadrantanopia(rng: Generator) -> Shape:
    half, end, edge = _half(rng), rng.choice([-1, 1]), rng.uniform(-0.15, 0.2)
    return lambda x, y: half(x, y) * _beyond(end * y, edge)


def _altitudinal(rng: Generator) -> Shape:
    half = _half(rng)
    return lambda x, y: half(y, x)


DEFECTS: dict[str, Callable[[Generator], Shape]] = {
    "normal": _normal,
    "central scotoma": _central_scotoma,
    "hemianopia": _half,
    "quadrantanopia": _quadrantanopia,
    "tunnel vision": _tunnel_vision,
    "altitudinal": _altitudinal,
}
