"""Says what was chosen among a study's axial series, what was passed over, and why."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from midslice.scans.axial import Need, SlicePair
from midslice.scans.joining import Scan
from midslice.scans.slabs import missing_slices
from midslice.scans.study import Series, Skipped, Study, Weighting

_NAMES = {"t1": "T1", "t2": "T2", "other": "Axial", "unknown": "Axial"}
_PASSED_OVER = "another series was chosen"
_COPY = "duplicate: another image of the series is at the same position"
_NON_LUMBAR = "described as another body part"


def listed(scan: Sequence[Series]) -> str:
    return ", ".join(str(series) for series in sorted(scan, key=lambda s: s.number or 0))


def _caveat(series: Series) -> str:
    return _NON_LUMBAR if series.non_lumbar else series.caveat


def notes_on(scan: Scan, rivals: list[Series], slices: list[SlicePair], need: Need) -> list[str]:
    weighting = scan[0].weighting
    name = f"{_NAMES[weighting]} series {listed(scan)}"
    notes = []
    if others := [series for series in rivals if series not in scan]:
        rest = ", ".join(f"{s} ({_caveat(s)})" if _caveat(s) else str(s) for s in others)
        notes.append(f"{name} was chosen over {rest}.")
    if len(scan) > 1:
        notes.append(f"{name} cover different discs and are joined.")
    if weighting == "unknown":
        notes.append(f"{name} is of unknown weighting.")
    if weighting == "other":
        notes.append(f"{name} is neither T1 nor T2 ({scan[0].caveat}).")
    elif caveat := _caveat(scan[0]):
        risk = "" if need == "any" else ", and may look unlike a model's training images"
        notes.append(f"{name} is {caveat}{risk}.")
    if copies := sum(len(series.copies) for series in scan):
        notes.append(f"{name} has images stored twice: {copies} are skipped.")
    absent = sum(weighting not in pair.images for pair in slices if not pair.other)
    if gaps := sum(missing_slices(series.slabs) for series in scan):
        notes.append(f"{name} has gaps within its slabs: {gaps} missing.")
    elif absent:
        notes.append(f"{name} has no image at {absent} of {len(slices)} positions.")
    if not all(map(_numbered_downwards, scan)):
        notes.append(f"{name} is not numbered from head to foot, and is ordered by position.")
    return notes


def _numbered_downwards(series: Series) -> bool:
    return all(a <= b for a, b in pairwise(image.instance_number or 0 for image in series.images))


def unused_files(study: Study, chosen: Scan, slices: list[SlicePair]) -> list[Skipped]:
    used = {image.path for pair in slices for image in pair.images.values()}
    reasons: dict[Path, str] = {}
    for series in (series for series in study.series if series.orientation == "axial"):
        if series in chosen:
            reasons |= {image.path: "no T2 image is at this position" for image in series.images}
            reasons |= {copy.path: _COPY for copy, _ in series.copies}
            continue
        fate = _PASSED_OVER if chosen else "no axial series was chosen"
        reason = series.skip or "; ".join(filter(None, [_kind(series), fate]))
        reasons |= {image.path: reason for image in series.every_image}
    return [Skipped(path, reason) for path, reason in reasons.items() if path not in used]


def _kind(series: Series) -> str:
    return "unknown weighting" if series.weighting == "unknown" else _caveat(series)


def why_no_series(weighting: Weighting | None, study: Study) -> str:
    axial = [series for series in study.series if series.orientation == "axial"]
    others = [series for series in axial if series.weighting in ("other", "unknown")]
    reasons = {series.skip or _kind(series) for series in others}
    reasons |= {file.reason for file in study.skipped if file.unread or not study.series}
    text = (
        f"No usable axial {_NAMES[weighting]} series." if weighting else "No usable axial series."
    )
    if reasons:
        text += f" Skipped: {'; '.join(sorted(reasons))}."
    if any(not series.skip for series in others):
        setting = f"reading.{weighting or 't2'}_descriptions"
        text += (
            f" To use a skipped axial series, name it in a sample sheet, or in {setting} of "
            "params.yaml."
        )
    return text
