"""What is known of a synthetic cohort, and the tables that say it."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from midslice.imaging.plane import Vector, as_vector
from midslice.phantom.anatomy import Body
from midslice.phantom.patient import LUMBAR_LEVELS, PUBLIC_LEVELS, SyntheticPatient
from midslice.phantom.shapes import Profile
from midslice.phantom.spine import TABULATED_LEVELS, S

_README = """\
Everything here is synthetic: midslice computed the scans from a model of the lower back, and no
person was scanned. Scores on these images say nothing about real patients.

The folders and the files Slices Numbers.csv, T1_Subfolders.csv and T2_Subfolders.csv follow the
public Lumbar Spine MRI data set, which labels the three lowest discs. labels.csv gives the same
labels by file: for each disc, the T2 slice nearest to its centre, or "none" if it was not scanned.
labels-five-levels.csv does so for L1/L2 to L5/S1. true-discs.csv gives each disc's true place.
"""


@dataclass(frozen=True)
class TrueDisc:
    """In DICOM patient coordinates (mm), as the patient lay for the labelled axial T2."""

    centre: Vector
    back: Vector
    """The back edge of the annulus at mid-height."""
    normal: Vector
    """Towards the head."""
    shift: Vector
    """Add this to the centre's position in the sagittal T2 to get `centre`."""
    area: float
    """Of the annulus's outline at mid-height, in square mm."""
    file: str | None
    """The labelled T2 file's path under the cohort's root, or None if the disc was not scanned."""


@dataclass(frozen=True)
class PatientTruth:
    """What was written for one patient."""

    number: int
    study: str
    """The labelled study's folder under the cohort's root."""
    t1_entry: str
    t2_entry: str
    slice_numbers: dict[str, int]
    """For the three lowest levels, the 1-based position in the labelled series, or 0."""
    discs: dict[str, TrueDisc]
    """By level, from L1/L2 to L5/S1."""
    quirks: list[str]
    """Names of `Quirk` members. With AMBIGUOUS, the entries match two different studies."""


def true_discs(
    patient: SyntheticPatient, anatomy: Body, files: Sequence[Path]
) -> dict[str, TrueDisc]:
    spine, pose, outline = patient.spine, patient.pose, anatomy.discs

    def at(level: int, profile: Profile) -> float:
        return float(
            np.interp(spine.disc_s[level == TABULATED_LEVELS][0], S, profile + np.zeros_like(S))
        )

    discs = {}
    for name, level in LUMBAR_LEVELS.items():
        centre, normal = spine.centre(level), spine.normal(level)
        back = centre + at(level, outline.v + outline.deep) * np.cross(normal, [1, 0, 0])
        label = patient.labels[name]
        discs[name] = TrueDisc(
            as_vector(pose.place(centre)),
            as_vector(pose.place(back)),
            as_vector(pose.rotation @ normal),
            shift=as_vector(pose.place(centre) - patient.sagittal_poses[0].place(centre)),
            area=at(level, np.pi * outline.wide * outline.deep),
            file=None if label is None else files[label].as_posix(),
        )
    return discs


def write_labels(root: Path, truths: Sequence[PatientTruth]) -> None:
    def write(name: str, rows: Iterable[Sequence[object]]) -> None:
        with (root / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)

    write("Slices Numbers.csv", ([t.number, *t.slice_numbers.values()] for t in truths))
    write("T1_Subfolders.csv", ([t.t1_entry] for t in truths))
    write("T2_Subfolders.csv", ([t.t2_entry] for t in truths))
    for name, levels in ("labels.csv", PUBLIC_LEVELS), ("labels-five-levels.csv", LUMBAR_LEVELS):
        rows = [
            (f"{truth.number:04d}", level, truth.discs[level].file or "none")
            for truth in truths
            for level in levels
        ]
        write(name, [("patient", "level", "slice"), *rows])
    vectors = "{}_mm", "back_{}_mm", "normal_{}", "shift_{}_mm"
    header = ["study", "level", *(name.format(axis) for name in vectors for axis in "xyz")]
    places = [
        (truth.study, level, *(f"{x:.4f}" for x in d.centre + d.back + d.normal + d.shift))
        for truth in truths
        for level, d in truth.discs.items()
    ]
    write("true-discs.csv", [header, *places])
    (root / "README.txt").write_text(_README, encoding="utf-8")
