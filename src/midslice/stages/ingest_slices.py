"""Find the studies, pair their slices and tie the labels to them."""

from collections import defaultdict
from functools import partial
from typing import Any

from midslice.errors import InputError, listed
from midslice.files import json_bytes
from midslice.labels.studies import LabelledStudy, label_studies
from midslice.parallel import forked_map
from midslice.settings.reading import Reading
from midslice.stages.job import RunningJob
from midslice.stages.scans import Scans, write_pseudonyms


def run(job: RunningJob) -> None:
    scans, reading = Scans(job), Reading(**job.spec["reading"])
    job.say("reading the headers")
    in_parallel = partial(forked_map, workers=job.workers)
    cohort = label_studies(scans.root, scans.labels, reading, map=in_parallel)
    scans.check_unchanged()
    job.say(f"the labels are those of {cohort.table}")
    if cohort.problems and job.spec["bad_labels"] == "stop":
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
        _item(labelled, min(of_patient[labelled.study.patient]), scans)
        for labelled in cohort.studies
    ]
    described = {
        "kind": "slices",
        "synthetic": any(study.synthetic for study in studies),
        "by_patient": True,
        "public_layout": cohort.public_layout,
        "preprocessing": {"reading": job.spec["reading"]},
        "items": sorted(items, key=lambda item: item["name"]),
        "left_out": sorted([study.pseudonym, study.reason] for study in cohort.left_out),
    }
    used = [(study.pseudonym, study.name) for study in studies]
    write_pseudonyms(used + [(study.pseudonym, study.name) for study in cohort.left_out])
    job.put("cohort", json_bytes(described))
    job.say(f"{len(items)} studies of {len(of_patient)} patients; {len(left_out)} left out")


def _item(labelled: LabelledStudy, patient: str, scans: Scans) -> dict[str, Any]:
    study, axial = labelled.study, labelled.axial
    usable = axial.usable_slices()
    images = [
        {
            "files": [image and [scans.digest(image.path), image.frame] for image in pair],
            "centre": axial.slices[row].centre,
            "normal": axial.slices[row].normal,
            "slab": axial.slices[row].slab,
            "test": labelled.split == "test",
        }
        for row, pair in usable.items()
    ]
    place = {row: number for number, row in enumerate(usable)} | {None: None}
    lost = [level for level, row in labelled.slices.items() if row not in place]
    notes = [f"The slice labelled {level} lacks an image, so it is not used." for level in lost]
    return {
        "name": study.pseudonym,
        "patient": patient,
        "images": images,
        "levels": {k: place[row] for k, row in sorted(labelled.slices.items()) if row in place},
        "notes": [*study.notes, *axial.notes, *notes],
    }
