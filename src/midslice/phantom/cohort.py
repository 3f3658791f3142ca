"""A synthetic lumbar MRI cohort, in the layout of the public data set and with its label files."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import count, islice
from pathlib import Path

import numpy as np

from midslice.errors import InputError
from midslice.parallel import forked_map
from midslice.phantom.anatomy import draw_anatomy
from midslice.phantom.export import SeriesHeader, StudyHeader, Timing, write_series
from midslice.phantom.painter import Volume, tabulate
from midslice.phantom.patient import (
    PUBLIC_LEVELS,
    USUAL_MOVEMENT_MM,
    Quirk,
    SyntheticPatient,
    draw_patient,
)
from midslice.phantom.planning import Cut, plan_localiser, plan_stack
from midslice.phantom.scanner import draw_scanner
from midslice.phantom.spine import Pose
from midslice.phantom.truth import PatientTruth, true_discs, write_labels

_UNUSED_NUMBERS = {18, 28, 45, 49, 54, 59, 66, 76, *range(79, 575, 10)}
# Deviations of the movement between two axial series. It is mostly in their plane.
_MOVE_DEGREES = np.array([0.15, 0.15, 0.5])
_MOVE_MM = np.array([0.8, 0.8, 0.3])
LARGEST_MOVEMENT_MM = 20


def write_cohort(
    root: Path,
    patients: int,
    seed: int,
    missing_share: float = 0.0,
    workers: int | None = 1,
    movement: float = USUAL_MOVEMENT_MM,
    field_of_view: float | None = None,
) -> list[PatientTruth]:
    """Write the first `patients` of a seed, as `write_patient` does, and their label tables."""
    if patients < 1:
        raise InputError(f"A synthetic cohort needs at least one patient, not {patients}.")
    write = partial(
        write_patient,
        root,
        seed=seed,
        missing_share=missing_share,
        movement=movement,
        field_of_view=field_of_view,
    )
    truths = list(forked_map(write, range(patients), workers))
    write_labels(root, truths)
    return truths


def write_patient(
    root: Path,
    index: int,
    seed: int,
    missing_share: float = 0.0,
    movement: float = USUAL_MOVEMENT_MM,
    field_of_view: float | None = None,
) -> PatientTruth:
    """Write one patient's studies. The same arguments always give the same bytes.

    `movement` is the most, in mm, that the spine moves between the sagittal and the axial series.
    `field_of_view`, in mm, replaces the axial one that would be drawn. Neither changes the
    patient's anatomy or labels.
    """
    if seed < 0:
        raise InputError(f"The synthetic cohort's seed is {seed}; it cannot be negative.")
    if not 0 <= missing_share <= 1:
        raise InputError(f"The share of patients missing a disc is {missing_share}; give 0 to 1.")
    if not 0 <= movement <= LARGEST_MOVEMENT_MM:
        raise InputError(f"The movement is {movement} mm; give 0 to {LARGEST_MOVEMENT_MM}.")
    patient = draw_patient(index, seed, missing_share, movement, field_of_view)
    labels = {level: patient.labels[level] for level in PUBLIC_LEVELS}
    quirks = patient.quirks
    rng = np.random.default_rng([seed, index, 1, 1])
    anatomy = draw_anatomy(patient.spine, rng)
    volume = tabulate(patient.spine, anatomy.tubes, rng)
    study = StudyHeader(
        patient=next(islice((n for n in count(1) if n not in _UNUSED_NUMBERS), index, None)),
        identity=f"midslice phantom {seed} {index} {labels}",
        variant=f"{movement:g} {patient.protocol.pixel}",
        started=datetime(2015, 9, 1, 8) + timedelta(int(rng.integers(300)), rng.uniform(0, 36000)),
        age=int(rng.integers(20, 75)),
        sex=str(rng.choice(["F", "M"])),
        feet_first=Quirk.FEET_FIRST in quirks,
    )
    visit = _Visit(root, study, patient, volume, rng)
    t1, t2, files = visit.examine()
    if quirks & {Quirk.SECOND_STUDY, Quirk.AMBIGUOUS}:
        started = study.started + timedelta(int(rng.choice([-90, 120])), rng.uniform(0, 3600))
        other = replace(study, identity=f"{study.identity} again", started=started)
        again = _Visit(root, other, _on_another_day(patient, rng), volume, rng)
        if Quirk.AMBIGUOUS not in quirks:
            again.numbers = count(next(visit.numbers))
        again.examine()

    if quirks & {Quirk.REPEATED_T2, Quirk.SECOND_STUDY}:
        entries = t1.folder, t2.folder
    else:
        entries = "T1_TSE_TRA", t2.name if Quirk.EXTRA_BOX in quirks else "T2_TSE_TRA"
    return PatientTruth(
        study.patient,
        study.folder.as_posix(),
        *entries,
        slice_numbers={level: 0 if at is None else at + 1 for level, at in labels.items()},
        discs=true_discs(patient, anatomy, files),
        quirks=sorted(quirk.name for quirk in quirks),
    )


def _on_another_day(patient: SyntheticPatient, rng: np.random.Generator) -> SyntheticPatient:
    """The same plan on a patient who lies a little differently. It has no labels."""
    pose = patient.pose.moved(rng, np.ones(3), np.array([3, 3, 3]))
    return replace(patient, pose=pose, sagittal_poses=(pose, pose), quirks=frozenset(), labels={})


class _Visit:
    """Scans and writes one study."""

    def __init__(
        self,
        root: Path,
        study: StudyHeader,
        patient: SyntheticPatient,
        volume: Volume,
        rng: np.random.Generator,
    ) -> None:
        self.root, self.study, self.patient = root, study, patient
        self.volume, self.rng = volume, rng
        self.scanner = draw_scanner(patient.pose.place(patient.spine.centre(1.5)), rng)
        self.numbers = count(1)
        self.t1 = Timing(int(rng.integers(450, 900)), 11, 3)
        self.t2 = Timing(int(rng.integers(3000, 5000)), int(rng.choice([84, 88, 96])), 13)

    def examine(self) -> tuple[SeriesHeader, SeriesHeader, list[Path]]:
        """The main axial T1 and T2 series, and the T2 files."""
        patient, rng = self.patient, self.rng
        spine, pose, quirks = patient.spine, patient.pose, patient.quirks
        first, second = patient.sagittal_poses
        localiser = self._scan("localizer", self.t1, plan_localiser(spine, pose), first)
        others = [
            localiser,
            self._scan("t2_tse_sag_384", self.t2, patient.sagittal_cuts, first),
            self._scan("t1_tse_sag_320", self.t1, patient.sagittal_cuts, second),
        ]
        box = Quirk.CONTINUOUS in quirks
        t2_name = "t2_tse_tra_BOX" if box else "t2_tse_tra_384"
        if Quirk.REPEATED_T2 in quirks:
            others.append(self._scan(t2_name, self.t2, patient.cuts, self._moved(3)))
        t2 = self._scan(t2_name, self.t2, patient.cuts, pose)
        t1_name = "t1_tse_tra_BOX" if box else "t1_tse_tra"
        t1 = self._scan(t1_name, self.t1, patient.cuts, self._moved(rng.choice([0.5, 1, 1, 2])))
        if Quirk.EXTRA_BOX in quirks:
            cuts = plan_stack(spine, pose, patient.protocol, 2, rng)
            others.append(self._scan("t2_tse_tra_BOX", self.t2, cuts, self._moved(1)))
        display = f"PosDisp: [{t2.number}] {t2_name}"
        others.append(SeriesHeader(5001, display, self.t2, localiser.images[:2], derived=True))
        if Quirk.SCREEN_COPY in quirks:
            others.append(SeriesHeader(5002, "New Series", self.t2, t2.images[:1], derived=True))

        for series in others:
            write_series(self.root, self.study, series)
        copies = 2 if Quirk.DUPLICATES in quirks else 1
        write_series(self.root, self.study, t1, copies)
        return t1, t2, write_series(self.root, self.study, t2, copies)

    def _moved(self, restlessness: float) -> Pose:
        degrees, mm = restlessness * _MOVE_DEGREES, restlessness * _MOVE_MM
        return self.patient.pose.moved(self.rng, degrees, mm)

    def _scan(self, description: str, timing: Timing, cuts: list[Cut], pose: Pose) -> SeriesHeader:
        t2 = timing is self.t2
        images = [(cut, self.scanner.scan(self.volume, pose, cut, t2, self.rng)) for cut in cuts]
        return SeriesHeader(next(self.numbers), description, timing, images)
