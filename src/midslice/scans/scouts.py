"""A frame's orientation, and the localiser images that lie unmarked among a series' own."""

from collections import Counter, defaultdict

from midslice.scans.copies import by_place
from midslice.scans.geometry import (
    height_above,
    is_axial,
    is_sagittal,
    thickness,
    tilt_between,
)
from midslice.scans.header import Frame
from midslice.scans.slabs import into_slabs
from midslice.scans.study import Image

# A scout in a series is this many times as thick, or as wide, as the series' own slices.
SCOUT_RATIO = 1.4
SCOUT_TILT_DEGREES = 3.0
MAX_OWN_THICKNESS_MM = 6.0
# With fewer of its images in one orientation, a series of three orientations is a localiser.
MIN_SHARE_OF_OWN_IMAGES = 0.7
MIN_OWN_IMAGES = 6


def orientation_of(frame: Frame) -> str:
    if not frame.has_geometry:
        return ""
    image = frame.image
    return "axial" if is_axial(image) else "sagittal" if is_sagittal(image) else "coronal"


def find_scouts(frames: list[Frame]) -> set[Image]:
    """The localiser images among a series' frames, where no header marks them."""
    by_orientation = defaultdict(list)
    for frame in frames:
        if orientation := orientation_of(frame):
            by_orientation[orientation].append(frame.image)
    images = [image for own in by_orientation.values() for image in own]
    if not images:
        return set()
    main = max(by_orientation.values(), key=len)
    if len(by_orientation) == 3:
        if len(main) < max(MIN_SHARE_OF_OWN_IMAGES * len(images), MIN_OWN_IMAGES):
            return set(images)
        return set(images) - set(main) | _unlike_the_rest(main)
    return (
        _lone_across(main)
        | {scout for own in by_orientation.values() for scout in _unlike_the_rest(own)}
        | {own[0] for own in by_orientation.values() if len(own) == 1 < len(main)}
    )


def _lone_across(images: list[Image]) -> set[Image]:
    """Each image that belongs to no slab, and lies within one at another tilt."""
    slabs = into_slabs([place[0] for place in by_place(images)]) if is_axial(images[0]) else []
    return {
        lone
        for lone, *rest in slabs
        for slab in slabs
        if not rest
        and len(slab) > 2
        and tilt_between(lone, slab[0]) > SCOUT_TILT_DEGREES
        and height_above(lone, slab[0]) <= 0 <= height_above(lone, slab[-1])
    }


def _unlike_the_rest(images: list[Image]) -> set[Image]:
    sizes = [(thickness(image), max(image.size_mm)) for image in images]
    usual = Counter(sizes).most_common(1)[0][0]
    return {
        image
        for image, size in zip(images, sizes, strict=True)
        if size[0] > max(SCOUT_RATIO * usual[0], MAX_OWN_THICKNESS_MM)
        or size[1] > SCOUT_RATIO * usual[1]
    }
