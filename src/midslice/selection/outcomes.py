"""How a pick compares with its label."""

from midslice.evaluation.outcomes import Outcome
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack


def judge(pick: Pick, labelled: int | None, stack: Stack, study: str, patient: int) -> Outcome:
    outcome = Outcome(
        study, patient, pick.level, pick.status, pick.confidence, labelled, pick.slice
    )
    if labelled is None or pick.slice is None:
        return outcome
    return outcome._replace(
        within_one=pick.slice == labelled or stack.are_neighbours(pick.slice, labelled),
        error_mm=abs(float(stack.distances[labelled, pick.slice])),
    )
