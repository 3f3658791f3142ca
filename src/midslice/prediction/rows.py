"""A study's rows in selections.csv and discs.csv. docs/outputs.md describes the columns."""

from typing import NamedTuple

from typing_extensions import TypedDict

from midslice.discs.movement import Movement
from midslice.discs.spine import Spine
from midslice.labels.levels import LEVELS
from midslice.scans.axial import Axial
from midslice.scans.study import Image, Study
from midslice.selection.picks import Doubt, Method, Pick, Status


class SelectionRow(TypedDict):
    """A dictionary, as `Prediction.rows` has always given."""

    study: str
    level: str
    status: Status
    reason: str
    t1_file: str | None
    t2_file: str | None
    instance_number: int | None
    position_mm: float | None
    confidence: float | None
    frame: int | None
    candidate_file: str | None
    candidate_frame: int | None
    pseudonym: str
    scanner: str
    in_training: bool
    notes: str
    file: str | None
    method: Method
    doubt: Doubt
    offset_mm: float | None
    angle_deg: float | None


class DiscRow(NamedTuple):
    study: str
    level: str
    status: Status
    confidence: float | None = None
    x_mm: float | None = None
    y_mm: float | None = None
    z_mm: float | None = None
    back_x_mm: float | None = None
    back_y_mm: float | None = None
    back_z_mm: float | None = None
    normal_x: float | None = None
    normal_y: float | None = None
    normal_z: float | None = None
    shift_x_mm: float | None = None
    shift_y_mm: float | None = None
    shift_z_mm: float | None = None


def selection_row(study: Study, axial: Axial | None, pick: Pick) -> SelectionRow:
    pair, candidate = (
        None if axial is None or row is None else axial.slices[row]
        for row in (pick.slice, pick.candidate)
    )
    return SelectionRow(
        study=study.name,
        level=pick.level,
        status=pick.status,
        reason=pick.reason,
        t1_file=_path(pair.t1 if pair else None),
        t2_file=_path(pair.t2 if pair else None),
        instance_number=pair.shown.instance_number if pair else None,
        position_mm=_rounded(pair.position_mm, 3) if pair and study.has_geometry else None,
        confidence=_rounded(pick.confidence, 4),
        frame=pair.shown.frame_number if pair else None,
        candidate_file=_path(candidate.shown if candidate else None),
        candidate_frame=candidate.shown.frame_number if candidate else None,
        pseudonym=study.pseudonym,
        scanner=study.scanner,
        in_training=False,
        notes=" ".join([*study.notes, *(axial.notes if axial else ())]),
        file=_path(pair.shown if pair else None),
        method=pick.method,
        doubt=pick.doubt,
        offset_mm=_rounded(pick.offset_mm, 2),
        angle_deg=_rounded(pick.angle_deg, 1),
    )


def disc_rows(
    study: Study, spine: Spine | None, movement: Movement | None, readable: bool
) -> list[DiscRow]:
    """`readable` is whether any sagittal image could be decoded."""
    rows = []
    for level in LEVELS:
        numbers: list[float] = []
        status: Status = "not_covered" if spine else "unfamiliar" if readable else "failed"
        if spine and (disc := spine.discs.get(level)):
            status = "uncertain" if spine.doubt else "selected"
            moved = movement.move_point(disc.centre) if movement and movement.agrees else ()
            numbers = [
                round(disc.confidence, 4),
                *(round(mm, 2) for mm in (*disc.centre, *disc.back)),
                *(round(part, 5) for part in disc.normal),
                *(round(new - old, 2) for new, old in zip(moved, disc.centre, strict=False)),
            ]
        rows.append(DiscRow(study.name, level, status, *numbers))
    return rows


def _path(image: Image | None) -> str | None:
    return str(image.path) if image else None


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(float(value), digits)
