"""Two readers' labels of the same studies, disc by disc."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TypedDict

from midslice.audit.placing import judge_image
from midslice.evaluation.outcomes import Outcome
from midslice.groups import join
from midslice.labels.levels import LEVELS
from midslice.labels.matching import LabelledStudy
from midslice.labels.studies import Cohort
from midslice.scans.study import Image
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack


class Disagreement(TypedDict):
    """Slices are counted from 1 at the head. A reader's are None where they say "not scanned"."""

    study: str
    level: str
    first_slice: int | None
    second_slice: int | None
    distance_mm: float | None
    first_file: str | None
    second_file: str | None
    first_frame: int | None
    second_frame: int | None


@dataclass
class Readings:
    outcomes: list[Outcome] = field(default_factory=list)
    """With the first reader's slice as the label, or the second's where only they name one."""
    disagreements: list[Disagreement] = field(default_factory=list)
    synthetic: bool = False


def compare(first: Cohort, second: Cohort) -> Readings:
    """The discs that both readers labelled."""
    seconds = {labelled.study.name: labelled for labelled in second.studies}
    pairs = [(one, seconds[one.study.name]) for one in first.studies if one.study.name in seconds]
    found = Readings(synthetic=any(one.study.synthetic for one, _ in pairs))
    for (a, b), patient in zip(pairs, _patients(pairs), strict=True):
        stacks = Stack.of(a.axial.slices), Stack.of(b.axial.slices)
        for level in (level for level in LEVELS if level in a.slices and level in b.slices):
            images = _image(a, level), _image(b, level)
            side = 0 if images[0] else 1
            pick = Pick(level, "selected")
            outcome = judge_image(pick, images[1 - side], (a, b)[side], stacks[side], patient)
            found.outcomes.append(outcome)
            if outcome.scanned and not outcome.exact:
                found.disagreements.append(_disagreement(a, b, outcome))
    found.disagreements.sort(key=lambda row: -(row["distance_mm"] or float("inf")))
    return found


def labelled_by_one(cohort: Cohort, other: Cohort) -> Counter[str]:
    """By study, how many of this reader's discs the other did not label."""
    theirs = {(one.study.name, k) for one in other.studies for k in (*one.slices, *one.lost)}
    ours = [(one.study.name, level) for one in cohort.studies for level in one.slices]
    return Counter(study for study, level in ours if (study, level) not in theirs)


def _patients(pairs: list[tuple[LabelledStudy, LabelledStudy]]) -> list[int]:
    """Studies are one patient's if either table says so."""
    same = join((f"a {a.study.patient}", f"b {b.study.patient}") for a, b in pairs)
    numbers: dict[str, int] = {}
    return [numbers.setdefault(same[f"a {a.study.patient}"], len(numbers)) for a, _ in pairs]


def _image(labelled: LabelledStudy, level: str) -> Image | None:
    row = labelled.slices[level]
    return None if row is None else labelled.axial.slices[row].shown


def _disagreement(a: LabelledStudy, b: LabelledStudy, outcome: Outcome) -> Disagreement:
    level = outcome.level
    first, second = _image(a, level), _image(b, level)
    numbers = [None if row is None else row + 1 for row in (a.slices[level], b.slices[level])]
    return Disagreement(
        study=a.study.name,
        level=level,
        first_slice=numbers[0],
        second_slice=numbers[1],
        distance_mm=None if outcome.error_mm is None else round(outcome.error_mm, 2),
        first_file=str(first.path) if first else None,
        second_file=str(second.path) if second else None,
        first_frame=first.frame_number if first else None,
        second_frame=second.frame_number if second else None,
    )
