"""Sorts one study's files into series, and files to skip."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from midslice.scans.damage import damage_of
from midslice.scans.geometry import (
    height_above,
    is_axial,
    is_sagittal,
    sideways,
    thickness,
    tilt_between,
)
from midslice.scans.header import Frame, Header, Identifiers
from midslice.scans.kinds import LOCALISER, Kind, classify, is_non_lumbar
from midslice.scans.load import pixel_digest
from midslice.scans.slabs import into_slabs, parallel_stacks, same_place
from midslice.scans.study import Damage, Image, Orientation, Series, Skipped
from midslice.settings.reading import Reading

# A scout in a series is this many times as thick, or as wide, as the series' own slices.
SCOUT_RATIO = 1.4
SCOUT_TILT_DEGREES = 3.0
MAX_OWN_THICKNESS_MM = 6.0
# With fewer of its images in one orientation, a series of three orientations is a localiser.
MIN_SHARE_OF_OWN_IMAGES = 0.7
MIN_OWN_IMAGES = 6
# Sagittal slices further apart than this within their plane are different stations of the spine.
STATION_SHIFT_MM = 40.0
STATION_TILT_DEGREES = 10.0

_FURTHER = "a further acquisition at the same positions"
_NOT_KEPT = {"coronal": "coronal or oblique image", "": "no valid position or pixel size"}


@dataclass
class Contents:
    series: list[Series] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class SeriesKey(NamedTuple):
    number: int
    uid: str
    description: str
    folder: str
    """Only where the header does not tell one series from the next."""


def kind_of(header: Header, frame: Frame, reading: Reading) -> Kind:
    description = header.identifiers.description if header.identifiers else ""
    return classify(frame.acquisition, description, header.path.parent.name, reading)


def by_series(headers: list[Header]) -> dict[SeriesKey, list[Header]]:
    """The files that have identifiers. An anonymiser may have given each its own series UID."""
    by_identifiers = defaultdict(list)
    for header in headers:
        if header.identifiers:
            by_identifiers[header.identifiers, os.path.dirname(header.path)].append(header)  # noqa: PTH120
    uses: Counter[str] = Counter()
    for (ids, _), files in by_identifiers.items():
        uses[ids.series_uid] += sum(len(file.frames or file.lost) or 1 for file in files)
    groups: dict[SeriesKey, list[Header]] = defaultdict(list)
    for (ids, folder), files in by_identifiers.items():
        uid = ids.series_uid if uses[ids.series_uid] > 1 else ""
        words = "".join(filter(str.isalnum, ids.description)).casefold()
        told = uid or ids.series_number
        groups[SeriesKey(ids.series_number or 0, uid, words, "" if told else folder)] += files
    return dict(sorted(groups.items()))


def sort_files(headers: list[Header], reading: Reading) -> Contents:
    contents = Contents()
    contents.skipped = [
        Skipped(header.path, header.problem, header.damaged, header.transient)
        for header in headers
        if not header.frames
    ]
    groups = by_series(headers)
    for files in groups.values():
        for (kind, orientation), images in _parts(files, reading, contents.skipped).items():
            for own in _stations(images) if orientation == "sagittal" else [images]:
                found = _series(kind, orientation, own, files, contents.notes)
                if orientation == "axial" and not kind.skip:
                    found[0].damage.extend(_damage(found[0], kind, files, headers, reading))
                contents.series += found
    # If no two series share a frame of reference, an anonymiser has drawn them anew.
    references = Counter(_identifiers(files).reference_uid for files in groups.values())
    if all(uses == 1 for uid, uses in references.items() if uid):
        contents.series = [replace(series, reference="") for series in contents.series]
    return contents


def _identifiers(files: list[Header]) -> Identifiers:
    return Counter(file.identifiers for file in files).most_common(1)[0][0] or Identifiers()


def _parts(
    files: list[Header], reading: Reading, skipped: list[Skipped]
) -> dict[tuple[Kind, Orientation], list[Image]]:
    """One series in the headers may hold two echoes, Dixon's four images, or its own scouts."""
    by_kind = defaultdict(list)
    for file in files:
        for frame in file.frames:
            by_kind[kind_of(file, frame, reading)].append(frame)
    parts: dict[tuple[Kind, Orientation], list[Image]] = defaultdict(list)
    reasons = {}
    for kind, frames in by_kind.items():
        scouts = set() if kind.skip else _scouts(frames)
        for frame in frames:
            own = Kind("other", skip=LOCALISER) if frame.image in scouts else kind
            match _orientation(frame):
                case "axial" | "sagittal" as orientation:
                    parts[own, orientation].append(frame.image)
                case other:
                    unread = not other and own.weighting != "other"
                    reason = own.skip or _NOT_KEPT[other]
                    reasons[frame.image.path] = Skipped(frame.image.path, reason, unread)
    kept = {image.path for images in parts.values() for image in images} if reasons else set()
    skipped += [file for path, file in reasons.items() if path not in kept]
    return parts


def _orientation(frame: Frame) -> str:
    if not frame.has_geometry:
        return ""
    image = frame.image
    return "axial" if is_axial(image) else "sagittal" if is_sagittal(image) else "coronal"


def _scouts(frames: list[Frame]) -> set[Image]:
    """The localiser images among a series' frames, where no header marks them."""
    by_orientation = defaultdict(list)
    for frame in frames:
        if orientation := _orientation(frame):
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
    slabs = into_slabs([place[0] for place in _places(images)]) if is_axial(images[0]) else []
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


def _damage(
    series: Series, kind: Kind, files: list[Header], study: list[Header], reading: Reading
) -> list[Damage]:
    lost = [
        (file, frame.image)
        for file in files
        for frame in file.lost
        if _orientation(frame) == "axial" and kind_of(file, frame, reading) == kind
    ]
    unplaced = [
        file if file.problem else file._replace(problem=_NOT_KEPT[""])
        for file in files
        if all(
            not frame.has_geometry and kind_of(file, frame, reading) == kind
            for frame in file.frames or file.lost
        )
    ]
    if nameless := [file for file in study if file.damaged and not file.identifiers]:
        folders = {image.path.parent for image in series.images}
        unplaced += [file for file in nameless if file.path.parent in folders]
    others = [frame.image for file in files for frame in file.frames or file.lost]
    numbers = {image.instance_number or 0 for image in others}
    return damage_of(
        series, numbers, lost, unplaced, (f.path for f in study if f.frames or f.damaged)
    )


def _stations(images: list[Image]) -> list[list[Image]]:
    stations: list[list[Image]] = []
    for image in images:
        for station in stations:
            near = sideways(image, station[0]) < STATION_SHIFT_MM
            if near and tilt_between(image, station[0]) < STATION_TILT_DEGREES:
                station.append(image)
                break
        else:
            stations.append([image])
    return stations


def _series(
    kind: Kind, orientation: Orientation, images: list[Image], files: list[Header], notes: list[str]
) -> list[Series]:
    """One, and a second if the files hold another whole acquisition at the same positions."""
    kept, copies, further = _one_at_each_place(images, files, compare=not kind.skip)
    ids = _identifiers(files)
    series = Series(
        number=ids.series_number,
        orientation=orientation,
        weighting=kind.weighting,
        slabs=_arranged(kept, orientation),
        copies=copies,
        description=ids.description,
        uid=ids.series_uid,
        body_part=ids.body_part,
        non_lumbar=is_non_lumbar(ids.description, ids.body_part),
        caveat=kind.caveat,
        skip=kind.skip,
        preferred=kind.preferred,
        included=kind.included,
        reference=ids.reference_uid,
    )
    if further and orientation == "axial":
        notes.append(
            f"Series {series} has differing images at {len(further)} of its positions. "
            "The first at each is kept."
        )
    if len(further) < len(kept) or orientation != "axial":
        return [series]
    # As a series of its own, it can still be named by labels.
    again = replace(series, slabs=into_slabs(further), copies=[], damage=[], caveat=_FURTHER)
    return [replace(series, copies=[copy for copy in copies if copy[0] not in further]), again]


def _arranged(images: list[Image], orientation: Orientation) -> list[list[Image]]:
    if orientation == "axial":
        return into_slabs(images)
    return [sorted(images, key=lambda image: image.centre)]


def _one_at_each_place(
    images: list[Image], files: list[Header], compare: bool
) -> tuple[list[Image], list[tuple[Image, Image]], list[Image]]:
    """The images kept; the others, each with the one kept; and at each place one that differs."""
    places = _places(images)
    if len(places) == len(images):
        return images, [], []
    header_of = {header.path: header for header in files}

    def protocol(image: Image) -> object:
        return header_of[image.path].frames[image.frame].acquisition, image.spacing, image.shape

    positions = Counter(one for place in places for one in set(map(protocol, place)))
    kept, copies, further = [], [], []
    for place in places:
        if compare and len(place) > 1:
            digest = {i: (pixel_digest(header_of[i.path]), i.frame) for i in place}
            # The digest settles a tie, so that no file's name does.
            place.sort(key=digest.__getitem__, reverse=True)
            place.sort(key=lambda i: (-positions[protocol(i)], i.instance_number or 0, i.frame))
            further += [image for image in place if digest[image] != digest[place[0]]][-1:]
        kept.append(place[0])
        copies += [(image, place[0]) for image in place[1:]]
    return kept, copies, further


def _places(images: list[Image]) -> list[list[Image]]:
    places: list[list[Image]] = []
    for stack in parallel_stacks(images):
        for image in stack:
            if places and same_place(image, places[-1][0]):
                places[-1].append(image)
            else:
                places.append([image])
    return places
