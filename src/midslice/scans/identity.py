"""Names for studies: whose they are, and the pseudonyms that stand for them in shared output."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from midslice.scans.header import Identifiers
from midslice.settings.reading import Reading

# A folder with more studies than this, and no PatientID, is a site or a batch.
MAX_STUDIES_OF_A_PATIENT = 6

_PLACEHOLDER = re.compile(
    r"[\W_0x]*|anon(ym[a-z]*)?([\W_]*(id|patient))?|unknown|none|null|n/?a|removed|redacted"
    r"|de-?identified|(no|patient)?[\W_]*id|patient|dummy",
    re.IGNORECASE,
)
_PATIENT_LIKE = re.compile(
    r"\d{1,7}|(p|pt|id|pat|patient|sub|subj|subject|case)([\W_]*\d+|[\W_]+\w+)", re.IGNORECASE
)
_DATED = re.compile(r"(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d")


class Located(NamedTuple):
    name: str
    folder: Path
    identifiers: Identifiers


class Patient(NamedTuple):
    key: str
    names: tuple[str, ...]


def pseudonym(evidence: Iterable[str]) -> str:
    digest = hashlib.sha256("\n".join(evidence).encode(errors="backslashreplace"))
    return "S-" + digest.hexdigest()[:10]


def distinct(pseudonyms: list[str]) -> list[str]:
    """Exact copies of a study get new pseudonyms, from the second on."""
    seen: Counter[str] = Counter()
    result = []
    for name in pseudonyms:
        result.append(pseudonym([name, str(seen[name])]) if seen[name] else name)
        seen[name] += 1
    return result


def identify(studies: list[Located], root: Path, reading: Reading) -> list[Patient]:
    folders = _patient_folders(studies, root, len(studies), root)
    uses = Counter(study.identifiers.patient_id for study in studies)
    # An ID on many studies, and on most of them, was put there by an anonymiser.
    limit = max(MAX_STUDIES_OF_A_PATIENT, len(studies) // 2)
    by_id = defaultdict(list)
    for study in studies:
        by_id[study.identifiers.patient_id].append(study.identifiers)
    shared = {name for name, every_ids in by_id.items() if _differ(every_ids)}
    patients = []
    for study in studies:
        name, folder = study.identifiers.patient_id, folders.get(study.name)
        real = not _PLACEHOLDER.fullmatch(name) and uses[name] <= limit
        if name and reading.patient_from == "header":
            key = f"id:{name}"
        elif real and reading.patient_from == "auto":
            # Two hospitals may give one number to two people.
            person = (
                f"/{study.identifiers.birth_digest}/{study.identifiers.sex}"
                if name in shared
                else ""
            )
            key = f"id:{name}{person}"
        elif folder:
            key = f"folder:{folder.relative_to(root).as_posix()}"
        else:
            key = f"study:{study.name}"
        names = [name] if key.startswith("id:") else []
        patients.append(Patient(key, (*names, folder.name) if folder else tuple(names)))
    return patients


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
    if _differ([study.identifiers for study in studies]):
        return False
    if not children and len(studies) == 1:
        return True
    named = bool(_PATIENT_LIKE.fullmatch(folder.name))
    if children and all(map(_PATIENT_LIKE.fullmatch, children)):
        # Visits may be numbered too, as in 0007/1 and 0007/2.
        return named and folder != root and all(len(child) < 3 for child in children)
    if named:
        return len(studies) <= MAX_STUDIES_OF_A_PATIENT or folder != root
    if folder == root or not children or len(studies) > MAX_STUDIES_OF_A_PATIENT:
        return False
    # A folder around everything is a wrapper, unless it holds dated visits.
    return len(studies) < total or all(map(_DATED.search, children))


def _differ(every_ids: list[Identifiers]) -> bool:
    births = {ids.birth_digest for ids in every_ids} - {""}
    sexes = {ids.sex for ids in every_ids} & {"M", "F"}
    return len(births) > 1 or len(sexes) > 1
