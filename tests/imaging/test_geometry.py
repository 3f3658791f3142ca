import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from midslice.imaging.geometry import coarsen, resample
from midslice.imaging.plane import Plane


def random_plane(random, tilt):
    axes = (tilt * Rotation.from_euler("z", random.uniform(0, 360), degrees=True)).as_matrix().T
    shape, spacing = random.integers(30, 60, 2), random.uniform(0.8, 1.5, 2)
    origin = tilt.apply([*random.uniform(-4, 4, 2), 50]) - shape * spacing / 2 @ axes[[1, 0]]
    pixels = random.uniform(1, 2, shape).astype(np.float32)
    return Plane(pixels, tuple(spacing), tuple(origin), tuple(axes[0]), tuple(axes[1]))


def volume(plane):
    image = sitk.GetImageFromArray(plane.pixels[None])
    image.SetSpacing((*plane.spacing[::-1], 1))
    image.SetOrigin(plane.origin)
    axes = [
        plane.row_direction,
        plane.column_direction,
        np.cross(plane.row_direction, plane.column_direction),
    ]
    image.SetDirection(np.transpose(axes).ravel().tolist())
    return image


@given(st.integers(0, 2**32))
def test_resampling_by_headers_agrees_with_simpleitk(seed):
    random = np.random.default_rng(seed)
    tilt = Rotation.from_rotvec(random.normal(size=3))
    fixed, moving = random_plane(random, tilt), random_plane(random, tilt)
    expected = sitk.GetArrayFromImage(sitk.Resample(volume(moving), volume(fixed)))[0]
    assert expected.any()
    np.testing.assert_allclose(resample(moving, fixed, np.eye(2, 3)), expected, atol=1e-4)


@given(st.integers(0, 2**32))
def test_coarsening_keeps_the_field_of_view(seed):
    random = np.random.default_rng(seed)
    plane = random_plane(random, Rotation.from_rotvec(random.normal(size=3)))
    before, after = volume(plane), volume(coarsen(plane, 3.0))
    assert after.GetSpacing()[:2] == pytest.approx((3, 3), abs=0.2)
    for share in 0, 1:
        ours, theirs = (
            image.TransformContinuousIndexToPhysicalPoint(
                [share * side - 0.5 for side in image.GetSize()]
            )
            for image in (before, after)
        )
        assert ours == pytest.approx(theirs)
