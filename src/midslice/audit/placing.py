"""An image among a study's labelled slices, which may belong to another series."""

import numpy as np

from midslice.evaluation.outcomes import Outcome
from midslice.labels.matching import LabelledStudy, slice_index
from midslice.prediction.reviewed import SAME_PLANE_MM
from midslice.scans.study import Image
from midslice.selection.outcomes import judge
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack

ELSEWHERE = -1
"""The number of a pick that no slice of the labelled series lies near."""


def judge_image(
    pick: Pick, image: Image | None, labelled: LabelledStudy, stack: Stack, patient: int
) -> Outcome:
    """An image of another series counts as the slice that it lies within half a step of."""
    study, wanted = labelled.study, labelled.slices[pick.level]
    row = slice_index(study, labelled.axial, image) if image else None
    if image is None or row is not None:
        return judge(_at(pick, row), wanted, stack, study.pseudonym, patient)
    away = np.abs(((stack.centres - image.centre) * stack.normals).sum(axis=1))
    if away.min() <= max(stack.step / 2, SAME_PLANE_MM):
        return judge(_at(pick, int(away.argmin())), wanted, stack, study.pseudonym, patient)
    outcome = judge(pick, wanted, stack, study.pseudonym, patient)._replace(picked=ELSEWHERE)
    return outcome if wanted is None else outcome._replace(error_mm=float(away[wanted]))


def _at(pick: Pick, row: int | None) -> Pick:
    return Pick(pick.level, pick.status, row, confidence=pick.confidence)
