"""From ingest's list of studies or pictures to the rows of an image set.

A cohort is plain JSON, and names no file or person. Its `items` are studies, or the pictures of
one patient: the units in which image work is done and kept.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from midslice.datasets.image_set import OTHER
from midslice.errors import InputError, listed
from midslice.evaluation.splits import UNLABELLED
from midslice.groups import join
from midslice.labels.levels import LEVELS

# A slice this near a labelled one is no other disc's mid-height.
SAME_DISC_MM = 12.0
MOST_CLASSES = 1000


def classes_of(cohort: Mapping[str, Any]) -> list[str]:
    items = cohort["items"]
    if cohort["kind"] == "slices":
        seen = {level for item in items for level, row in item["levels"].items() if row is not None}
        classes = [*(level for level in LEVELS if level in seen), OTHER]
    else:
        names = {image["label"] for item in items for image in item["images"]}
        # Grades keep their order, on which weighted kappa rests.
        classes = sorted(names, key=lambda name: (len(name) if name.isdigit() else 0, name))
    if not 2 <= len(classes) <= MOST_CLASSES:
        heading = (
            f"Training needs 2 to {MOST_CLASSES:,} classes. Check data.root and data.labels, "
            f"which give {len(classes):,}:"
        )
        raise InputError(listed(heading, classes))
    return classes


def labels_of(item: Mapping[str, Any], classes: Sequence[str]) -> list[int]:
    """The class number of each of an item's images. An unlabelled level makes no negatives."""
    if "levels" not in item:
        return [classes.index(image["label"]) for image in item["images"]]
    rows = {row: classes.index(level) for level, row in item["levels"].items() if row is not None}
    centres = np.array([image["centre"] for image in item["images"]])
    away = np.linalg.norm(centres[:, None] - centres[list(rows)], axis=2).min(
        axis=1, initial=np.inf
    )
    complete = item["levels"].keys() >= set(classes[:-1])
    return [
        rows.get(row, len(classes) - 1 if complete or distance < SAME_DISC_MM else UNLABELLED)
        for row, distance in enumerate(away)
    ]


def join_groups(patients: Sequence[str], contents: Sequence[str]) -> list[int]:
    """A group number for each image. Patients who share an identical image share a group."""
    # Images sort after patients, so a group goes by its first patient.
    first = join((f"a {p}", f"b {c}") for p, c in zip(patients, contents, strict=True))
    return list(map(int, np.unique([first[f"a {p}"] for p in patients], return_inverse=True)[1]))
