"""Sorts one study's files into axial series, a sagittal image, and files to skip."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from midslice.scans.geometry import centre, is_axial, is_sagittal
from midslice.scans.header import Frame, Header, Identifiers, pixel_digest
from midslice.scans.kinds import Kind, classify, names_another_body_part, protocol
from midslice.scans.slabs import into_slabs, parallel_stacks, same_place
from midslice.scans.study import Image, Series, Skipped
from midslice.settings.reading import Reading


@dataclass
class Contents:
    series: list[Series] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sagittal: Image | None = None


class SeriesKey(NamedTuple):
    number: int
    uid: str
    description: str
    folder: str
    """Only where the header does not tell one series from the next."""


def kind_of(header: Header, frame: Frame, reading: Reading) -> Kind:
    description = header.origin.description if header.origin else ""
    return classify(frame.acquisition, description, header.path.parent.name, reading)


def series_key(header: Header) -> SeriesKey:
    origin = header.origin or Identifiers()
    folder = "" if origin.series_uid or origin.series_number else str(header.path.parent)
    return SeriesKey(origin.series_number or 0, origin.series_uid, origin.description, folder)


def sort_files(headers: list[Header], reading: Reading) -> Contents:
    contents = Contents()
    by_series = defaultdict(list)
    for header in headers:
        if header.frames:
            by_series[series_key(header)].append(header)
        else:
            contents.skipped.append(Skipped(header.path, header.problem))
    sagittal: list[tuple[Kind, list[Image]]] = []
    references = _references(by_series)
    for key, files in sorted(by_series.items(), key=lambda item: item[0]):
        axial, sides = _sort_series(files, reading, contents.skipped)
        sagittal += sides.items()
        for kind, images in axial.items():
            _add_series(contents, kind, key.description, references.get(key, ""), images, files)
    contents.sagittal = _middle_sagittal(sagittal)
    return contents


def _references(by_series: dict[SeriesKey, list[Header]]) -> dict[SeriesKey, str]:
    """Each series' frame of reference. If no two share one, an anonymiser has drawn them anew."""
    uids = {
        key: (files[0].origin or Identifiers()).reference_uid for key, files in by_series.items()
    }
    uses = Counter(filter(None, uids.values()))
    return uids if max(uses.values(), default=0) > 1 else {}


def _sort_series(
    files: list[Header], reading: Reading, skipped: list[Skipped]
) -> tuple[dict[Kind, list[Image]], dict[Kind, list[Image]]]:
    """The usable axial and sagittal images. One series may hold two echoes, or Dixon's four."""
    frames = [(kind_of(file, frame, reading), frame) for file in files for frame in file.frames]
    planes: dict[Kind, set[str]] = defaultdict(set)
    for kind, frame in frames:
        planes[kind].add(_plane(frame))
    axial, sagittal = defaultdict(list), defaultdict(list)
    reasons = {}
    for kind, frame in frames:
        plane = _plane(frame)
        if kind.skip:
            reason = kind.skip
        elif planes[kind] >= {"axial", "sagittal", "coronal"}:
            reason = "localiser"
        elif plane == "axial":
            axial[kind].append(frame.image)
            continue
        elif plane == "sagittal":
            sagittal[kind].append(frame.image)
            reason = "sagittal image"
        else:
            reason = "coronal or oblique image" if plane else "no valid position or pixel size"
        reasons[frame.image.path] = reason
    used = {image.path for images in axial.values() for image in images}
    skipped += [Skipped(path, reason) for path, reason in reasons.items() if path not in used]
    return axial, sagittal


def _plane(frame: Frame) -> str:
    if not frame.has_geometry:
        return ""
    return (
        "axial" if is_axial(frame.image) else "sagittal" if is_sagittal(frame.image) else "coronal"
    )


def _add_series(
    contents: Contents,
    kind: Kind,
    description: str,
    reference: str,
    images: list[Image],
    files: list[Header],
) -> None:
    header_of = {header.path: header for header in files}
    kept, copies, repeated = [], [], 0
    for place in _places(images):
        best = place[0]
        if len(place) > 1:
            digest = {image: (pixel_digest(header_of[image.path]), image.frame) for image in place}
            place.sort(key=lambda image: (image.instance_number or 0, digest[image]))
            # A scan is repeated when it went wrong, so keep the first copy of the last one.
            best = next(image for image in place if digest[image] == digest[place[-1]])
            repeated += len(set(digest.values())) > 1
        kept.append(best)
        copies += [(image, best) for image in place if image is not best]
    elsewhere = "described as another body part" if names_another_body_part(description) else ""
    assert kind.weighting
    series = Series(
        number=images[0].series_number,
        weighting=kind.weighting,
        slabs=into_slabs(kept),
        copies=copies,
        protocol=protocol(description),
        caveat=elsewhere or kind.caveat,
        preferred=kind.preferred,
        admitted=kind.admitted,
        reference=reference,
    )
    contents.series.append(series)
    if repeated:
        contents.notes.append(
            f"Series {series} has differing images at {repeated} of its positions. "
            "The last at each is kept."
        )


def _places(images: list[Image]) -> list[list[Image]]:
    places: list[list[Image]] = []
    for stack in parallel_stacks(images):
        for image in stack:
            if places and same_place(image, places[-1][0]):
                places[-1].append(image)
            else:
                places.append([image])
    return places


def _middle_sagittal(stacks: list[tuple[Kind, list[Image]]]) -> Image | None:
    if not stacks:
        return None
    _, images = max(stacks, key=lambda s: (s[0].weighting == "t2", not s[0].caveat, len(s[1])))
    images.sort(key=centre)
    middle = (centre(images[0])[0] + centre(images[-1])[0]) / 2
    return min(images, key=lambda image: round(abs(centre(image)[0] - middle), 3))
