import hashlib
import multiprocessing
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from midslice.discs import numbering
from midslice.discs.finder import find_discs
from midslice.discs.weights import SHIPPED_WEIGHTS, checksum_line, checksum_path
from midslice.errors import InputError, TransientError
from midslice.labels.levels import LEVELS
from midslice.phantom.cohort import write_patient
from midslice.scans.choose import choose_axial, choose_sagittal
from midslice.scans.find import read_studies
from midslice.scans.load import load_image
from midslice.settings.reading import Reading


def given(value):
    if isinstance(value, Exception):
        raise value
    return value


def find(*series, weights=None):
    return find_discs([[partial(given, plane) for plane in planes] for planes in series], weights)


def vectors(discs, name="centre"):
    return np.array([getattr(disc, name) for disc in discs.values()])


def sagittal_planes(study):
    return [list(map(load_image, series.images)) for series in choose_sagittal(study)]


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    """A synthetic patient's sagittal T2 and T1, and true discs."""
    root = tmp_path_factory.mktemp("patient")
    truth = write_patient(root, 1, seed=3, movement=0).discs
    return *sagittal_planes(next(read_studies(root, Reading()))), truth


@pytest.fixture(scope="module")
def found(patient):
    return find(patient[0])


def assert_same(spine, expected, mm):
    assert (list(spine.discs), spine.doubt) == (list(LEVELS), "")
    assert np.linalg.norm(vectors(spine.discs) - vectors(expected), axis=1).max() < mm


@pytest.mark.parametrize("weighting", [0, 1])
def test_each_disc_is_found_where_it_truly_is(patient, weighting):
    spine, truth = find(patient[weighting]), patient[2]
    normals = vectors(truth, "normal")
    assert_same(spine, truth, mm=4)
    assert spine.other is None
    assert np.abs(((vectors(spine.discs) - vectors(truth)) * normals).sum(1)).max() < 1
    assert np.linalg.norm(vectors(spine.discs, "back") - vectors(truth, "back"), axis=1).max() < 5
    assert (vectors(spine.discs, "normal") * normals).sum(1).min() > np.cos(np.radians(6))
    assert np.linalg.norm(vectors(spine.discs, "normal"), axis=1) == pytest.approx(1)


def mirrored(plane):
    origin, direction = plane.position(0, plane.shape[1] - 1), np.negative(plane.row_direction)
    return replace(plane, pixels=plane.pixels[:, ::-1], origin=origin, row_direction=direction)


def transposed(plane):
    return replace(
        plane,
        pixels=plane.pixels.T,
        spacing=plane.spacing[::-1],
        row_direction=plane.column_direction,
        column_direction=plane.row_direction,
    )


def with_wide_pixels(plane):
    pixels = (plane.pixels[:, ::2] + plane.pixels[:, 1::2]) / 2
    spacing = (plane.spacing[0], 2 * plane.spacing[1])
    return replace(plane, pixels=pixels, spacing=spacing, origin=plane.position(0, 0.5))


def rotated(plane):
    """The same anatomy on a grid that is turned by 30 degrees."""
    turn = Rotation.from_rotvec(np.radians(30) * np.array(plane.normal))
    return replace(
        plane,
        pixels=ndimage.rotate(plane.pixels, 30, reshape=False, order=1),
        origin=plane.centre + turn.apply(np.subtract(plane.origin, plane.centre)),
        row_direction=turn.apply(plane.row_direction),
        column_direction=turn.apply(plane.column_direction),
    )


def in_a_wide_field(plane):
    return replace(plane, pixels=np.pad(plane.pixels, 150), origin=plane.position(-150, -150))


@pytest.mark.parametrize(
    ("change", "mm"),
    [
        (mirrored, 0.01),
        (transposed, 0.01),
        (lambda plane: transposed(mirrored(transposed(plane))), 0.01),
        (lambda plane: plane.with_pixels(plane.pixels * 1e-4 - 3e-2), 0.01),
        (with_wide_pixels, 1.5),
        (rotated, 1.5),
        (in_a_wide_field, 1.5),
    ],
)
def test_the_way_that_pixels_are_stored_moves_no_disc(patient, found, change, mm):
    assert_same(find(list(map(change, patient[0]))), found.discs, mm)


@pytest.mark.parametrize("part", [slice(None, None, -1), slice(3, None), slice(None, -3)])
def test_the_middle_file_need_not_be_the_middle_of_the_spine(patient, found, part):
    assert_same(find(patient[0][part]), found.discs, mm=1.5)


def test_a_coronal_tilt_is_measured(patient, found):
    slope, middle = 0.15, vectors(found.discs)[:, 0].mean()
    sheared = [
        replace(plane, origin=np.add(plane.origin, (0, 0, slope * (plane.centre[0] - middle))))
        for plane in patient[0]
    ]
    change = vectors(find(sheared).discs, "normal") - vectors(found.discs, "normal")
    assert change[:4, 0] == pytest.approx(-slope, abs=0.05)


def test_few_slices_are_loaded_and_none_twice(patient):
    loaded = []

    def load(plane):
        loaded.append(id(plane))
        return plane

    find_discs([[partial(load, plane) for plane in series] for series in patient[:2]])
    # Up to nine around the midline of one series, and up to three to find it in the other.
    assert len(set(loaded)) == len(loaded) <= 12 < len(patient[0]) + len(patient[1])


def test_damaged_slices_are_passed_over_but_a_failing_disk_is_not(patient, found):
    planes, damaged = list(patient[0]), InputError("damaged")
    planes[len(planes) // 2] = damaged
    spine = find([damaged] * 3, [], planes)
    assert_same(spine, found.discs, mm=3)
    assert spine.series == 2
    with pytest.raises(TransientError):
        find([TransientError("the disk failed")])


def down_to(planes, height):
    rows = round((planes[0].centre[2] - height) / planes[0].spacing[0] + planes[0].shape[0] / 2)
    return [plane.with_pixels(plane.pixels[:rows]) for plane in planes]


@pytest.mark.parametrize("above_mm", [-5, 15, 30, 45, 60])
def test_the_level_is_in_doubt_without_the_sacrum(patient, above_mm):
    spine = find(down_to(patient[0], patient[2]["L5/S1"].centre[2] + above_mm))
    assert spine.doubt == numbering.NO_SACRUM
    assert spine.other and spine.other.keys() != spine.discs.keys()


def test_the_series_that_shows_the_sacrum_is_used(patient):
    t2, t1, truth = patient
    spine = find(down_to(t2, truth["L4/L5"].centre[2] - 15), t1)
    assert_same(spine, truth, mm=4)
    assert spine.series == 1


def test_series_that_count_differently_offer_both_numberings(patient, found):
    t2, t1, _ = patient
    centres = vectors(found.discs)
    one_level_up = [replace(plane, origin=plane.origin + centres[1] - centres[2]) for plane in t1]
    spine = find(t2, one_level_up)
    assert spine.doubt == numbering.SERIES_DISAGREE
    heights = sorted(discs["L4/L5"].centre[2] for discs in (spine.discs, spine.other))
    assert heights == pytest.approx([centres[3, 2], centres[2, 2]], abs=0.5)


NO_SPINES = {
    "noise": lambda plane, rng: plane.with_pixels(rng.rayleigh(size=plane.shape)),
    "clouds": lambda plane, rng: plane.with_pixels(
        ndimage.gaussian_filter(rng.normal(size=plane.shape), 4)
    ),
    "blank": lambda plane, rng: plane.with_pixels(np.zeros(plane.shape)),
    "as small as a neck": lambda plane, rng: replace(plane, spacing=np.divide(plane.spacing, 2)),
    "one pixel": lambda plane, rng: plane.with_pixels(np.ones((1, 1))),
    "a field of 40 m": lambda plane, rng: replace(plane, spacing=(100.0, 100.0)),
    "axial": lambda plane, rng: replace(plane, row_direction=(1, 0, 0), column_direction=(0, 1, 0)),
}


@pytest.mark.parametrize("kind", NO_SPINES)
def test_no_spine_is_seen_in(patient, kind):
    rng = np.random.default_rng(0)
    assert find([NO_SPINES[kind](plane, rng) for plane in patient[0][4:7]]) is None


def test_own_weights_are_used_only_with_their_checksum(patient, found, tmp_path):
    own = tmp_path / "own.onnx"
    shutil.copy(SHIPPED_WEIGHTS, own)
    with pytest.raises(InputError, match="with own.onnx.sha256 beside them"):
        find(weights=own)
    checksum_path(own).write_bytes(checksum_line(b"other weights", own.name))
    with pytest.raises(InputError, match="own.onnx: the weights do not match their checksum"):
        find(weights=own)
    checksum_path(own).write_text(hashlib.sha256(own.read_bytes()).hexdigest().upper())
    assert find(patient[0], weights=own) == found
    own.write_bytes(b"other weights")
    checksum_path(own).write_bytes(checksum_line(b"other weights", own.name))
    with pytest.raises(InputError, match="own.onnx: not an ONNX network"):
        find(weights=own)


def test_the_shipped_weights_are_small():
    assert SHIPPED_WEIGHTS.stat().st_size < 10**7


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_finds_the_same(patient, found, method):
    series = [[partial(replace, plane) for plane in patient[0]]]
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(find_discs, series).result(timeout=120) == found


def test_running_it_imports_no_heavy_library():
    script = """
import sys, numpy
from midslice.discs.finder import find_discs
from midslice.imaging.plane import Plane
plane = Plane(numpy.eye(64, dtype="f4"), (2, 2), (0, 0, 0), (0, 1, 0), (0, 0, -1))
assert find_discs([[lambda: plane]]) is None
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "scipy", "sklearn", "pandas", "SimpleITK"}


# The axial InstanceNumbers from L1/L2 down, by the number of axial slices. Those of RSNA's studies
# are their radiologists', at the canal. Those of the third are model-labelled, at the centre.
REAL_SLICES = {
    60: ("back", [[20], [28], [37], [46], [55]]),
    42: ("back", [[4, 6], [12, 13], [21], [29], [38, 39]]),
    26: ("centre", [[], [24], [17], [9], [2]]),
}


@pytest.mark.slow
def test_every_sagittal_series_of_the_real_studies_points_to_the_labelled_slices(real_studies):
    studies = list(read_studies(real_studies, Reading()))
    assert len(studies) == len(REAL_SLICES)
    for study in studies:
        axial = [pair.shown for pair in choose_axial(study).slices]
        at, labels = REAL_SLICES[len(axial)]
        for planes in sagittal_planes(study):
            spine = find(planes)
            assert not spine.doubt
            for point, numbers in zip(vectors(spine.discs, at), labels, strict=True):
                nearest = min(axial, key=lambda image: abs((point - image.centre) @ image.normal))
                assert not numbers or min(abs(nearest.instance_number - n) for n in numbers) <= 1
