"""How a pick compares with its label."""

from collections.abc import Iterable, Sequence

import numpy as np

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


def figures(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
    """Shares of the scanned discs, of which one without a pick is a miss; the mean error of the
    picks; and the share of the discs not scanned that were called so."""
    scanned = [outcome for outcome in outcomes if outcome.scanned]
    return {
        "exact": _mean(o.exact for o in scanned),
        "within_one": _mean(o.within_one for o in scanned),
        "error_mm": _mean(o.error_mm for o in scanned if o.error_mm is not None),
        "wrong_level": _mean(o.wrong_level for o in scanned),
        "undecided": _mean(o.error_mm is None for o in scanned),
        "missing_found": _mean(o.status == "not_covered" for o in outcomes if not o.scanned),
    }


def figures_by_level(outcomes: Sequence[Outcome]) -> dict[str, dict[str, float | None]]:
    levels = sorted({outcome.level for outcome in outcomes})
    each = {level: figures([o for o in outcomes if o.level == level]) for level in levels}
    return {"all": figures(outcomes), **each}


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return float(np.mean(listed)) if listed else None
