"""List the labelled pictures, patient by patient."""

from collections import Counter, defaultdict

from midslice.datasets.cohort import CohortPicture, PatientPictures, PictureCohort
from midslice.datasets.image_set import Exclusion
from midslice.datasets.picture import Picture
from midslice.errors import InputError
from midslice.files import key_of
from midslice.names import name_key, usual_spellings
from midslice.stages.ingest.jobs import IngestPictures, Simulation
from midslice.stages.ingest.picture_source import read_source
from midslice.stages.ingest.user_files import write_pseudonyms
from midslice.stages.work import Work

DISPUTED = "Copies of one picture have different labels. All are kept, on one side of each split."


def run(job: IngestPictures, work: Work) -> None:
    pictures = read_source(job.source, job.data)
    classes = _classes([picture.label for picture in pictures], job.classes, work)
    everyone = _by_pseudonym(pictures)
    groups = _subset(everyone, job.limit)
    labelled = Counter(copy for copy, _ in {(p.fingerprint, classes[p.label]) for p in pictures})
    disputed = {fingerprint for fingerprint, count in labelled.items() if count > 1}
    items = [
        PatientPictures(
            name=name,
            patient=name,
            pictures=[
                CohortPicture(
                    fingerprint=p.fingerprint, label=classes[p.label], test=p.split == "test"
                )
                for p in group
            ],
            notes=[DISPUTED] if any(p.fingerprint in disputed for p in group) else [],
        )
        for name, group in sorted(groups.items())
    ]
    cohort = PictureCohort(
        synthetic=isinstance(job.source.origin, Simulation),
        by_patient=all(picture.patient is not None for picture in pictures),
        items=items,
        left_out=[
            Exclusion(
                name=name,
                reason="Past data.limit.",
                step="limit",
                patient=name,
                pictures=len(everyone[name]),
            )
            for name in sorted(everyone.keys() - groups.keys())
        ],
    )
    write_pseudonyms(
        (f"{name}/{number}", picture.name)
        for name, group in sorted(groups.items())
        for number, picture in enumerate(group)
    )
    work.put("cohort", cohort.to_bytes())
    whose = f"of {len(groups)} patients" if cohort.by_patient else "that do not all name a patient"
    work.say(f"{sum(map(len, groups.values()))} pictures {whose}")
    if disputed:
        work.say(f"pictures whose copies have other labels: {len(disputed)}; see the report")


def _classes(labels: list[str], classes: dict[str, str], work: Work) -> dict[str, str]:
    """Each label's class. Labels that differ only in letter case or spacing share one."""
    usual = usual_spellings(labels)
    for label in sorted(usual.keys() - usual.values()):
        work.say(f"the label {label!r} is read as {usual[label]!r}")
    given = {name_key(label): name for label, name in classes.items()}
    if not given:
        return usual
    if unmapped := sorted({label for label in usual.values() if name_key(label) not in given}):
        raise InputError(f"data.classes gives no class for the label(s) {', '.join(unmapped)}.")
    return {label: given[name_key(label)] for label in usual}


def _by_pseudonym(pictures: list[Picture]) -> dict[str, list[Picture]]:
    """Each patient's pictures, named after their content and never after the patient."""
    of_patient = defaultdict(list)
    groups: dict[str, list[Picture]] = defaultdict(list)
    for picture in sorted(pictures, key=lambda picture: (picture.fingerprint, picture.label)):
        of_patient[picture.patient or picture.fingerprint].append(picture)
    for group in of_patient.values():
        groups[f"P-{key_of(group[0].fingerprint)[:10]}"] += group
    return groups


def _subset(groups: dict[str, list[Picture]], limit: int | None) -> dict[str, list[Picture]]:
    """Whole patients, in the order of their pseudonyms, which is as good as random."""
    kept, count = {}, 0
    for name in sorted(groups):
        if limit and count >= limit:
            break
        kept[name] = groups[name]
        count += len(groups[name])
    return kept
