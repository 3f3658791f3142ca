"""Refuse a data set that cannot be split or is too large, before the long work."""

import numpy as np

from midslice.datasets.cohort import read_cohort
from midslice.errors import InputError, listed
from midslice.evaluation.splits import Splitter
from midslice.stages.ingest.jobs import CheckSplits
from midslice.stages.work import Work

# Its learners hold a number for every pair of training images.
MOST_TRAINING_IMAGES = 20_000


def run(job: CheckSplits, work: Work) -> None:
    cohort = read_cohort(job.cohort.file())
    classes, items = cohort.classes(), cohort.items
    labels = np.array([label for item in items for label in item.labels(classes)])
    patients = np.array([item.patient for item in items for _ in item.in_test()])
    test = np.array([in_test for item in items for in_test in item.in_test()])
    splitter = Splitter(labels, patients, **job.splitting.model_dump(), fixed_test=test)
    try:
        count = len(splitter.split("patient", 0).train)
    except InputError as error:
        sizes = sorted((len(set(patients[labels == n])), name) for n, name in enumerate(classes))
        heading = f"{error} Check for a misspelt label, too. Patients by class:"
        raise InputError(listed(heading, [f"{name}: {size}" for size, name in sizes])) from None
    if job.frozen_features and count > MOST_TRAINING_IMAGES:
        raise InputError(
            f"A split has {count:,} training images, past the features method's limit of "
            f"{MOST_TRAINING_IMAGES:,}. Train on fewer studies, or for pictures set data.limit."
        )
