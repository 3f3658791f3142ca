from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from midslice.discs.movement import (
    Movement,
    axial_to_compare,
    measure_movement,
    sagittal_to_compare,
)
from midslice.discs.spine import Disc, Spine
from midslice.phantom.cohort import write_patient
from midslice.scans.choose import choose_axial, choose_sagittal
from midslice.scans.find import read_studies
from midslice.scans.load import load_image
from midslice.settings.reading import Reading

# By the number of axial slices: the five discs' centres as (column, row) of the middle sagittal T2
# or STIR slice. They are model-labelled, to a few mm.
REAL_DISCS = {
    26: [(273, 154), (249, 212), (227, 278), (222, 346), (244, 418)],
    60: [(203, 142), (191, 200), (183, 264), (193, 323), (203, 381)],
    42: [(234, 121), (225, 180), (224, 242), (225, 298), (225, 353)],
}


@dataclass(frozen=True)
class Scans:
    axial: list
    sagittal: list
    centres: np.ndarray
    """Of the discs, in the sagittal series."""

    def measure(self):
        rows = axial_to_compare(self.axial, self.centres.tolist())
        sides = sagittal_to_compare(self.sagittal, self.centres.tolist())
        return measure_movement([self.axial[i] for i in rows], [self.sagittal[i] for i in sides])

    def corrected(self):
        movement = self.measure()
        assert movement.agrees
        return np.array([movement.move_point(centre) for centre in self.centres])

    def moved(self, shift, pitch=0.0):
        """With the sagittal headers changed, as if the patient had moved."""
        turn, pivot = Rotation.from_rotvec([pitch, 0, 0]).as_matrix(), self.centres.mean(axis=0)
        sagittal = [
            replace(
                plane,
                origin=turn @ (plane.origin - pivot) + pivot + shift,
                row_direction=turn @ plane.row_direction,
                column_direction=turn @ plane.column_direction,
            )
            for plane in self.sagittal
        ]
        return Scans(self.axial, sagittal, (self.centres - pivot) @ turn.T + pivot + shift)

    def with_sagittal_of(self, other):
        """Placed so that the two people's discs line up."""
        (_, y, z), (_, other_y, other_z) = (s.centres[0] - s.centres[-1] for s in (self, other))
        pitch = np.arctan2(z, y) - np.arctan2(other_z, other_y)
        shift = (self.centres - other.centres).mean(axis=0)
        return replace(other.moved(shift, pitch), axial=self.axial)

    def with_sagittal_pixels(self, change):
        return replace(self, sagittal=[p.with_pixels(change(p.pixels)) for p in self.sagittal])


def planes(study):
    """The axial series, and the sagittal ones with T1 last."""
    axial = choose_axial(study)
    series = sorted(choose_sagittal(study, axial), key=lambda series: series.weighting == "t1")
    sagittal = [[load_image(image) for image in one.images] for one in series]
    return [load_image(pair.shown) for pair in axial.slices], sagittal


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    """One with slabs and one with a continuous stack: T2 scans, T1 scans and the true centres."""
    found = []
    for index in (1, 2):
        root = tmp_path_factory.mktemp("moved")
        discs = write_patient(root, index, seed=21, movement=10).discs.values()
        centres = np.array([np.subtract(disc.centre, disc.shift) for disc in discs])
        axial, (t2, t1) = planes(next(read_studies(root, Reading())))
        truth = np.array([disc.centre for disc in discs])
        found.append((Scans(axial, t2, centres), Scans(axial, t1, centres), truth))
    return found


def directions(count):
    vectors = np.random.default_rng(0).normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_the_true_movement_is_undone_with_its_rotation(patients):
    for t2, _, truth in patients:
        assert np.linalg.norm(t2.centres - truth, axis=1).min() > 3
        for scans in (t2, t2.moved(0, np.radians(2))):
            assert np.abs(scans.corrected() - truth)[2:, 1:].max() < 0.6


def test_it_reaches_12_mm_in_any_direction_across_weightings_without_bias(patients):
    errors = []
    for _, t1, _ in patients:
        target = t1.corrected()
        still = t1.moved((target - t1.centres).mean(axis=0))
        errors += [still.moved(12 * way).corrected() - target for way in directions(8)]
    assert np.abs(errors).max() < 1.2
    assert np.abs(np.mean(errors, axis=(0, 1))).max() < 0.25


def test_the_way_that_pixels_are_stored_does_not_matter(patients):
    scans = patients[0][0]
    transposed = [
        replace(
            plane,
            pixels=plane.pixels.T.repeat(2, axis=0) * 1e-3 - 5,
            spacing=(plane.spacing[1] / 2, plane.spacing[0]),
            origin=plane.position(0, -0.25),
            row_direction=plane.column_direction,
            column_direction=plane.row_direction,
        )
        for plane in scans.sagittal
    ]
    other = replace(scans, sagittal=transposed)
    np.testing.assert_allclose(other.corrected(), scans.corrected(), atol=0.1)


def test_another_person_noise_a_blank_and_a_level_s_shift_do_not_agree(patients):
    rng = np.random.default_rng(0)
    for (scans, *_), (other, *_) in permutations(patients):
        for wrong in (
            scans.with_sagittal_of(other),
            scans.with_sagittal_pixels(lambda pixels: rng.random(pixels.shape)),
            scans.with_sagittal_pixels(lambda pixels: gaussian_filter(rng.random(pixels.shape), 3)),
            scans.with_sagittal_pixels(np.zeros_like),
            scans.moved([0, 0, 35]),
        ):
            movement = wrong.measure()
            assert (movement.measured, movement.agrees) == (True, False)
            assert movement.move_point((1, 2, 3)) == (1, 2, 3)


def test_series_that_do_not_cross_are_not_measured(patients):
    scans = patients[0][0]
    assert scans.moved([0, 0, 450]).measure() == Movement()
    assert measure_movement(scans.axial[:2], scans.axial[:4]) == Movement()
    assert replace(scans, sagittal=[]).measure() == Movement()


def test_few_slices_are_asked_for(patients):
    for scans, *_ in patients:
        rows = axial_to_compare(scans.axial, scans.centres.tolist())
        sides = sagittal_to_compare(scans.sagittal, scans.centres.tolist())
        assert 6 <= len(rows) <= 10
        assert len(sides) == 4


def test_both_numberings_of_a_spine_move():
    disc = Disc((0, 0, 100), (0, 20, 100), (0, 0, 1), 0.9)
    movement = Movement(shift=(1, 2, 3), rotation=(1, 0, 0))
    moved = movement.move_spine(Spine({"L4/L5": disc}, {"L5/S1": disc}, "in doubt"))
    turn = Rotation.from_rotvec([1, 0, 0], degrees=True).as_matrix()
    assert moved.other["L5/S1"] == moved.discs["L4/L5"]
    assert moved.discs["L4/L5"].back == pytest.approx(turn @ disc.back + (1, 2, 3), abs=0.02)
    assert moved.discs["L4/L5"].normal == pytest.approx(turn @ disc.normal, abs=1e-4)
    assert movement.move_spine(Spine({})) == Spine({})


@pytest.mark.slow
def test_real_studies_agree_with_themselves_alone_and_an_8_mm_shift_is_recovered(real_studies):
    people = []
    for study in read_studies(real_studies, Reading()):
        axial, series = planes(study)
        middle = series[0][len(series[0]) // 2]
        centres = np.array([middle.position(y, x) for x, y in REAL_DISCS[len(axial)]])
        people.append([Scans(axial, sagittal, centres) for sagittal in series])
    assert [len(series) for series in people] == [2, 2, 2]
    for scans in (scans for series in people for scans in series):
        target = scans.corrected()
        assert np.abs(target - scans.centres)[:, 2].max() < 3.5
        for way in directions(6):
            assert np.abs(scans.moved(8 * way).corrected() - target).max() < 1.5
    for (scans, _), others in permutations(people, 2):
        assert not any(scans.with_sagittal_of(other).measure().agrees for other in others)
