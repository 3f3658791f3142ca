"""From anatomy to a magnitude image: coil shading, the saturation band and Rician noise."""

from dataclasses import dataclass

import numpy as np

from midslice.arrays import Array
from midslice.phantom.painter import Volume, paint
from midslice.phantom.planning import Cut
from midslice.phantom.spine import Pose

_LARGEST_VALUE = 4095


@dataclass(frozen=True)
class Scanner:
    """One visit's set-up. It stays put when the patient moves."""

    spine_centre: Array
    coil_reach: float
    """The mm over which the signal falls by a factor of e, away from the coil in the table."""
    band: float
    """How far in front of the spine the saturation band starts, in mm."""
    brightness: float
    noise: float
    """As a share of the signal of fat beside the spine."""

    def scan(
        self, volume: Volume, pose: Pose, cut: Cut, t2: bool, rng: np.random.Generator
    ) -> Array:
        signal = paint(volume, cut.frame(pose), self._gain(cut), int(t2))
        # Complex noise in polar form: its power is exponential and its phase uniform.
        deviation = self.noise * (1.25 if t2 else 1.0)
        power = rng.standard_exponential(cut.shape, np.float32) * (2 * deviation**2)
        phase = rng.random(cut.shape, np.float32) * np.float32(np.pi)
        squared = signal * (signal + 2 * np.sqrt(power) * np.cos(phase)) + power
        magnitude = self.brightness * np.sqrt(np.abs(squared))
        return np.minimum(magnitude + 0.5, _LARGEST_VALUE).astype(np.uint16)

    def _gain(self, cut: Cut) -> Array:
        rows, columns = (np.arange(size, dtype=np.float32) * cut.pixel for size in cut.shape)
        start = cut.origin - self.spine_centre
        x, y = (
            float(start[axis])
            + float(cut.column_direction[axis]) * rows[:, None]
            + float(cut.row_direction[axis]) * columns
            for axis in (0, 1)
        )
        depth = 55 - y + x * x / 450
        coil = 2 / (1 + np.exp(depth / self.coil_reach))
        unsaturated = np.clip((y + self.band) / 26 + 1, 0, 1)
        return coil * unsaturated * unsaturated * (3 - 2 * unsaturated)


def draw_scanner(spine_centre: Array, rng: np.random.Generator) -> Scanner:
    return Scanner(
        spine_centre,
        coil_reach=rng.uniform(38, 140),
        band=rng.uniform(26, 44) if rng.random() < 0.7 else rng.uniform(50, 80),
        brightness=rng.uniform(550, 950),
        noise=rng.uniform(0.009, 0.02),
    )
