"""Finds studies by what a user's table calls them or their patient, and takes its word on who."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Generic, Protocol, TypeVar

from midslice.names import name_key
from midslice.scans.readers.archives import without_archive_endings

STATED = "stated:"
"""Begins the key of a patient whom a user's table names."""


class Named(Protocol):
    """A study, or its entry in an index."""

    @property
    def name(self) -> str: ...
    @property
    def pseudonym(self) -> str: ...
    @property
    def patient(self) -> str: ...
    @property
    def patient_names(self) -> tuple[str, ...]: ...
    @property
    def earlier_pseudonyms(self) -> tuple[str, ...]: ...


Found = TypeVar("Found", bound=Named)


class StudyLookup(Generic[Found]):
    """A table that was written for folders also fits the same folders in archives."""

    def __init__(self, studies: Iterable[Found]) -> None:
        self._studies = _Ranked[Found]()
        self._patients = _Ranked[Found]()
        for study in studies:
            folders = _folders(study)
            earlier = study.earlier_pseudonyms
            inside = study.name.split("/")
            packed = [n for n, folder in enumerate(inside) if folder != folders[n]]
            self._studies.add(
                study,
                [study.name, study.pseudonym],
                map(name_key, [study.name, study.pseudonym]),
                map(name_key, ["/".join(folders), *("/".join(inside[n + 1 :]) for n in packed)]),
                map(name_key, earlier),
            )
            names = [without_archive_endings(name) for name in study.patient_names]
            self._patients.add(
                study,
                map(name_key, [*study.patient_names, *names]),
                map(name_key, [*(folders[:-1] or folders), study.name]),
                (name_key(name[4:]) for name in names if name.startswith("sub-")),
                # A last folder that is a number may be a visit's, as in 0007/1.
                (name_key(last) for last in folders[-1:] if not last.isdigit()),
            )

    def studies(self, study: str, patient: str = "") -> list[Found]:
        """By the study's name or pseudonym, or by one of its folders if the patient is given."""
        if not study:
            return self._patients.get(name_key(patient))
        key = name_key(study.replace("\\", "/").strip("/"))
        own = self._patients.get(name_key(patient))
        by_folder = [one for one in own if key in map(name_key, _folders(one))]
        return self._studies.get(study, ranks=1) or self._studies.get(key) or by_folder


def stated_patients(studies: Iterable[Named], stated: Mapping[str, str]) -> dict[str, str]:
    """Each study's patient, by its name, once a table has `stated` those of some.

    The other studies follow: one whose ID or folder is a stated name is that patient's, and so is
    one that was taken to be of the same person as studies that are all that patient's.
    """
    studies = list(studies)
    keys = {study: name_key(patient) for study, patient in stated.items()}
    every_key = set(keys.values())
    of_guess = defaultdict(set)
    for study in studies:
        if study.name in keys:
            of_guess[study.patient].add(keys[study.name])

    def patient(study: Named) -> str:
        if study.name in keys:
            return STATED + keys[study.name]
        known = of_guess[study.patient] or every_key & set(map(name_key, study.patient_names))
        return STATED + min(known) if len(known) == 1 else study.patient

    return {study.name: patient(study) for study in studies}


def _folders(study: Named) -> list[str]:
    return without_archive_endings(study.name).split("/")


class _Ranked(Generic[Found]):
    """Studies by several kinds of key. The first kind that has a key answers for it."""

    def __init__(self) -> None:
        self._kinds: dict[int, dict[str, list[Found]]] = defaultdict(dict)

    def add(self, study: Found, *kinds: Iterable[str]) -> None:
        for rank, keys in enumerate(kinds):
            for key in set(keys) - {""}:
                self._kinds[rank].setdefault(key, []).append(study)

    def get(self, key: str, ranks: int | None = None) -> list[Found]:
        kinds = (self._kinds[rank] for rank in sorted(self._kinds)[:ranks])
        return next((kind[key] for kind in kinds if key in kind), [])
