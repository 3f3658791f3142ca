"""How the picks of each strategy compare with the labels, disc by disc."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from midslice.evaluation.metrics import ratio
from midslice.evaluation.statistics import Metric, Sample, Tally

Strategy = Literal["paper", "geometry", "finder", "model", "both"]
"""How slices are picked: each classified alone, as by Natalia and colleagues (2022); by the slabs'
geometry; by the sagittal finder; by the axial model; or by the finder and the model together."""

# About half the way to the next disc.
WRONG_LEVEL_MM = 15.0
NEXT_DISC_MM = 35.0


class Outcome(NamedTuple):
    """One labelled level of one study. Slices are numbered from 0 at the head.

    An audit gives -1 to a slice that is not among the study's usable, labelled ones.
    """

    study: str
    """Its pseudonym."""
    patient: int
    """Equal for the studies of one patient, which are resampled together."""
    level: str
    status: str
    confidence: float | None
    labelled: int | None
    """None where the label says that the disc was not scanned."""
    picked: int | None = None
    within_one: bool = False
    """Whether the pick is the labelled slice, or its neighbour in the same slab."""
    error_mm: float | None = None
    """None without both a pick and a labelled slice."""

    @property
    def scanned(self) -> bool:
        return self.labelled is not None

    @property
    def exact(self) -> bool:
        return self.scanned and self.picked == self.labelled

    @property
    def wrong_level(self) -> bool:
        return (self.error_mm or 0) > WRONG_LEVEL_MM


class _Counts(NamedTuple):
    scanned: bool
    exact: bool
    within_one: bool
    wrong_level: bool
    undecided: bool
    measured: bool
    same_level: bool
    error_mm: float
    missing: bool
    missing_found: bool

    @classmethod
    def of(cls, disc: Outcome) -> "_Counts":
        measured = disc.error_mm is not None
        return cls(
            scanned=disc.scanned,
            exact=disc.exact,
            within_one=disc.within_one,
            wrong_level=disc.wrong_level,
            undecided=disc.scanned and not measured,
            measured=measured,
            same_level=measured and not disc.wrong_level,
            error_mm=disc.error_mm or 0.0,
            missing=not disc.scanned,
            missing_found=not disc.scanned and disc.status == "not_covered",
        )


def disc_sample(repeats: Iterable[Sequence[Outcome]], test_ratio: float | None = None) -> Sample:
    tallies = [
        Tally(
            np.array([disc.patient for disc in discs], dtype=int),
            np.array(list(map(_Counts.of, discs)), dtype=float).reshape(-1, len(_Counts._fields)),
        )
        for discs in repeats
    ]
    return Sample(tallies, test_ratio)


def _mean_of(name: str, among: str, worst: float = 1, most: float = 1) -> Metric:
    part, whole = map(_Counts._fields.index, (name, among))
    return Metric(
        lambda counts: ratio(counts[..., part], counts[..., whole]),
        # A miscount puts all of a patient's picks on the next disc.
        lambda counts: worst / np.count_nonzero(counts[:, whole]),
        most=most,
    )


DISC_METRICS = {
    "exact": _mean_of("exact", among="scanned"),
    "within_one": _mean_of("within_one", among="scanned"),
    "error_mm": _mean_of("error_mm", among="measured", worst=NEXT_DISC_MM, most=inf),
    "wrong_level": _mean_of("wrong_level", among="scanned"),
    "undecided": _mean_of("undecided", among="scanned"),
}
"""A scanned disc with no pick is a miss. The error is the mean over the picks."""

SAME_LEVEL = _mean_of("same_level", among="measured")

MISSING_FOUND = _mean_of("missing_found", among="missing")
"""The share of the discs that were not scanned which were called `not_covered`."""
