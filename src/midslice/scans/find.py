"""From a folder of any layout to its studies."""

import builtins
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from types import MappingProxyType

from midslice.errors import InputError
from midslice.names import name_key
from midslice.scans.files import natural_order
from midslice.scans.grouping import Group, common_folder, group_studies, identifiers_of, with_strays
from midslice.scans.header import Header
from midslice.scans.identity import Located, identify
from midslice.scans.kinds import is_non_lumbar
from midslice.scans.listing import Headers, Mapper, headers_of, list_parts
from midslice.scans.lookup import stated_patients
from midslice.scans.pseudonyms import Identity, identities
from midslice.scans.readers.rsna_series import with_rsna_series
from midslice.scans.readers.slice_folders import folder_studies, lacks_geometry
from midslice.scans.sample_sheet import SheetRow, read_sample_sheet
from midslice.scans.series import sort_files
from midslice.scans.slabs import SAME_PLACE_MM
from midslice.scans.study import Series, Skipped, Study
from midslice.settings.reading import Reading

MAX_IMAGES_IN_A_STUDY = 10_000
MIXED_STUDIES = (
    "These files seem to be of several studies, since their series numbers recur. "
    "Give each study a folder of its own."
)


@dataclass(frozen=True, slots=True)
class IndexedStudy:
    """Who a study is, and where its files are. It is small, and any process can load it."""

    name: str
    patient: str
    pseudonym: str
    patient_names: tuple[str, ...]
    earlier_pseudonyms: tuple[str, ...]
    notes: tuple[str, ...]
    uid: str
    reading: Reading
    contents: tuple[Headers, ...] | Study
    """Slices with no position are few, and are kept whole."""
    patient_note: str = ""
    """The guess that joined it to other studies, or parted it from them."""
    stated: SheetRow | None = None

    def load(self) -> Study:
        if isinstance(self.contents, Study):
            study = self.contents
        else:
            headers = [header for some in self.contents for header in some.load()]
            study = _filled(Study(self.name, "", "", uid=self.uid), headers, self.reading)
            study = with_rsna_series(study)
        return replace(
            self.stated.apply(study) if self.stated else study,
            patient=self.patient,
            pseudonym=self.pseudonym,
            patient_names=self.patient_names,
            earlier_pseudonyms=self.earlier_pseudonyms,
            notes=[*filter(None, [self.patient_note]), *self.notes, *study.notes],
        )


def read_studies(root: Path, reading: Reading, map: Mapper = builtins.map) -> Iterator[Study]:
    """Every study under the root, each loaded as it is reached. Raises InputError."""
    return (study.load() for study in index_studies(root, reading, map))


def index_studies(
    root: Path,
    reading: Reading,
    map: Mapper = builtins.map,
    owners: Mapping[str, str] = MappingProxyType({}),
) -> list[IndexedStudy]:
    """Every study under the root. Each file is in one study's series or among its skipped.

    For slices with no position, `owners` gives the patient by the file's stem.
    """
    if reading.sample_sheet is None:
        return _as_guessed(root, reading, map, owners)
    sheet = read_sample_sheet(reading.sample_sheet)
    studies = _as_guessed(root, reading, map, owners)
    rows = sheet.match(studies)
    patients = stated_patients(studies, {name: r.patient for name, r in rows.items() if r.patient})
    return [_as_stated(one, patients[one.name], rows.get(one.name)) for one in studies]


def _as_stated(study: IndexedStudy, patient: str, row: SheetRow | None) -> IndexedStudy:
    study = replace(study, patient=patient, stated=row)
    if not (row and row.patient):
        return study
    agrees = name_key(row.patient) in {name_key(name) for name in study.patient_names}
    names = study.patient_names if agrees else (row.patient,)
    return replace(study, patient_names=names, patient_note="")


def _as_guessed(
    root: Path, reading: Reading, map: Mapper, owners: Mapping[str, str]
) -> list[IndexedStudy]:
    if lacks_geometry(root):
        return [
            IndexedStudy(s.name, s.patient, s.pseudonym, s.patient_names, (), (), "", reading, s)
            for s in folder_studies(root, reading, owners)
        ]
    root = root.absolute()
    parts = list_parts(root, reading, map)
    if not any(part.identifiers or part.unread for part in parts):
        raise InputError(
            f"{root}: no scan (DICOM, NIfTI, NRRD or MHA) is there, or in any folder below it."
        )
    root = root if root.is_dir() else root.parent
    groups = with_strays(group_studies(parts), parts, root)
    del parts

    every_ids = [identifiers_of(group) for group in groups]
    contents = [headers_of(group) for group in groups]
    folders = [common_folder(group, root) for group in groups]
    known = _identities(groups, folders, [ids.study_uid for ids in every_ids], contents, map)
    del groups
    names = _names(folders, known, root, [bool(ids.study_label) for ids in every_ids])
    located = [Located(*study) for study in zip(names, folders, every_ids, strict=True)]
    patients = identify(located, root, reading)
    # A copy of a study belongs to the same patient, and so do the studies that lie beside it.
    same: dict[str, str] = {}
    for patient, identity in zip(patients, known, strict=True):
        keys = {_last(same, key) for key in (patient.key, patients[identity.original].key)}
        same |= dict.fromkeys(keys - {min(keys)}, min(keys))
    return [
        IndexedStudy(
            name=names[place],
            patient=_last(same, patient.key),
            pseudonym=identity.pseudonym,
            patient_names=patient.names,
            earlier_pseudonyms=identity.earlier,
            notes=tuple(filter(None, [_copy_note(place, known)])),
            patient_note=patient.note,
            uid=every_ids[place].study_uid,
            reading=reading,
            contents=contents[place],
        )
        for place, (patient, identity) in enumerate(zip(patients, known, strict=True))
    ]


def _identities(
    groups: list[Group],
    folders: list[Path],
    uids: list[str],
    contents: list[tuple[Headers, ...]],
    map: Mapper,
) -> list[Identity]:
    """Of several copies, the original is the fullest, and then the one least deep in folders."""
    images = [sum(part.images for part in group) for group in groups]
    order = sorted(range(len(groups)), key=lambda n: (-images[n], len(folders[n].parts)))
    found = identities([uids[n] for n in order], [contents[n] for n in order], map)
    by_place = dict(zip(order, found, strict=True))
    return [by_place[n]._replace(original=order[by_place[n].original]) for n in range(len(groups))]


def _last(links: dict[str, str], key: str) -> str:
    while key in links:
        key = links[key]
    return key


def _copy_note(place: int, known: list[Identity]) -> str:
    original = known[place].original
    return "" if original == place else f"It is a copy of study {known[original].pseudonym}."


def _names(
    folders: list[Path], known: list[Identity], root: Path, volumes: list[bool]
) -> list[str]:
    """A DICOM study keeps its folder's name when volumes are put beside it."""
    own = root.resolve().name
    names = ["/".join(folder.relative_to(root).parts) or own for folder in folders]
    uses = Counter(names)
    as_dicom = Counter(name for name, volume in zip(names, volumes, strict=True) if not volume)
    return [
        name if (uses if volume else as_dicom)[name] == 1 else f"{name} ({identity.pseudonym})"
        for name, identity, volume in zip(names, known, volumes, strict=True)
    ]


def _filled(study: Study, headers: list[Header], reading: Reading) -> Study:
    counts = Counter(header.identifiers for header in headers if header.identifiers)
    scanners: Counter[str] = Counter()
    for ids, count in counts.items():
        scanners[ids.scanner] += count
    non_lumbar = sum(
        count
        for ids, count in counts.items()
        if is_non_lumbar(f"{ids.body_part} {ids.study_description}")
    )
    study = replace(
        study,
        scanner=max(scanners, key=lambda name: (scanners[name], name), default=""),
        synthetic=any(ids.synthetic for ids in counts),
        non_lumbar=2 * non_lumbar > counts.total(),
    )
    images = sum(len(header.frames) for header in headers)
    if images > MAX_IMAGES_IN_A_STUDY:
        skipped = [Skipped(header.path, "the study failed", unread=True) for header in headers]
        problem = f"Past the limit of {MAX_IMAGES_IN_A_STUDY:,} images in a study."
        return replace(study, problem=problem, skipped=skipped)
    found = sort_files(headers, reading)
    skipped = sorted(found.skipped, key=lambda file: natural_order(file.path))
    if not images:
        reasons = sorted({file.reason for file in skipped if file.unread})
        return replace(study, problem=f"No readable scan: {'; '.join(reasons)}.", skipped=skipped)
    if unread := sum(file.unread for file in skipped):
        found.notes.append(f"Files that look like scans but could not be read: {unread}.")
    if study.non_lumbar:
        found.notes.append("The headers name a part of the body other than the lumbar spine.")
    study = replace(study, series=found.series, skipped=skipped, notes=found.notes)
    mixed = any(ids.study_label for ids in counts) and _numbers_clash(found.series)
    return study.refused(MIXED_STUDIES) if mixed else study


def _numbers_clash(series: list[Series]) -> bool:
    """Whether, in both planes, series at different places have one number.

    In one plane alone they may be the slabs of a series, and at one place its echoes.
    """
    numbered = [one for one in series if one.number is not None and one.images and not one.skip]
    planes = {
        a.orientation
        for a, b in combinations(numbered, 2)
        if (a.orientation, a.number) == (b.orientation, b.number)
        and a.uid != b.uid
        and math.dist(a.images[0].centre, b.images[0].centre) > SAME_PLACE_MM
    }
    return len(planes) == 2
