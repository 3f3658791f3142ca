"""Find the studies, pair their slices and match the labels to them."""

from functools import partial

from midslice.datasets.cohort import CohortSlice, CohortStudy, SliceCohort, StoredImage
from midslice.datasets.image_set import Exclusion
from midslice.errors import InputError, TransientError, listed
from midslice.labels.matching import LabelledStudy
from midslice.labels.studies import label_studies
from midslice.parallel import forked_map
from midslice.scans.choose import choose_sagittal
from midslice.scans.study import Image
from midslice.stages.ingest.jobs import IngestSlices
from midslice.stages.ingest.user_files import UserFiles, write_pseudonyms
from midslice.stages.work import Work


def run(job: IngestSlices, work: Work) -> None:
    files = UserFiles(job.data)
    work.say("reading the headers")
    in_parallel = partial(forked_map, workers=work.workers)
    cohort = label_studies(files.root, files.labels, job.reading, map=in_parallel)
    if any(file.transient for one in cohort.studies for file in one.study.skipped):
        raise TransientError(f"The disk or network failed while reading {files.root}. Run again.")
    if job.digests:
        files.check_unchanged(job.digests)
    work.say(f"the labels are those of {cohort.table}")
    if cohort.problems and job.bad_labels == "stop":
        raise InputError(
            listed("Some labels cannot be right:", cohort.problems)
            + "\nMend them, or set data.bad_labels to skip to leave those studies out."
        )
    left_out = [f"{study.name}: {study.reason}" for study in cohort.left_out]
    if not cohort.studies:
        raise InputError(listed(f"{files.root} holds no labelled study to train on.", left_out))

    studies = [labelled.study for labelled in cohort.studies]
    patients: dict[str, str] = {}
    for study in sorted(studies, key=lambda study: study.pseudonym):
        patients.setdefault(study.patient, study.pseudonym)
    items = [_item(one, patients[one.study.patient], files) for one in cohort.studies]
    described = SliceCohort(
        synthetic=any(study.synthetic for study in studies),
        public_layout=cohort.public_layout,
        reading=job.reading,
        items=sorted(items, key=lambda item: item.name),
        left_out=[
            Exclusion(name=one.pseudonym, reason=one.reason, step="unlabelled")
            for one in sorted(cohort.left_out, key=lambda one: one.pseudonym)
        ],
        notes=[("", note) for note in cohort.notes],
    )
    used = [(study.pseudonym, study.name) for study in studies]
    write_pseudonyms(used + [(study.pseudonym, study.name) for study in cohort.left_out])
    work.put("cohort", described.to_bytes())
    for note in cohort.notes:
        work.say(note)
    work.say(f"{len(items)} studies of {len(patients)} patients; {len(left_out)} left out")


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
