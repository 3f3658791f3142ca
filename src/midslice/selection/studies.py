"""An image set of slices, study by study."""

from typing import NamedTuple

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.datasets.image_set import ImageSet
from midslice.selection.offsets import Views, learn_gauge, read_heights
from midslice.selection.stack import Stack

# The gauge's cost grows with the cube of this.
MOST_GAUGE_PATIENTS = 200


class LabelledStack(NamedTuple):
    rows: slice
    stack: Stack
    truth: dict[int, int | None]
    """By class number, the level's slice, or None where its disc was not scanned."""


def studies_of(images: ImageSet) -> list[LabelledStack]:
    levels = images.classes[:-1]
    return [
        LabelledStack(
            study.rows,
            Stack(*map(np.array, (study.centres, study.normals, study.slabs))),
            {levels.index(name): row for name, row in study.levels.items() if name in levels},
        )
        for study in images.studies
    ]


class Heights:
    """Holds every study's thumbnails, for all the repeats."""

    def __init__(self, images: ImageSet) -> None:
        self._groups, self._studies = images.groups, studies_of(images)
        self._views = [Views.of(images[study.rows], study.stack) for study in self._studies]

    def learn(self, training: Array, seed: int) -> tuple[Arrays, Array]:
        """The gauge of the patients of these rows, and every image's heights. No image is read
        by a gauge that saw its patient."""
        patients = np.array([self._groups[study.rows.start] for study in self._studies])
        shuffled = np.random.default_rng(seed).permutation(np.unique(self._groups[training]))
        used = np.flatnonzero(np.isin(patients, shuffled[:MOST_GAUGE_PATIENTS]))
        truths = [self._studies[number].truth.values() for number in used]
        labelled = [[row for row in truth if row is not None] for truth in truths]
        gauge, held_out = learn_gauge([self._views[n] for n in used], labelled, patients[used])
        own = dict(zip(used.tolist(), held_out, strict=True))
        heights = [
            own[n] if n in own else read_heights(gauge, v) for n, v in enumerate(self._views)
        ]
        return gauge, np.concatenate(heights)
