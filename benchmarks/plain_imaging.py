"""The paper's bias correction, registration and composite, written directly in SimpleITK."""

import numpy as np
import SimpleITK as sitk

from midslice.arrays import Array
from midslice.imaging.plane import Plane


def plain_composite(t1: Plane, t2: Plane) -> tuple[Array, Array]:
    """The uint8 composite, and the affine from T1 to T2 in mm about T1's centre."""
    fixed, moving = _corrected(_image(t1, t1)), _corrected(_image(t2, t1))
    transform = sitk.AffineTransform(2)
    search = sitk.ImageRegistrationMethod()
    search.SetMetricAsMattesMutualInformation(50)
    search.SetInterpolator(sitk.sitkLinear)
    search.SetOptimizerAsOnePlusOneEvolutionary(300, 1.5e-6, 6.25e-3, 1.05, seed=1)
    search.SetOptimizerScales([1, 1, 1, 1, 1 / 150, 1 / 150])
    search.SetInitialTransform(transform, inPlace=True)
    search.Execute(fixed, moving)

    first, second = _bytes(fixed), _bytes(sitk.Resample(moving, fixed, transform))
    composite = np.dstack([first, second, np.abs(first - second)]).astype(np.uint8)
    matrix = np.reshape(transform.GetMatrix(), (2, 2))
    return composite, np.column_stack([matrix, transform.GetTranslation()])


def _image(plane: Plane, frame: Plane) -> sitk.Image:
    """Placed in `frame`'s plane, whose axes it is taken to share."""
    image = sitk.GetImageFromArray(plane.pixels)
    image.SetSpacing(plane.spacing[::-1])
    offset = np.array([frame.row_direction, frame.column_direction]) @ np.subtract(
        plane.origin, frame.origin
    )
    centre = (np.array(frame.pixels.shape) - 1) / 2 * frame.spacing
    image.SetOrigin((offset - centre[::-1]).tolist())
    return image


def _corrected(image: sitk.Image) -> sitk.Image:
    small = sitk.Shrink(image, [4, 4])
    n4 = sitk.N4BiasFieldCorrectionImageFilter()
    n4.Execute(small, sitk.OtsuThreshold(small, 0, 1))
    return image / sitk.Exp(sitk.Cast(n4.GetLogBiasFieldAsImage(image), sitk.sitkFloat32))


def _bytes(image: sitk.Image) -> Array:
    pixels = sitk.GetArrayFromImage(image)
    low, high = np.percentile(pixels, [0.5, 99.5])
    return np.round(255 * ((pixels - low) / (high - low)).clip(0, 1))
