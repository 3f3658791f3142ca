"""Sorts one study's files into series, and files to skip."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from midslice.scans.copies import one_at_each_place
from midslice.scans.damage import damage_of
from midslice.scans.geometry import (
    sideways,
    tilt_between,
)
from midslice.scans.header import Frame, Header, Identifiers
from midslice.scans.kinds import LOCALISER, Kind, classify, is_non_lumbar
from midslice.scans.scouts import find_scouts, orientation_of
from midslice.scans.slabs import into_slabs
from midslice.scans.study import Damage, Image, Orientation, Series, Skipped
from midslice.settings.reading import Reading

# Sagittal slices further apart than this within their plane are different stations of the spine.
STATION_SHIFT_MM = 40.0
STATION_TILT_DEGREES = 10.0

_FURTHER = "a further acquisition at the same positions"
_NOT_KEPT = {"coronal": "coronal or oblique image", "": "no valid position or pixel size"}


@dataclass
class SortedFiles:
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


def sort_files(headers: list[Header], reading: Reading) -> SortedFiles:
    contents = SortedFiles()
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
        scouts = set() if kind.skip else find_scouts(frames)
        for frame in frames:
            own = Kind("other", skip=LOCALISER) if frame.image in scouts else kind
            match orientation_of(frame):
                case "axial" | "sagittal" as orientation:
                    parts[own, orientation].append(frame.image)
                case other:
                    unread = not other and own.weighting != "other"
                    reason = own.skip or _NOT_KEPT[other]
                    reasons[frame.image.path] = Skipped(frame.image.path, reason, unread)
    kept = {image.path for images in parts.values() for image in images} if reasons else set()
    skipped += [file for path, file in reasons.items() if path not in kept]
    return parts


def _damage(
    series: Series, kind: Kind, files: list[Header], study: list[Header], reading: Reading
) -> list[Damage]:
    lost = [
        (file, frame.image)
        for file in files
        for frame in file.lost
        if orientation_of(frame) == "axial" and kind_of(file, frame, reading) == kind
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
    kept, copies, further = one_at_each_place(images, files, compare=not kind.skip)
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
