"""The scans that label tables name."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from midslice.errors import InputError, listed
from midslice.labels.studies import Cohort, LeftOut, read_label_file
from midslice.progress import shown_map
from midslice.scans.axial import Need
from midslice.scans.find import index_studies
from midslice.settings.reading import Reading

NO_LABELS = "No labels."


def read_cohorts(
    root: Path, tables: Sequence[Path], reading: Reading, need: Need, workers: int | None
) -> list[Cohort]:
    """One per table. Only the labelled studies are loaded, since an audit samples an archive."""
    files = [read_label_file(root, table) for table in tables]
    owners = {Path(row.file).stem: row.patient or row.study for f in files for row in f.rows}
    headers = partial(shown_map, workers=workers, title="Batches of headers")
    index = index_studies(root, reading, headers, {stem: o for stem, o in owners.items() if stem})
    concerned = {entry.name for file in files for entry in file.concerns(index)}
    studies = [entry.load() for entry in index if entry.name in concerned]
    cohorts = []
    for file in files:
        cohort = file.match(studies, root, need)
        if cohort.problems:
            raise InputError(listed("Some labels cannot be right:", cohort.problems))
        # The table may have renamed a patient who has other studies too.
        settled = {one.study.name: one.study.patient for one in cohort.studies}
        patients = {entry.patient: settled[entry.name] for entry in index if entry.name in settled}
        others = [
            LeftOut(
                e.pseudonym, e.name, NO_LABELS, "unlabelled", patients.get(e.patient, e.patient)
            )
            for e in index
            if e.name not in concerned
        ]
        cohorts.append(replace(cohort, left_out=[*cohort.left_out, *others]))
    return cohorts
