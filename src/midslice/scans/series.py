"""Sorts one study's files into series, and files to skip."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from midslice.scans.geometry import is_axial, is_sagittal, sideways, thickness, tilt_between
from midslice.scans.header import Frame, Header, Identifiers
from midslice.scans.kinds import LOCALISER, Kind, classify, is_non_lumbar
from midslice.scans.load import pixel_digest
from midslice.scans.slabs import into_slabs, parallel_stacks, same_place
from midslice.scans.study import Image, Orientation, Series, Skipped
from midslice.settings.reading import Reading

# A scout in a series is this many times as thick, or as wide, as the series' own slices.
SCOUT_RATIO = 1.4
# With fewer of its images in one orientation, a series of three orientations is a localiser.
MIN_SHARE_OF_OWN_IMAGES = 0.7
MIN_OWN_IMAGES = 6
# Sagittal slices further apart than this within their plane are different stations of the spine.
STATION_SHIFT_MM = 40.0
STATION_TILT_DEGREES = 10.0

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


def series_key(header: Header) -> SeriesKey:
    ids = header.identifiers or Identifiers()
    folder = "" if ids.series_uid or ids.series_number else str(header.path.parent)
    return SeriesKey(ids.series_number or 0, ids.series_uid, ids.description, folder)


def sort_files(headers: list[Header], reading: Reading) -> Contents:
    contents = Contents()
    by_series = defaultdict(list)
    for header in headers:
        if header.frames:
            by_series[series_key(header)].append(header)
        else:
            contents.skipped.append(Skipped(header.path, header.problem, header.damaged))
    for _, files in sorted(by_series.items(), key=lambda item: item[0]):
        for (kind, orientation), images in _parts(files, reading, contents.skipped).items():
            for own in _stations(images) if orientation == "sagittal" else [images]:
                contents.series.append(_series(kind, orientation, own, files, contents.notes))
    # If no two series share a frame of reference, an anonymiser has drawn them anew.
    references = Counter(_identifiers(files).reference_uid for files in by_series.values())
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
                    unread = not (other or own.skip)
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
    return {scout for own in by_orientation.values() for scout in _unlike_the_rest(own)} | {
        own[0] for own in by_orientation.values() if len(own) == 1 < len(main)
    }


def _unlike_the_rest(images: list[Image]) -> set[Image]:
    sizes = [(thickness(image), max(image.size_mm)) for image in images]
    usual = Counter(sizes).most_common(1)[0][0]
    return {
        image
        for image, size in zip(images, sizes, strict=True)
        if size[0] > SCOUT_RATIO * usual[0] or size[1] > SCOUT_RATIO * usual[1]
    }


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
) -> Series:
    kept, copies, repeated = _one_at_each_place(images, files, compare=not kind.skip)
    ids = _identifiers(files)
    sideways_order = [sorted(kept, key=lambda image: image.centre)]
    series = Series(
        number=ids.series_number,
        orientation=orientation,
        weighting=kind.weighting,
        slabs=into_slabs(kept) if orientation == "axial" else sideways_order,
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
    if repeated and orientation == "axial":
        notes.append(
            f"Series {series} has differing images at {repeated} of its positions. "
            "The last at each is kept."
        )
    return series


def _one_at_each_place(
    images: list[Image], files: list[Header], compare: bool
) -> tuple[list[Image], list[tuple[Image, Image]], int]:
    """The images kept, the others with the one that replaces each, and how many differ from it."""
    header_of = {header.path: header for header in files}
    kept, copies, repeated = [], [], 0
    for place in _places(images):
        best = place[0]
        if compare and len(place) > 1:
            digest = {i: (pixel_digest(header_of[i.path]), i.frame) for i in place}
            place.sort(key=lambda image: (image.instance_number or 0, digest[image]))
            # A scan is repeated when it went wrong, so keep the first copy of the last one.
            best = next(image for image in place if digest[image] == digest[place[-1]])
            repeated += len(set(digest.values())) > 1
        kept.append(best)
        copies += [(image, best) for image in place if image is not best]
    return kept, copies, repeated


def _places(images: list[Image]) -> list[list[Image]]:
    places: list[list[Image]] = []
    for stack in parallel_stacks(images):
        for image in stack:
            if places and same_place(image, places[-1][0]):
                places[-1].append(image)
            else:
                places.append([image])
    return places
