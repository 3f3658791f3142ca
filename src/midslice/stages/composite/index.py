"""Join the stored images and their labels into the image set."""

from midslice.datasets.cohort import CohortStudy, SliceCohort, join_groups, read_cohort
from midslice.datasets.image_set import (
    Exclusion,
    ImageTable,
    Metadata,
    PictureMetadata,
    Provenance,
    SliceMetadata,
    StudyRows,
)
from midslice.errors import InputError
from midslice.evaluation.splits import UNLABELLED
from midslice.records import read_metadata
from midslice.stages.composite.image_record import StoredImages
from midslice.stages.composite.jobs import IndexImages
from midslice.stages.work import Work


def run(job: IndexImages, work: Work) -> None:
    cohort, files = read_cohort(job.cohort.file()), job.images.files()
    classes, table, left_out = cohort.classes(), ImageTable(), list(cohort.left_out)
    names: list[str] = []
    patients: list[str] = []
    studies, notes, contents = [], list(cohort.notes), []
    for item in cohort.items:
        stored = StoredImages.model_validate(read_metadata(files[item.name]))
        left_out += [
            Exclusion(
                name=f"{item.name}/{n}",
                reason=reason,
                step="image" if stored.contents else "unreadable",
                patient=item.patient,
            )
            for n, reason in stored.unusable.items()
        ]
        if stored.error:
            left_out.append(
                Exclusion(
                    name=item.name, reason=stored.error, step="unreadable", patient=item.patient
                )
            )
        if not stored.contents:
            continue
        notes += [(item.name, note) for note in [*item.notes, *_unregistered(stored)]]
        if isinstance(item, CohortStudy):
            studies.append(_indexed(item, len(patients)))
        labels, in_test = item.labels(classes), item.in_test()
        for number, content in stored.contents.items():
            table.unit.append(len(names))
            table.image.append(number)
            table.label.append(UNLABELLED if number in stored.unregistered else labels[number])
            table.registered.append(number not in stored.unregistered)
            table.test.append(in_test[number])
            patients.append(item.patient)
            contents.append(item.name if number in stored.blank else content)
        names.append(item.name)
    if not names:
        raise InputError(f"No image could be used. For example: {left_out[-1].reason}")
    table.group.extend(join_groups(patients, contents))
    provenance = {name: getattr(cohort, name) for name in Provenance.model_fields}
    shared = Metadata(
        **provenance | {"left_out": left_out, "notes": notes},
        classes=classes,
        patients=len(set(patients)),
        names=names,
        units=[files[name].name for name in names],
        patient_of={item.name: item.patient for item in cohort.items},
        table=table,
    )
    index = (
        SliceMetadata(
            **dict(shared), reading=cohort.reading, registration=job.preprocessing, studies=studies
        )
        if isinstance(cohort, SliceCohort)
        else PictureMetadata(**dict(shared), preprocess=job.preprocessing)
    )
    work.put("index", index.to_bytes())
    work.say(f"{len(patients)} images; {len(left_out)} left out, as the report will list")


def _indexed(study: CohortStudy, first_row: int) -> StudyRows:
    return StudyRows(
        name=study.name,
        first_row=first_row,
        levels=study.levels,
        centres=[one.centre for one in study.slices],
        normals=[one.normal for one in study.slices],
        slabs=[one.slab for one in study.slices],
        radii=[one.radius for one in study.slices],
        has_geometry=study.has_geometry,
        scanner=study.scanner,
    )


def _unregistered(stored: StoredImages) -> list[str]:
    numbers = ", ".join(str(number + 1) for number in stored.unregistered)
    note = f"Registration failed for slice(s) {numbers} from the head, so nothing trains on them."
    return [note] if numbers else []
