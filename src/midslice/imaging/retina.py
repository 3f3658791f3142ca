"""Fundus photographs cut down to the retina: threshold, largest shape, crop, pad, resize."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import ConvexHull

from midslice.arrays import Array
from midslice.errors import InputError

SIDE = 256
OUTLINE_SIDE = 400
"""The outline is found on a copy reduced to between this size and twice it."""
THRESHOLD = 0.12
"""Share of the way from the border's brightness to the retina's, so dim pictures work alike."""
FAINTEST = 6
"""Grey levels by which a retina must outshine its border."""
STROKE_WIDTH = 0.02
"""Shapes thinner than this share of the picture's shorter side are text or noise."""
SMALLEST_AREA = 0.03
LEAST_SOLIDITY = 0.8
LEAST_FILL = 0.65
"""However a frame cuts a disc, what is left fills two thirds of its bounding box or more."""
ROUNDNESS_TOLERANCE = 0.04
"""How far the curved part of an outline may lie from an ellipse, as a share of the radius."""


def crop_retina(image: Array) -> Array:
    """The retina of a uint8 RGB picture, centred on a black square of 256 pixels."""
    picture = Image.fromarray(image)
    mask = _retina_mask(_reduced(picture))
    left, top, right, bottom = box = _bounds(mask)
    x_scale, y_scale = picture.width / mask.shape[1], picture.height / mask.shape[0]
    width, height = (right - left) * x_scale, (bottom - top) * y_scale
    size = [max(1, round(SIDE * side / max(width, height))) for side in (width, height)]
    region = (
        left * x_scale,
        top * y_scale,
        min(right * x_scale, picture.width),
        min(bottom * y_scale, picture.height),
    )
    retina = picture.resize(size, Image.Resampling.BICUBIC, region, reducing_gap=3.0)
    inside = Image.fromarray(mask * np.uint8(255)).resize(size, Image.Resampling.BILINEAR, box)
    square = Image.new("RGB", (SIDE, SIDE))
    square.paste(retina, ((SIDE - size[0]) // 2, (SIDE - size[1]) // 2), inside)
    return np.array(square)


def without_border(image: Array) -> Array:
    """The uncropped picture, reduced, with a black border: text there may name the patient."""
    reduced = _reduced(Image.fromarray(image))
    return np.asarray(reduced) * _retina_mask(reduced)[..., None]


def _reduced(picture: Image.Image) -> Image.Image:
    return picture.reduce(max(1, max(picture.size) // OUTLINE_SIDE))


def _retina_mask(picture: Image.Image) -> Array:
    """The largest bright shape's convex hull, which takes in the retina's own dark parts."""
    # The brightest channel, since a dim retina shows in red alone.
    grey = np.maximum.reduce([np.asarray(band) for band in picture.split()])
    smooth = ndimage.uniform_filter(grey.astype(np.float32), 3)
    border, bright = _border_level(smooth), np.quantile(smooth, 1 - SMALLEST_AREA)
    if bright - border < max(FAINTEST, border / 2):
        raise InputError("no retina found: nothing stands out from a dark border")
    # The retina's own level, which neither a wide border nor white text may set.
    level = np.median(smooth[smooth > border + (bright - border) * THRESHOLD])
    lit = smooth > border + max((level - border) * THRESHOLD, FAINTEST / 2)
    stroke = 2 * round(STROKE_WIDTH * min(grey.shape) / 2) + 3
    lit = ndimage.maximum_filter(ndimage.minimum_filter(lit, stroke), stroke)
    shapes, _ = ndimage.label(lit)
    areas = np.bincount(shapes.ravel(), minlength=2)[1:]
    if areas.max() < max(SMALLEST_AREA * grey.size, 4 * max(grey.shape)):
        raise InputError("no retina found: the largest bright shape is too small")
    shape = shapes == areas.argmax() + 1
    hull = _convex_hull(shape)
    if shape.sum() < LEAST_SOLIDITY * hull.sum() or not _is_round(hull):
        raise InputError("no retina found: the largest bright shape is not round")
    return hull


def _border_level(grey: Array) -> float:
    """The darkest corner's. A cut-off retina leaves little else, and text may fill another."""
    side = max(1, min(grey.shape) // 40)
    ends = (slice(side), slice(-side, None))
    return min(float(np.median(grey[rows, columns])) for rows in ends for columns in ends)


def _convex_hull(shape: Array) -> Array:
    points = _edge(shape)
    canvas = Image.new("1", shape.shape[::-1])
    ImageDraw.Draw(canvas).polygon(points[ConvexHull(points).vertices].ravel().tolist(), fill=1)
    return np.asarray(canvas) | shape


def _is_round(mask: Array) -> bool:
    """Whether the outline is an upright ellipse, apart from where straight edges cut it off."""
    points = _edge(mask)
    low, high = points.min(axis=0), points.max(axis=0)
    curved = points[((points > low + 1) & (points < high - 1)).all(axis=1)]
    if len(curved) < len(points) / 20 or mask.sum() < LEAST_FILL * np.prod(high - low):
        return False
    centred = curved - points.mean(axis=0)
    terms = np.hstack([centred**2, centred])
    ellipse = np.linalg.lstsq(terms, np.ones(len(terms)))[0]
    misfit = np.sqrt(np.mean((terms @ ellipse - 1) ** 2)) / 2
    return bool((ellipse[:2] > 0).all() and misfit < ROUNDNESS_TOLERANCE)


def _edge(mask: Array) -> Array:
    """The x and y of a shape's outermost pixels."""
    return np.argwhere(mask & ~ndimage.minimum_filter(mask, 3, mode="constant"))[:, ::-1]


def _bounds(mask: Array) -> tuple[int, int, int, int]:
    rows, columns = ndimage.find_objects(mask.astype(np.uint8))[0]
    return columns.start, rows.start, columns.stop, rows.stop
