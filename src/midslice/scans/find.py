"""From a folder of any layout to its studies."""

import builtins
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from midslice.errors import InputError
from midslice.scans.files import natural_order, walk
from midslice.scans.grouping import common_folder, group_studies
from midslice.scans.header import Header, Identifiers
from midslice.scans.identity import Located, distinct, identify, pseudonym
from midslice.scans.kinds import is_non_lumbar
from midslice.scans.load import pixel_digest, read_header
from midslice.scans.readers.archives import is_archive, members
from midslice.scans.series import sort_files
from midslice.scans.study import Skipped, Study
from midslice.settings.reading import Reading

FILES_IN_A_BATCH = 100
MAX_IMAGES_IN_A_STUDY = 10_000

Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]
"""Like `map` over one list, and in its order: a pool's `imap`, say, with a progress bar."""


def read_studies(root: Path, reading: Reading, map: Mapper = builtins.map) -> Iterator[Study]:
    """Every study under the root. Each file is in one study's series or among its skipped."""
    # That reader builds on this module.
    from midslice.scans.readers.slice_folders import folder_studies, lacks_geometry

    if lacks_geometry(root):
        return iter(folder_studies(root, reading))
    return _placed_studies(root, reading, map)


def _placed_studies(root: Path, reading: Reading, map: Mapper) -> Iterator[Study]:
    root = root.absolute()
    headers = read_folder(root, map)
    if not any(header.identifiers or header.damaged for header in headers):
        raise InputError(f"{root}: no DICOM image is there.")
    root = root if root.is_dir() else root.parent
    groups = group_studies(headers, reading)
    strays = _place_strays([h for h in headers if h.identifiers is None], groups, root)
    del headers

    folders = [common_folder(files) for files in groups]
    evidence = _pseudonyms(groups)
    pseudonyms = distinct(evidence)
    every_ids = [_origin(files) for files in groups]
    names = _names(folders, pseudonyms, root)
    located = [Located(*study) for study in zip(names, folders, every_ids, strict=True)]
    patients = identify(located, root, reading)

    owners: dict[tuple[str, Identifiers], str] = {}
    for index, ids in enumerate(every_ids):
        files, groups[index] = groups[index], []
        # A copy of a study belongs to the same patient, in whichever folder it lies.
        owner = owners.setdefault((evidence[index], ids), patients[index].key)
        study = Study(
            name=names[index],
            patient=owner if ids.study_uid else patients[index].key,
            pseudonym=pseudonyms[index],
            scanner=ids.scanner,
            synthetic=any(header.identifiers and header.identifiers.synthetic for header in files),
            patient_names=patients[index].names,
            non_lumbar=is_non_lumbar(f"{ids.body_part} {ids.study_description}"),
        )
        study = _fill(study, files, reading)
        skipped = study.skipped + [
            Skipped(h.path, h.problem, h.damaged) for h in strays.pop(index, [])
        ]
        yield replace(study, skipped=sorted(skipped, key=lambda file: natural_order(file.path)))


def read_folder(root: Path, mapper: Mapper) -> list[Header]:
    """A header for every file under the root, in natural order."""
    paths = [one for path in walk(root) for one in (members(path) if is_archive(path) else [path])]
    if not paths:
        raise InputError(f"{root}: the folder holds no files.")
    batches = [paths[i : i + FILES_IN_A_BATCH] for i in range(0, len(paths), FILES_IN_A_BATCH)]
    shared: dict[Any, Any] = {}

    def share(value: Any) -> Any:
        return shared.setdefault(value, value)

    return [
        header._replace(
            identifiers=share(header.identifiers),
            frames=tuple(f._replace(acquisition=share(f.acquisition)) for f in header.frames),
        )
        for batch in mapper(_read_batch, batches)
        for header in batch
    ]


def _read_batch(paths: list[Path]) -> list[Header]:
    return list(builtins.map(read_header, paths))


def _place_strays(
    strays: list[Header], groups: list[list[Header]], root: Path
) -> dict[int, list[Header]]:
    """Gives each stray file to the nearest study. Damaged scans far from any become a group."""
    first_under: dict[Path, int] = {}
    for index, files in enumerate(groups):
        for folder in {header.path.parent for header in files}:
            for above in (folder, *folder.parents):
                first_under.setdefault(above, index)
    study_folders = {common_folder(files) for files in groups}
    placed, apart = defaultdict(list), defaultdict(list)
    for header in strays:
        parents = [folder for folder in header.path.parents if folder.is_relative_to(root)]
        depth = next((i for i, folder in enumerate(parents) if folder in first_under), None)
        if depth is None:
            apart[root].append(header)
        elif header.damaged and depth and not study_folders.intersection(parents):
            apart[parents[depth - 1]].append(header)
        else:
            placed[first_under[parents[depth]]].append(header)
    groups += apart.values()
    return placed


def _origin(files: list[Header]) -> Identifiers:
    """The commonest, so that neither a file's name nor a screenshot's maker decides."""
    counts = Counter(
        header.identifiers._replace(
            series_uid="", reference_uid="", series_number=None, description=""
        )
        for header in files
        if header.identifiers
    )
    return max(counts, key=lambda ids: (counts[ids], repr(ids)), default=Identifiers())


def _pseudonyms(groups: list[list[Header]]) -> list[str]:
    uids = [_origin(files).study_uid for files in groups]
    uses = Counter(uids)
    return [
        pseudonym([uid] if uid and uses[uid] == 1 else [uid, *_pixel_digests(files)])
        for uid, files in zip(uids, groups, strict=True)
    ]


def _pixel_digests(files: list[Header]) -> list[str]:
    return sorted({pixel_digest(header) for header in files if header.frames})


def _names(folders: list[Path], pseudonyms: list[str], root: Path) -> list[str]:
    own = root.resolve().name
    names = [own if folder == root else folder.relative_to(root).as_posix() for folder in folders]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name} ({alias})"
        for name, alias in zip(names, pseudonyms, strict=True)
    ]


def _fill(study: Study, files: list[Header], reading: Reading) -> Study:
    images = sum(len(header.frames) for header in files)
    if not images:
        skipped = [Skipped(header.path, header.problem, header.damaged) for header in files]
        reason = f"No readable DICOM image: {'; '.join(sorted({h.problem for h in files}))}."
        return replace(study, problem=reason, skipped=skipped)
    if images > MAX_IMAGES_IN_A_STUDY:
        skipped = [Skipped(header.path, "the study failed") for header in files]
        reason = f"Past the limit of {MAX_IMAGES_IN_A_STUDY:,} images in a study."
        return replace(study, problem=reason, skipped=skipped)
    contents = sort_files(files, reading)
    if study.non_lumbar:
        contents.notes.append("The headers name a part of the body other than the lumbar spine.")
    return replace(study, series=contents.series, skipped=contents.skipped, notes=contents.notes)
