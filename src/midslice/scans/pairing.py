"""Pairs T1 and T2 images by position."""

from midslice.scans.axial import SlicePair
from midslice.scans.geometry import height_above, thickness, tilt_between
from midslice.scans.slabs import middle_height
from midslice.scans.study import Image

MAX_PAIR_TILT_DEGREES = 6.0
# Half the usual step from slice to slice, which is a tenth more than the thickness.
MAX_PAIR_GAP_THICKNESSES = 0.55
# A T1 image nearer than this to a T2 slice is no further slice of the study.
OWN_PLACE_THICKNESSES = 0.75
# The public data set's step, which only keeps slices with no position in order.
NOMINAL_STEP_MM = 4.4

Slabs = list[list[Image]]


def match(t1: list[Image], t2: list[Image]) -> dict[Image, Image]:
    """Each T2 image's T1, nearest first, and none used twice."""
    near = sorted(
        (round(gap + tilt, 3), i, j)
        for i, a in enumerate(t1)
        for j, b in enumerate(t2)
        if (gap := abs(height_above(a, b))) <= MAX_PAIR_GAP_THICKNESSES * thickness(b)
        and (tilt := tilt_between(a, b)) <= MAX_PAIR_TILT_DEGREES
    )
    partner: dict[Image, Image] = {}
    taken = set()
    for _, i, j in near:
        if i not in taken and t2[j] not in partner:
            partner[t2[j]] = t1[i]
            taken.add(i)
    return partner


def pair_slabs(t1: Slabs, t2: Slabs, with_lone_t1: bool) -> list[SlicePair]:
    """T2's slabs, to which the T1 images that have no T2 may be added."""
    t2_images = [image for slab in t2 for image in slab]
    partner = match([image for slab in t1 for image in slab], t2_images)
    slabs = [list(slab) for slab in t2]
    home = {partner[image]: slab for slab in slabs for image in slab if image in partner}
    for slab in t1 if with_lone_t1 else []:
        homes = [(image, home[image]) for image in slab if image in home]
        if not homes and not overlap(slab, t2_images):
            slabs.append(list(slab))
        for image in slab if homes else []:
            _, nearest = min(homes, key=lambda paired: abs(height_above(paired[0], image)))
            if image not in home and not overlap([image], nearest):
                nearest.append(image)
    is_t2 = set(t2_images)
    return [
        _pair(partner.get(image), image, number) if image in is_t2 else _pair(image, None, number)
        for number, slab in enumerate(sorted(slabs, key=lambda slab: -middle_height(slab)))
        for image in sorted(slab, key=lambda image: -height_above(image, slab[0]))
    ]


def unpaired(slabs: Slabs, is_t1: bool) -> list[SlicePair]:
    """The slices of a study that has no T2."""
    return [
        _pair(image, None, number) if is_t1 else _pair(None, None, number, image)
        for number, slab in enumerate(sorted(slabs, key=lambda slab: -middle_height(slab)))
        for image in slab
    ]


def in_order(t1: list[Image], t2: list[Image]) -> list[SlicePair]:
    """Pairs slices that carry no position."""
    heights = [-NOMINAL_STEP_MM * i + 0.0 for i in range(len(t2))]
    return [
        SlicePair(
            t1[i] if len(t1) == len(t2) else None, t2[i], z, (0.0, 0.0, z), (0.0, 0.0, 1.0), 0
        )
        for i, z in enumerate(heights)
    ]


def overlap(images: list[Image], others: list[Image]) -> bool:
    """Whether most of the images lie where the others already do, at whatever tilt."""
    covered = sum(
        any(abs(height_above(image, b)) < OWN_PLACE_THICKNESSES * thickness(b) for b in others)
        for image in images
    )
    return 2 * covered > len(images)


def _pair(t1: Image | None, t2: Image | None, slab: int, other: Image | None = None) -> SlicePair:
    image = t2 or t1 or other
    assert image
    return SlicePair(t1, t2, image.centre[2], image.centre, image.normal, slab, other)
