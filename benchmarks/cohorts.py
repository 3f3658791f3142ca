"""Synthetic cohorts for timing `predict`. Nothing is tuned on their seed."""

from collections.abc import Callable
from itertools import count, islice
from pathlib import Path

from midslice.phantom.cohort import write_patient
from midslice.phantom.patient import Quirk, SyntheticPatient, draw_patient
from midslice.phantom.truth import write_labels

SEED = 1901


def write_matching(root: Path, patients: int, wanted: Callable[[SyntheticPatient], bool]) -> None:
    """The first patients who are `wanted`, and have one study with no spare series."""
    drawn = ((index, draw_patient(index, SEED)) for index in count())
    indices = (i for i, one in drawn if one.quirks <= {Quirk.CONTINUOUS} and wanted(one))
    write_labels(root, [write_patient(root, index, SEED) for index in islice(indices, patients)])


def has_about_100_files(patient: SyntheticPatient) -> bool:
    # T1 and T2 of each, with a localiser and its position display.
    return 85 <= 2 * len(patient.cuts) + 2 * len(patient.sagittal_cuts) + 5 <= 115
