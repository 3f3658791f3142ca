"""What the names of NIfTI, NRRD and MHA files tell: their study, their series and their twins.

Such files carry no UIDs, so a folder is one study unless the names in it show several.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from midslice.scans.readers.archives import names_in, version

NIFTI_ENDINGS = (".nii.gz", ".nii")
# These hold only a header, and name another file for the pixels.
SPLIT_ENDINGS = (".mhd", ".nhdr", ".hdr")
VOLUME_ENDINGS = (*NIFTI_ENDINGS, ".nrrd", ".mha", *SPLIT_ENDINGS)
MAX_PARTS_OF_A_STUDY_NAME = 4

# dcm2niix's copies of a volume: evenly resampled, sheared upright, or cropped.
_COPY = re.compile(r"(_(Eq|Tilt|Crop))+_\d+$")
_SLAB = re.compile(r"_i\d{5}|_chunk-\d+")
# Its default name ends with the study's date and time, and the series number.
_TIME_AND_SERIES = re.compile(r"_(0|\d{5,14})_\d+[a-z]?(_[A-Za-z]+\d*)*$")
_PERSON_OR_VISIT = re.compile(r"(?<![^_])(sub|ses)-[^_.]+")
_SERIES_WORD = re.compile(
    r"(?<![a-z])(t[12]w?(?!\d)|ax(i|ial)?|tra(ns\w*)?|sag(ittal)?|cor(onal)?|stir|tse|fse"
    r"|locali[sz]er|l[1-5][-_ ]?[ls][1-5]|upper|lower)(?![a-z])",
    re.IGNORECASE,
)
_NUMBERED_PERSON = re.compile(
    r"(?<![a-z])(p|pt|pat|patient|case|sub|subject)[-_ ]?\d", re.IGNORECASE
)
_MASK = re.compile(
    r"(?<![a-z])(d?seg(s|mentations?)?|probseg|masks?|msk|labels?(tr|ts)?)(?![a-z])", re.IGNORECASE
)


class VolumeName(NamedTuple):
    study_folder: Path
    """It need not exist: `scans/07` stands for the study of `scans/07_t2.nii`."""
    series: str
    """Equal for the slabs into which dcm2niix split a series."""
    description: str
    """The name without what says whose it is."""
    subject: str
    """As BIDS has it, such as sub-01."""
    uneven: bool
    """Whether dcm2niix found the slices unevenly spaced."""
    is_copy: bool
    """Whether it is dcm2niix's resampled copy of a file beside it."""
    is_mask: bool


def volume_ending(path: Path) -> str:
    """Such as ".nii.gz", or "" for any other kind of file."""
    name = path.name.lower()
    ending = next((ending for ending in VOLUME_ENDINGS if name.endswith(ending)), "")
    return "" if name.startswith(".") else ending


def volume_stem(path: Path) -> str:
    return path.name[: len(path.name) - len(volume_ending(path))]


def volume_name(path: Path) -> VolumeName:
    folder = path.absolute().parent
    return _names_in_folder(folder, version(folder))[volume_stem(path)]


@lru_cache(8)
def _names_in_folder(folder: Path, _version: object) -> dict[str, VolumeName]:
    paths = list(map(Path, names_in(folder)))
    stems = {volume_stem(path) for path in paths if volume_ending(path)}
    original = {stem: _COPY.sub("", stem) for stem in stems}
    uneven = {own for stem, own in original.items() if "_Eq" in stem[len(own) :]}
    series = {stem: _SLAB.sub("", own) for stem, own in original.items()}
    # A folder such as T2 or anat holds a part of the study above it.
    of_series = _is_series_name(folder.name) and not _in_both_planes(stems)
    home = folder.parent if of_series or folder.name == "anat" else folder
    converted = any(path.suffix == ".json" and path.stem in stems for path in paths)
    studies = _studies(sorted(set(series.values())), home, of_series, converted)
    names = {}
    for stem, own in original.items():
        study, description = studies[series[stem]]
        subjects = [p for p in (*stem.split("_"), *home.parts[:-3:-1]) if p.startswith("sub-")]
        names[stem] = VolumeName(
            study_folder=home / study,
            series=f"{folder.name}/{series[stem]}",
            description=f"{description} {folder.name if of_series else ''}".strip("_- "),
            subject=subjects[0] if subjects else "",
            uneven=own in uneven,
            is_copy=own != stem and own in stems,
            is_mask=bool(_MASK.search(description) or _MASK.fullmatch(folder.name)),
        )
    return names


def _in_words(name: str) -> str:
    """`SagT2` as `Sag_T2`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)


def _has_series_word(name: str) -> bool:
    return bool(_SERIES_WORD.search(_in_words(name)))


def _is_series_name(name: str) -> bool:
    """Whether a series word comes first, but for a series number."""
    first = _SERIES_WORD.match(re.sub(r"^\d{1,2}[-_ ]+", "", _in_words(name)))
    return bool(first) and not _NUMBERED_PERSON.search(name)


def _studies(
    names: list[str], home: Path, of_series: bool, converted: bool
) -> dict[str, tuple[str, str]]:
    """For each series' name: its study within the folder ("" if there is one), and the rest."""
    by_time: dict[str, dict[str, str]] = defaultdict(dict)
    studies = {}
    for name in names:
        if entities := [match[0] for match in _PERSON_OR_VISIT.finditer(name)]:
            study = "/".join(entity for entity in entities if entity not in home.parts[-2:])
            studies[name] = study, _PERSON_OR_VISIT.sub("", name)
        elif timed := _TIME_AND_SERIES.search(name):
            by_time[timed[1]][name] = name[: timed.start()]
        else:
            by_time[""][name] = name
    for time, own in by_time.items():
        if of_series and len(own) > 1 and not any(map(_has_series_word, own.values())):
            parts = {name: (rest, "") for name, rest in own.items()}  # T2/07.nii and T2/08.nii
        else:
            parts = _by_shared_part(own, converted or bool(time))
        label = time if len(by_time.keys() - {""}) > 1 else ""
        for name, (study, rest) in parts.items():
            studies[name] = "_".join(filter(None, [study, label])), rest
    return studies


def _by_shared_part(names: dict[str, str], converted: bool) -> dict[str, tuple[str, str]]:
    """Splits `07_t2_ax`, `07_t2_sag` and `08_t2_ax` into studies and series.

    In the names that dcm2niix has `converted`, the last part is a series' number.
    """
    pieces = {name: re.split(r"[_ ]|-(?=[A-Za-z])", rest) for name, rest in names.items()}
    cuts = [(slice(n), slice(n, None)) for n in range(1, MAX_PARTS_OF_A_STUDY_NAME + 1)]
    cuts += [(slice(-n, None), slice(-n)) for n in (1, 2) if not converted]
    for study, series in cuts:
        parts = {name: ("_".join(p[study]), "_".join(p[series])) for name, p in pieces.items()}
        if _are_studies(list(parts.values()), converted):
            # The first part may be a patient's, and the next a visit's.
            for one in {study for study, _ in parts.values()}:
                within = {name: rest for name, (own, rest) in parts.items() if own == one}
                inner = _by_shared_part(within, converted) if len(within) > 1 else {}
                parts |= {
                    n: (f"{one}/{visit}", rest) for n, (visit, rest) in inner.items() if visit
                }
            return parts
    return {name: ("", rest) for name, rest in names.items()}


def _are_studies(parts: list[tuple[str, str]], converted: bool) -> bool:
    """Whether series recur under these names as they would in studies, and not as repeats do."""
    series_of, studies_with = defaultdict(set), defaultdict(set)
    for study, series in parts:
        series_of[study].add(series)
        studies_with[series].add(study)
    if len(series_of) < 2 or any(map(_has_series_word, series_of)):
        return False
    if len(studies_with) == 1:
        return not converted or any(map(_has_series_word, studies_with))
    recurring = [studies for studies in studies_with.values() if len(studies) > 1]
    if any(len(series_of[s]) > 1 for own in recurring for s in own):
        return True
    # Or each has a series in both planes, under names of its own.
    return all(map(_in_both_planes, series_of.values()))


def _in_both_planes(names: Iterable[str]) -> bool:
    return len({"sag" in name.lower() for name in names}) == 2
