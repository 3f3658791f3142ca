"""Find the studies, pair their slices and tie the labels to them."""

from collections import defaultdict
from functools import partial

from midslice.datasets.cohort import CohortSlice, CohortStudy, SliceCohort, StoredImage
from midslice.errors import InputError, listed
from midslice.labels.studies import LabelledStudy, label_studies
from midslice.parallel import forked_map
from midslice.scans.usable import usable_slices
from midslice.settings.reading import Reading
from midslice.stages.ingest.jobs import IngestSlices
from midslice.stages.ingest.user_files import UserFiles, write_pseudonyms
from midslice.stages.work import Work


def run(job: IngestSlices, work: Work) -> None:
    scans, reading = UserFiles(job.data), job.reading
    work.say("reading the headers")
    in_parallel = partial(forked_map, workers=work.workers)
    cohort = label_studies(scans.root, scans.labels, reading, map=in_parallel)
    if job.digests:
        scans.check_unchanged(job.digests)
    work.say(f"the labels are those of {cohort.table}")
    if cohort.problems and job.bad_labels == "stop":
        raise InputError(
            listed("Some labels cannot be right:", cohort.problems)
            + "\nMend them, or set data.bad_labels to skip to leave those studies out."
        )
    left_out = [f"{study.name}: {study.reason}" for study in cohort.left_out]
    if not cohort.studies:
        raise InputError(listed(f"{scans.root} holds no labelled study to train on.", left_out))

    studies = [labelled.study for labelled in cohort.studies]
    of_patient = defaultdict(list)
    for study in studies:
        of_patient[study.patient].append(study.pseudonym)
    items = [
        _item(labelled, min(of_patient[labelled.study.patient]), reading, scans)
        for labelled in cohort.studies
    ]
    described = SliceCohort(
        synthetic=any(study.synthetic for study in studies),
        public_layout=cohort.public_layout,
        reading=reading,
        items=sorted(items, key=lambda item: item.name),
        left_out=sorted((study.pseudonym, study.reason) for study in cohort.left_out),
    )
    used = [(study.pseudonym, study.name) for study in studies]
    write_pseudonyms(used + [(study.pseudonym, study.name) for study in cohort.left_out])
    work.put("cohort", described.to_bytes())
    work.say(f"{len(items)} studies of {len(of_patient)} patients; {len(left_out)} left out")


def _item(labelled: LabelledStudy, patient: str, reading: Reading, scans: UserFiles) -> CohortStudy:
    study = labelled.study
    usable = usable_slices(study, reading.sequences)
    slices = [
        CohortSlice(
            t1=StoredImage(scans.digest(t1.path), t1.frame) if t1 else None,
            t2=StoredImage(scans.digest(t2.path), t2.frame),
            centre=study.slices[row].centre,
            normal=study.slices[row].normal,
            slab=study.slices[row].slab,
        )
        for row, (t1, t2) in usable.items()
    ]
    place = {row: number for number, row in enumerate(usable)} | {None: None}
    lost = [level for level, row in labelled.slices.items() if row not in place]
    notes = [f"The slice labelled {level} lacks an image, so it is not used." for level in lost]
    return CohortStudy(
        name=study.pseudonym,
        patient=patient,
        slices=slices,
        levels={k: place[row] for k, row in sorted(labelled.slices.items()) if row in place},
        test=labelled.split == "test",
        notes=[*study.notes, *notes],
    )
