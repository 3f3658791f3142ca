import numpy as np
import pytest
import SimpleITK as sitk

from midslice.imaging import bias
from midslice.imaging.geometry import resize
from midslice.imaging.n4 import log_field
from tests.support.slices import synthetic_slice


def by_itk(image, tissue, effort):
    n4, picture = sitk.N4BiasFieldCorrectionImageFilter(), sitk.GetImageFromArray(image)
    n4.SetMaximumNumberOfIterations(effort.iterations)
    n4.SetNumberOfHistogramBins(effort.bins)
    n4.SetBiasFieldFullWidthAtHalfMaximum(effort.width)
    n4.Execute(picture, sitk.GetImageFromArray(tissue.astype(np.uint8)))
    return sitk.GetArrayFromImage(n4.GetLogBiasFieldAsImage(picture))


@pytest.mark.parametrize("effort", [bias.FAST, bias.THOROUGH], ids=["fast", "thorough"])
@pytest.mark.parametrize("seed", range(4))
def test_the_field_is_that_of_itk(effort, seed):
    shape = effort.side, effort.side
    shading = resize(np.random.default_rng(seed).normal(0, 0.4, (3, 3)), shape)
    image = resize(synthetic_slice(t2=bool(seed % 2)).pixels, shape) * np.exp(shading)
    tissue = image > 0.08 * image.max()
    # ITK overlooks the darkest pixel if it comes first.
    image.flat[tissue.argmax()] = np.median(image[tissue])
    expected = by_itk(image, tissue, effort)[tissue]
    assert expected.std() > 0.04
    assert log_field(image, tissue, effort)[tissue] == pytest.approx(expected, abs=0.005)
