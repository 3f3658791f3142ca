"""What the review page knows of a study before it loads the study's pictures."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from midslice.discs.spine import Spine
from midslice.files import key_of
from midslice.labels.levels import LEVELS
from midslice.prediction.study import StudyPicks
from midslice.review.files import FileNames
from midslice.review.pictures import write_pictures
from midslice.scans.study import Image
from midslice.selection.picks import Doubt, Pick, Status
from midslice.tables import as_cell


class CardPick(BaseModel):
    level: str
    status: Status
    slice: int | None
    candidate: int | None
    confidence: float | None
    doubt: Doubt
    reason: str


class OtherNumbering(BaseModel):
    shift: int
    """By how many levels each disc's name moves towards the foot."""
    picks: list[CardPick]


class Card(BaseModel):
    key: str
    """The browser keeps labels under it. It covers the study's images and not its picks."""
    picks_key: str
    cell: str
    """The study's name, as a table spells it."""
    pseudonym: str
    scanner: str
    synthetic: bool
    in_training: bool
    notes: list[str]
    files: FileNames
    picks: list[CardPick]
    doubt: str
    """Why the levels are in doubt."""
    other: OtherNumbering | None
    wrote: list[str]
    """Relative to the output folder. The first is the script that describes the pictures."""


def write_card(result: StudyPicks, out: Path, *, root: Path, in_training: bool = False) -> Card:
    """Write the study's pictures under `out/review`, and return its card for `write_page`.

    Labels name files relative to `root`. A study `in_training` is never drawn for an audit.
    """
    study, spine = result.study, result.spine
    slices = result.axial.slices if result.axial else []
    root = root.parent if root.is_file() else root
    files = FileNames.of([(_cell(pair.shown, root), pair.shown.frame_number) for pair in slices])
    key = key_of(study.name, study.pseudonym, files.model_dump())
    picks = _card_picks(result.picks)
    shift = _shift_of_other(spine)
    return Card(
        key=key,
        picks_key=key_of([(pick.level, pick.slice) for pick in picks])[:6],
        cell=as_cell(study.name),
        pseudonym=study.pseudonym,
        scanner=_text(study.scanner),
        synthetic=study.synthetic,
        in_training=in_training,
        notes=[*map(_text, study.notes + (result.axial.notes if result.axial else []))],
        files=files,
        picks=picks,
        doubt=spine.doubt if spine else "",
        other=OtherNumbering(shift=shift, picks=_card_picks(result.other_picks)) if shift else None,
        wrote=write_pictures(result, slices, out, key) if slices else [],
    )


def _card_picks(picks: Sequence[Pick]) -> list[CardPick]:
    return [
        CardPick(
            level=pick.level,
            status=pick.status,
            slice=pick.slice,
            candidate=pick.candidate,
            confidence=_finite(pick.confidence),
            doubt=pick.doubt,
            reason=_text(pick.reason),
        )
        for pick in picks
    ]


def _shift_of_other(spine: Spine | None) -> int:
    """0 if there is no other numbering."""
    if not (spine and spine.other):
        return 0
    _, shift = min(
        (math.dist(disc.centre, renamed.centre), LEVELS.index(new) - LEVELS.index(old))
        for old, disc in spine.discs.items()
        for new, renamed in spine.other.items()
    )
    return shift


def _cell(image: Image, root: Path) -> str:
    file = Path(os.path.relpath(image.path, root)).as_posix()
    # Without a folder, a file called 0005 would be read as a slice number.
    return as_cell(file if "/" in file else f"./{file}")


def _finite(number: float | None) -> float | None:
    """JSON cannot hold a NaN, and one would stop the whole page from loading."""
    return round(float(number), 4) if number is not None and math.isfinite(number) else None


def _text(text: str) -> str:
    """A message may quote a file name that is not UTF-8."""
    return text.encode(errors="backslashreplace").decode()
