"""Decides whose each study is, and says so wherever that is a guess."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from midslice.scans.header import Identifiers
from midslice.scans.people import id_key, is_patient_like
from midslice.settings.reading import Reading

# A folder with more studies than this, and no PatientID, is a site or a batch.
MAX_STUDIES_OF_A_PATIENT = 6

_DATED = re.compile(r"(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d")


class Located(NamedTuple):
    name: str
    folder: Path
    identifiers: Identifiers


class Patient(NamedTuple):
    key: str
    names: tuple[str, ...]
    note: str = ""
    """The guess that joined this study to others, or parted it from them. It may be shared."""


def identify(studies: list[Located], root: Path, reading: Reading) -> list[Patient]:
    folders = _patient_folders(studies, root, len(studies), root)
    by_id = defaultdict(list)
    for study in studies:
        by_id[_id_of(study, reading)].append(study.identifiers)
    # An ID on many studies, and on most of them, was put there by an anonymiser.
    limit = max(MAX_STUDIES_OF_A_PATIENT, len(studies) // 2)
    spelling = {key: min(ids.patient_id for ids in own) for key, own in by_id.items()}
    patients = []
    for study in studies:
        key, folder = _id_of(study, reading), folders.get(study.name)
        names: tuple[str, ...] = (folder.name,) if folder else ()
        stated, common = reading.patient_from == "header", len(by_id[key]) > limit
        if key and (stated or not common):
            person, note = ("", "") if stated else _person(study.identifiers, by_id[key])
            names = (study.identifiers.patient_id, *names)
            patients.append(Patient(f"id:{spelling[key]}{person}", names, note))
            continue
        note = (
            "Most studies have this same PatientID, so it is not trusted to tell patients apart."
            if key
            else ""
        )
        own = f"folder:{folder.relative_to(root).as_posix()}" if folder else f"study:{study.name}"
        patients.append(Patient(own, names, note))
    return patients if reading.patient_from == "folder" else _with_folder_notes(patients)


def _id_of(study: Located, reading: Reading) -> str:
    given = study.identifiers.patient_id
    return {"auto": id_key(given), "header": id_key(given) or given, "folder": ""}[
        reading.patient_from
    ]


def _person(own: Identifiers, sharing: list[Identifiers]) -> tuple[str, str]:
    """What parts the people who share a PatientID, and a note.

    Two hospitals may give one number to two people. But anonymisers shift birth dates from visit
    to visit, and taking one person for two is what lets them into both training and test.
    """
    births = {ids.birth_digest for ids in sharing} - {""}
    if _sexes_differ(sharing) and len(births) != 1:
        note = "Studies with its PatientID differ in sex, so they are taken for two patients."
        return f"/{'M' if own.sex == 'M' else 'F'}", note
    if len(births) > 1 or _sexes_differ(sharing):
        detail = "birth date" if len(births) > 1 else "sex"
        return "", f"Studies with its PatientID differ in {detail}, but are taken for one patient."
    return "", ""


def _with_folder_notes(patients: list[Patient]) -> list[Patient]:
    uses = Counter(patient.key for patient in patients)
    note = (
        "{} The {} studies in its folder are taken for one patient, as no PatientID tells them "
        "apart."
    )
    return [
        patient._replace(note=note.format(patient.note, uses[patient.key]).strip())
        if patient.key.startswith("folder:") and uses[patient.key] > 1
        else patient
        for patient in patients
    ]


def _patient_folders(
    studies: list[Located], folder: Path, total: int, root: Path
) -> dict[str, Path]:
    """By study name, the highest folder that seems to hold one patient and no other."""
    depth = len(folder.parts)
    below = defaultdict(list)
    for study in studies:
        if len(study.folder.parts) > depth:
            below[study.folder.parts[depth]].append(study)
    if _is_patient(folder, studies, list(below), total, root):
        return {study.name: folder for study in studies}
    found: dict[str, Path] = {}
    for name, inside in below.items():
        found |= _patient_folders(inside, folder / name, total, root)
    return found


def _is_patient(
    folder: Path, studies: list[Located], children: list[str], total: int, root: Path
) -> bool:
    every = [study.identifiers for study in studies]
    if _sexes_differ(every):
        return False
    if not children and len(studies) == 1:
        return True
    names, births = (
        {getattr(ids, f) for ids in every} - {""} for f in ("name_digest", "birth_digest")
    )
    named = is_patient_like(folder.name)
    dated = bool(children) and all(map(_DATED.search, children))
    # In a patient's own folder, a name may be misspelt or a birth date shifted, but not both.
    differences = (len(names) > 1) + (len(births) > 1)
    if differences > (folder != root and (named or dated or len(names) == 1)):
        return False
    if children and all(map(is_patient_like, children)):
        # Visits may be numbered too, as in 0007/1 and 0007/2.
        return named and folder != root and all(len(child) < 3 for child in children)
    if named:
        return len(studies) <= MAX_STUDIES_OF_A_PATIENT or folder != root
    if folder == root or not children or len(studies) > MAX_STUDIES_OF_A_PATIENT:
        return False
    # A folder around everything is a wrapper, unless it holds dated visits.
    return len(studies) < total or dated


def _sexes_differ(every: list[Identifiers]) -> bool:
    return {"M", "F"} <= {ids.sex for ids in every}
