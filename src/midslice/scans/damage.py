"""Works out where the slices of a series lay whose files are damaged, empty or missing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median_low

from midslice.scans.axial import Need, SlicePair
from midslice.scans.files import natural_order
from midslice.scans.geometry import dot, height_above, moved, thickness
from midslice.scans.header import Header
from midslice.scans.slabs import same_place, usual_step
from midslice.scans.study import Damage, Image, Series

MISSING = "the file is missing"
# A series whose numbers start higher was numbered on from another, or cut down on purpose.
MOST_MISSING_AT_THE_START = 2


def damage_of(
    series: Series,
    numbers: set[int],
    lost: list[tuple[Header, Image]],
    unplaced: list[Header],
    every_path: Iterable[Path],
) -> list[Damage]:
    """`numbers` are the instance numbers of its files, whatever they show.

    `lost` are its images whose pixels are damaged, `unplaced` are unread files that may be its
    own, and `every_path` is of the study's scans.
    """
    step = usual_step(series.slabs)
    found = [
        Damage(header.problem, header.path, image.centre, image.normal)
        for header, image in lost
        if not any(same_place(image, kept) for kept in series.images)
    ]
    found += _by_file_name(series, step, unplaced, every_path) if unplaced else []
    for gap in (*_gaps(series, step), *_by_instance_number(series, step, numbers)):
        if not any(_coincide(gap, known, step) for known in found):
            found.append(gap)
    return found


def damage_to(
    slices: list[SlicePair], main: list[Series], t1: list[Series], need: Need
) -> list[Damage]:
    """Where T1 is not needed, only its damaged files count, and only if their place is known."""
    found = [damage for series in main for damage in series.damage]
    of_t1 = [damage for series in t1 for damage in series.damage]
    if need != "t1+t2":
        return found + [damage for damage in of_t1 if damage.path and damage.centre]
    found += of_t1
    # A model must pass over a slice that lacks one image, though most of its slab has both.
    lacking = [pair for pair in slices if not (pair.t1 and pair.t2)]
    sizes, lacks = (Counter(pair.slab for pair in pairs) for pairs in (slices, lacking))
    for pair in (pair for pair in lacking if 2 * lacks[pair.slab] < sizes[pair.slab]):
        reason = f"the {'T2' if pair.t1 else 'T1'} image is missing"
        lack = Damage(reason, None, pair.centre, pair.normal)
        if not any(_coincide(lack, known, thickness(pair.shown)) for known in found):
            found.append(lack)
    return found


def _coincide(a: Damage, b: Damage, step: float) -> bool:
    if not (a.centre and b.centre and a.normal):
        return False
    offset = moved(a.centre, b.centre, -1)
    return abs(dot(offset, a.normal)) < step / 2


def _beside(image: Image, mm_to_the_head: float, file: Header | None = None) -> Damage:
    centre = moved(image.centre, image.normal, mm_to_the_head)
    return Damage(file.problem if file else MISSING, file and file.path, centre, image.normal)


def _gaps(series: Series, step: float) -> Iterator[Damage]:
    for slab in series.slabs:
        for above, below in pairwise(slab):
            # Two slabs may lie in one line, with a gap between them that was never scanned.
            if abs((above.instance_number or 0) - (below.instance_number or 0)) == 1:
                continue
            for count in range(1, round(height_above(above, below) / step)):
                yield _beside(above, -count * step)


def _by_instance_number(series: Series, step: float, known: set[int]) -> Iterator[Damage]:
    """A slice that is missing from the end of a slab leaves no gap, but a jump in the numbers."""
    numbers = [image.instance_number for image in series.images if image.instance_number]
    steps = [abs(a - b) for a, b in pairwise(numbers)]
    if len(numbers) < len(series.images) or series.copies or not steps or median_low(steps) != 1:
        return
    smallest_slab = max(median_low(map(len, series.slabs)), 2)
    for slab in (slab for slab in series.slabs if len(slab) > 1):
        for end, inner, side in ((slab[0], slab[1], 1), (slab[-1], slab[-2], -1)):
            own = end.instance_number or 0
            onwards = 1 if own > (inner.instance_number or 0) else -1
            beyond = [n for n in known | {0} if (n - own) * onwards > 0]
            nearest = min(beyond, key=lambda n: abs(n - own), default=own + onwards)
            absent = abs(nearest - own) - 1
            # A longer jump is a whole slab, whose absence moves no other slab's pick.
            if absent < smallest_slab and (nearest or absent <= MOST_MISSING_AT_THE_START):
                yield from (_beside(end, side * step * count) for count in range(1, absent + 1))


def _by_file_name(
    series: Series, step: float, unplaced: list[Header], every_path: Iterable[Path]
) -> Iterator[Damage]:
    """Where names run in the order of the slices, a file lies between those named beside it."""
    by_path = {image.path: image for image in series.images if image.frames == 1}
    files = {header.path: header for header in unplaced}
    folders = {path.parent for path in files}
    names = sorted((p for p in every_path if p.parent in folders), key=natural_order)
    place = {image: n for n, image in enumerate(series.images)}
    order = [place[by_path[path]] for path in names if path in by_path]
    steps = [b - a for a, b in pairwise(order)]
    if not steps or 3 * max(steps.count(1), steps.count(-1)) < 2 * len(steps):
        yield from (Damage(header.problem, header.path) for header in unplaced)
        return
    downwards = 1 if steps.count(1) >= steps.count(-1) else -1
    runs = [list(run) for _, run in groupby(names, files.__contains__)]
    for n, run in enumerate(runs):
        if run[0] not in files:
            continue
        before = by_path.get(runs[n - 1][-1]) if n else None
        after = by_path.get(runs[n + 1][0]) if runs[n + 1 :] else None
        # Between two slabs, it may have been the end of either.
        one_slab = any(before in slab and after in slab for slab in series.slabs)
        for image, paths, side in ((before, run, -1), (None if one_slab else after, run[::-1], 1)):
            for count, path in enumerate(paths if image else (), 1):
                assert image
                yield _beside(image, side * downwards * step * count, files[path])
