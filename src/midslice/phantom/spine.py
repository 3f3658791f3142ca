"""The curve of one synthetic spine, and the coordinates that follow it.

Anatomy is drawn around a straightened spine: `u` runs to the left, `v` to the back and `s` up the
spine, all in mm. A `level` counts discs upwards: 0 is L5/S1, 1 is L4/L5, 0.5 is the body of L5.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from midslice.arrays import Array

S_STEP = 0.5
S = np.arange(-130.0, 250.0, S_STEP)
"""The heights at which shapes are tabulated."""
MAP_Y = np.arange(-180.0, 180.0, 2.0)
MAP_Z = np.arange(-130.0, 250.0, 2.0)
"""The grid on which a spine's straightening is tabulated."""

TABULATED_LEVELS = np.arange(-4, 8)
_GAPS_MM = np.array([24, 25, 27, 30, 34, 36, 36, 35, 33, 31, 29])
_TILTS = np.array([30, 38, 40, 36, 23, 8, -1, -6, -9, -9, -7, -4])


@dataclass(frozen=True)
class Pose:
    """A rigid placement."""

    rotation: Array
    shift: Array

    def place(self, point: Array) -> Array:
        return self.rotation @ point + self.shift

    def moved(self, rng: np.random.Generator, degrees: Array, mm: Array) -> "Pose":
        """After a random turn about, and shift along, each axis, with these deviations."""
        turn = Rotation.from_rotvec(rng.normal(0, degrees), degrees=True).as_matrix()
        return Pose(turn @ self.rotation, self.shift + rng.normal(0, mm))


@dataclass(frozen=True)
class SyntheticSpine:
    """A centre line with its origin in the L5/S1 disc. The arrays run along `S`."""

    disc_s: Array
    """The mid-height of the disc at each of `LEVELS`."""
    tilt: Array
    """Radians; positive where the back of a disc lies higher than its front."""
    x: Array
    y: Array
    z: Array

    def centre(self, level: float) -> Array:
        return np.array([self._at(level, axis) for axis in (self.x, self.y, self.z)])

    def normal(self, level: float) -> Array:
        tilt = self._at(level, self.tilt)
        return np.array([0.0, -np.sin(tilt), np.cos(tilt)])

    def straightening(self) -> Array:
        """`v` and `s` at each `MAP_Z` and `MAP_Y`."""
        table = np.empty((len(MAP_Z), len(MAP_Y), 2), np.float32)
        behind = MAP_Y[:, None] - self.y
        # A disc's plane levels off away from the spine, or neighbouring planes would cross.
        near = np.clip(behind, -25, 25)
        reach = near + 18 * np.tanh((behind - near) / 18)
        # The skin follows a gentler curve than the spine does.
        far = np.clip((np.abs(behind) - 25) / 45, 0, 1)
        tilt = self.tilt + far * (gentler(self.tilt, 30) - self.tilt)
        z = np.maximum.accumulate(self.z + np.tan(tilt) * reach, axis=1)
        v = behind + reach * (1 / np.cos(tilt) - 1) + far * (self.y - gentler(self.y, 15))
        for column in range(len(MAP_Y)):
            table[:, column, 0] = np.interp(MAP_Z, z[column], v[column])
            table[:, column, 1] = np.interp(MAP_Z, z[column], S)
        return table

    def _at(self, level: float, values: Array) -> float:
        return float(np.interp(np.interp(level, TABULATED_LEVELS, self.disc_s), S, values))


def gentler(profile: Array, mm: float) -> Array:
    return gaussian_filter1d(profile, mm / S_STEP, mode="nearest")


def draw_spine(rng: np.random.Generator) -> SyntheticSpine:
    gaps = _GAPS_MM * rng.uniform(0.9, 1.08) + rng.normal(0, 1, len(_GAPS_MM))
    disc_s = np.append(0, np.cumsum(gaps))
    disc_s = np.round((disc_s - disc_s[TABULATED_LEVELS == 0]) / S_STEP) * S_STEP
    tilts = _TILTS * rng.uniform(0.65, 1.2) + rng.normal(0, 2.5) + rng.normal(0, 1.8, len(_TILTS))
    tilt = np.radians(PchipInterpolator(disc_s, tilts)(np.clip(S, disc_s[0], disc_s[-1])))
    x = rng.normal(0, 2.5) * np.sin(S / rng.uniform(45, 80))
    y, z = np.cumsum([-np.sin(tilt), np.cos(tilt)], axis=1) * S_STEP
    return SyntheticSpine(disc_s, tilt, x, y - y[S == 0], z - z[S == 0])
