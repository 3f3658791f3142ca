"""Find the studies, pair their slices and match the labels to them."""

from functools import partial

from midslice.datasets.cohort import CohortSlice, CohortStudy, SliceCohort, StoredImage
from midslice.datasets.image_set import Exclusion
from midslice.errors import InputError, listed
from midslice.labels.matching import LabelledStudy
from midslice.labels.studies import Cohort, label_studies
from midslice.parallel import forked_map
from midslice.plan.inventory import check_unchanged
from midslice.scans.choose import choose_sagittal
from midslice.scans.study import Image
from midslice.stages.ingest.jobs import IngestSlices
from midslice.stages.ingest.user_files import UserFiles, check_scans_unchanged, write_pseudonyms
from midslice.stages.work import Work

# The reason for leaving out a study says this where a model of T2 could read it.
T2_ALONE = "trained on T2 alone"


def run(job: IngestSlices, work: Work) -> None:
    files = UserFiles(job.data)
    work.say("reading the headers")
    in_parallel = partial(forked_map, workers=work.workers)
    cohort = label_studies(files.root, files.labels, job.scans.reading, map=in_parallel)
    for study in [*(one.study for one in cohort.studies), *(one.study for one in cohort.failed)]:
        files.check_read(study)
    work.say(f"the labels are those of {cohort.table}")
    store_cohort(job, work, files, cohort)


def store_cohort(job: IngestSlices, work: Work, files: UserFiles, cohort: Cohort) -> None:
    check_scans_unchanged(job.scans)
    if files.labels and job.labels_digest:
        check_unchanged(files.labels, job.labels_digest)
    if cohort.problems and job.bad_labels == "stop":
        raise InputError(
            listed("Some labels cannot be right:", cohort.problems)
            + "\nMend them, or set data.bad_labels to skip to leave those studies out."
        )
    left_out = [f"{study.name}: {study.reason}" for study in cohort.left_out]
    lack_t1 = sum(T2_ALONE in study.reason for study in cohort.left_out)
    advice = (
        f"Studies with no axial T1: {lack_t1:,}. To train on T2 alone, set reading.sequences to "
        "t2 in params.yaml:\n  reading:\n    sequences: t2"
    )
    if not cohort.studies:
        problem = listed(f"{files.root} holds no labelled study to train on.", left_out)
        raise InputError(f"{problem}\n{advice}" if lack_t1 else problem)
    if lack_t1:
        work.say(advice)

    studies = [labelled.study for labelled in cohort.studies]
    # A patient goes by the first pseudonym among their studies, and by a used one if there is one.
    patients: dict[str, str] = {}
    for pseudonym, patient in [
        *sorted((study.pseudonym, study.patient) for study in studies),
        *sorted((one.pseudonym, one.patient) for one in cohort.left_out if one.patient),
    ]:
        patients.setdefault(patient, pseudonym)
    items = [_item(one, patients[one.study.patient], files) for one in cohort.studies]
    described = SliceCohort(
        synthetic=any(study.synthetic for study in studies),
        public_layout=cohort.public_layout,
        model_labelled=cohort.model_labelled,
        reading=job.scans.reading.model_copy(update={"sample_sheet": None}),
        items=sorted(items, key=lambda item: item.name),
        left_out=[
            Exclusion(
                name=one.pseudonym,
                reason=one.reason,
                step=one.step,
                patient=patients.get(one.patient, ""),
            )
            for one in sorted(cohort.left_out, key=lambda one: one.pseudonym)
        ],
        notes=[("", note) for note in cohort.notes],
    )
    used = [(study.pseudonym, study.name) for study in studies]
    write_pseudonyms(used + [(study.pseudonym, study.name) for study in cohort.left_out])
    work.put("cohort", described.to_bytes())
    for note in cohort.notes:
        work.say(note)
    work.say(
        f"{len(items)} studies of {len({item.patient for item in items})} patients; "
        f"{len(left_out)} left out"
    )


def _item(labelled: LabelledStudy, patient: str, files: UserFiles) -> CohortStudy:
    def stored(image: Image) -> StoredImage:
        return StoredImage(files.digest(image.path), image.frame)

    study, axial = labelled.study, labelled.axial
    usable = axial.usable_slices()
    slices = [
        CohortSlice(
            t1=stored(t1) if t1 else None,
            t2=stored(t2),
            centre=axial.slices[row].centre,
            normal=axial.slices[row].normal,
            slab=axial.slices[row].slab,
            radius=min(t2.size_mm) / 2,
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
        sagittal=[list(map(stored, series.images)) for series in choose_sagittal(study, axial)],
        has_geometry=study.has_geometry,
        scanner=study.scanner,
        test=labelled.split == "test",
        notes=[*study.notes, *axial.notes, *labelled.lost.values(), *notes],
    )
