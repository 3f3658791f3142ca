"""Joins axial series that each cover some of the discs."""

from collections.abc import Sequence

from midslice.scans.kinds import protocol
from midslice.scans.pairing import overlap
from midslice.scans.slabs import middle_height
from midslice.scans.study import Image, Series

# From L1/L2 to L5/S1. Series further apart show different parts of the spine.
MAX_JOIN_GAP_MM = 160.0
# Slabs whose middles are nearer than this, half the distance between discs, show one disc.
MIN_JOIN_DISTANCE_MM = 16.0

Scan = list[Series]
"""Series that together cover the spine once: usually one, or one for each disc."""


def images_of(scan: Sequence[Series]) -> list[Image]:
    return [image for series in scan for image in series.images]


def comparable(a: Series, b: Series) -> bool:
    """Whether their positions are. A patient who is set up again gets new coordinates."""
    return a.reference == b.reference or not (a.reference and b.reference)


def far_above(scan: Scan, other: Series) -> bool:
    """Whether the scan shows a higher part of the spine than the other series, such as the neck."""
    lowest = min(image.centre[2] for image in images_of(scan))
    return comparable(scan[0], other) and lowest - other.images[0].centre[2] > MAX_JOIN_GAP_MM


def scans_among(series: list[Series], named: Sequence[Series]) -> list[Scan]:
    """The named series alone, or else each series with those of its protocol that complete it."""
    if own := [one for one in series if one in named]:
        return [own]
    protocols = {one: protocol(one.description) for one in series}
    return [
        completed([seed], [one for one in series if protocols[one] == protocols[seed]])
        for seed in series
    ]


def completed(scan: Scan, others: list[Series]) -> Scan:
    """With the like series added that cover other discs, the latest first."""
    scan = list(scan)
    for other in sorted(others, key=lambda series: -(series.number or 0)):
        if other not in scan and _alike(other, scan[0]) and _adjoins(other, scan):
            scan.append(other)
    return scan


def _alike(a: Series, b: Series) -> bool:
    traits = {(s.caveat, s.preferred, s.non_lumbar, s.named) for s in (a, b)}
    return len(traits) == 1 and comparable(a, b)


def _adjoins(series: Series, scan: Scan) -> bool:
    new, old = series.images, images_of(scan)
    if overlap(new, old) or any(overlap(slab, new) for one in scan for slab in one.slabs):
        return False
    distances = [
        abs(middle_height(a) - middle_height(b))
        for a in series.slabs
        for one in scan
        for b in one.slabs
    ]
    gap = min(abs(a.centre[2] - b.centre[2]) for a in new for b in old)
    return min(distances) > MIN_JOIN_DISTANCE_MM and gap < MAX_JOIN_GAP_MM
