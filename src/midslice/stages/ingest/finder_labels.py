"""Label the training studies by the finder's `selected` picks, and by any reviewed labels."""

from dataclasses import replace
from functools import partial

from midslice.errors import InputError, attempt
from midslice.labels.matching import LabelledStudy
from midslice.labels.studies import Cohort, LeftOut, read_label_file
from midslice.parallel import forked_map
from midslice.prediction.findings import Findings
from midslice.prediction.picker import Picker
from midslice.prediction.reviewed import with_labels
from midslice.scans.choose import choose_axial
from midslice.scans.find import read_studies
from midslice.stages.ingest.jobs import IngestByFinder
from midslice.stages.ingest.slices import store_cohort
from midslice.stages.ingest.user_files import UserFiles
from midslice.stages.predict.pick import read_findings
from midslice.stages.work import Work

NO_PICK = (
    "None of the finder's picks has the status selected, so there is nothing to train on. Run "
    "`midslice predict` on these scans to see why."
)


def run(job: IngestByFinder, work: Work) -> None:
    files, need, known = UserFiles(job.data), job.scans.reading.sequences, read_findings(job.picks)
    table = files.labels and read_label_file(files.root, files.labels)
    studies = list(
        read_studies(files.root, job.scans.reading, partial(forked_map, workers=work.workers))
    )
    cohort = Cohort([], [], [], [], [], files.root, "table")
    if table:
        cohort = table.match(studies, files.root, need)
    reviewed = {one.study.name: one for one in cohort.studies}
    rest = {one.name: one for one in cohort.left_out}
    labelled, left_out = [], [one for one in cohort.left_out if one.step == "no_scans"]
    for study in studies:
        files.check_read(study)
        start, excluded = reviewed.get(study.name), rest.get(study.name)
        if excluded and excluded.labelled:
            # A reviewer's labels that cannot be used must not give way to the finder's.
            left_out.append(excluded)
            continue
        if start is None:
            study = replace(study, patient=excluded.patient) if excluded else study
            axial = attempt(choose_axial, study, need)
            if isinstance(axial, InputError):
                left_out.append(
                    LeftOut(study.pseudonym, study.name, str(axial), "unreadable", study.patient)
                )
                continue
            start = LabelledStudy(study, axial, {})
        whole = _with_finders_labels(start, known[study.pseudonym])
        if any(row is not None for row in whole.slices.values()):
            labelled.append(whole)
        else:
            left_out.append(
                LeftOut(study.pseudonym, study.name, NO_PICK, "unlabelled", whole.study.patient)
            )
    by_person = sum(len(one.slices) for one in reviewed.values())
    by_finder = sum(len(one.slices) for one in labelled) - by_person
    note = f"Model-labelled: the finder gave {by_finder:,} labels, and reviewers {by_person:,}."
    cohort = replace(cohort, studies=labelled, left_out=left_out, notes=[*cohort.notes, note])
    store_cohort(job, work, files, replace(cohort, model_labelled=True))


def _with_finders_labels(reviewed: LabelledStudy, findings: Findings) -> LabelledStudy:
    picked = findings.into(Picker().series_of(reviewed.study))
    found = picked.spine.discs if picked.spine else {}
    # A pick that contradicts a reviewed label, or lies in another series, comes back in doubt.
    labels = {
        pick.level: pick.slice
        for pick in with_labels(picked, reviewed.axial, reviewed.slices).picks
        if pick.method == "sagittal" and pick.level in found and pick.level not in reviewed.lost
        if pick.status == "selected" or (pick.status == "not_covered" and not pick.doubt)
    }
    return replace(reviewed, slices=labels | reviewed.slices)
