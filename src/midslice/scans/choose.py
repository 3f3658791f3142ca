"""Chooses a study's T1 and T2 among its axial series, and says what was passed over."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from midslice.scans.geometry import centre
from midslice.scans.pairing import match, overlap, pair_slabs
from midslice.scans.slabs import middle_height, missing_slices
from midslice.scans.study import Image, Series, Skipped, SlicePair, Study, Weighting
from midslice.settings.reading import Reading

# From L1/L2 to L5/S1. Series further apart show different parts of the spine.
MAX_JOIN_GAP_MM = 160.0
# Slabs whose middles are nearer than this, half the distance between discs, show one disc.
SAME_DISC_MM = 16.0
MAX_AXIAL_SERIES = 60
MAX_AXIAL_IMAGES = 2000

_PASSED_OVER = "another series was chosen"
_COPY = "another image of the series is at the same position"
_UNPAIRED = "no T2 image is at this position"
_NOT_NEEDED = "T1 is not used"
_FAILED = "the study failed"
_NOTE_OPENINGS = ("T1 ", "T2 ")

Scan = list[Series]
"""Series that together cover the spine once: usually one, or one for each disc."""


def choose(study: Study, reading: Reading, required: Sequence[Series] = ()) -> Study:
    """The study with slices from `study.series`. An earlier choice is undone."""
    candidates = {image.path for series in study.series for image in every_image(series)}
    study = replace(
        study,
        skipped=[file for file in study.skipped if file.path not in candidates],
        notes=[note for note in study.notes if not note.startswith(_NOTE_OPENINGS)],
    )
    if len(study.series) > MAX_AXIAL_SERIES or len(_images(study.series)) > MAX_AXIAL_IMAGES:
        limit = f"{MAX_AXIAL_SERIES} axial series and {MAX_AXIAL_IMAGES:,} axial images"
        return _failed(study, f"Past the limit of {limit} in a study.")
    all_t1, all_t2 = ([s for s in study.series if s.weighting == w] for w in ("t1", "t2"))
    if reading.sequences == "t2":
        all_t1 = []
    if not all_t2:
        return _failed(study, _no_series("T2", study))
    if not all_t1 and reading.sequences != "t2":
        advice = " A model trained on T2 alone (sequences: t2) can read this study."
        return _failed(study, _no_series("T1", study) + advice)

    t2 = _choose_t2(all_t2, [s for s in all_t1 if s in required] or all_t1, required)
    t1 = _choose_t1(all_t1, t2, required) if all_t1 else []
    slices = pair_slabs(*([slab for series in scan for slab in series.slabs] for scan in (t1, t2)))
    if t1 and not any(pair.t1 and pair.t2 for pair in slices):
        reason = f"T1 series {listed(t1)} and T2 series {listed(t2)} share no slice position."
        return _failed(study, reason)
    notes = _notes("t2", t2, all_t2, slices) + (_notes("t1", t1, all_t1, slices) if t1 else [])
    if t1 and not _comparable(t1[0], t2[0]):
        notes.append("T1 and T2 are in different frames of reference, so their pairs may be wrong.")
    skipped = _unused(study.series, t1 + t2, slices, reading)
    return replace(
        study,
        status="ok",
        reason="",
        slices=slices,
        notes=study.notes + notes,
        skipped=study.skipped + skipped,
    )


def every_image(series: Series) -> list[Image]:
    return series.images + [copy for copy, _ in series.copies]


def listed(scan: Sequence[Series]) -> str:
    return ", ".join(str(series) for series in sorted(scan, key=lambda s: s.number or 0))


def _choose_t2(all_t2: list[Series], all_t1: list[Series], required: Sequence[Series]) -> Scan:
    def merit(scan: Scan) -> tuple[float, ...]:
        images = _images(scan)
        paired = len(match(_images(all_t1), images)) if len(all_t2) > 1 else 0
        # Slabs angled to the discs come before one parallel stack, however long.
        angled = sum(len(series.slabs) for series in scan) > 1
        standing = _standing(scan, paired)
        return *standing, 2 * paired > len(images), angled, paired, len(images), _latest(scan)

    return _completed(max(_scans(all_t2, required), key=merit), all_t2)


def _choose_t1(all_t1: list[Series], t2: Scan, required: Sequence[Series]) -> Scan:
    def merit(scan: Scan) -> tuple[float, ...]:
        images = _images(scan)
        paired = len(match(images, _images(t2))) if len(all_t1) > 1 else 0
        return (
            *_standing(scan, paired),
            _comparable(scan[0], t2[0]),
            paired,
            -len(images),
            _latest(scan),
        )

    return _completed(max(_scans(all_t1, required), key=merit), all_t1)


def _standing(scan: Scan, paired: int) -> tuple[bool, ...]:
    return scan[0].preferred, paired > 0, not scan[0].admitted, not scan[0].caveat


def _comparable(a: Series, b: Series) -> bool:
    """Whether their positions are. A patient who is set up again gets new coordinates."""
    return a.reference == b.reference or not (a.reference and b.reference)


def _scans(series: list[Series], required: Sequence[Series]) -> list[Scan]:
    if named := [one for one in series if one in required]:
        return [named]
    return [
        _completed([seed], [one for one in series if one.protocol == seed.protocol])
        for seed in series
    ]


def _completed(scan: Scan, others: list[Series]) -> Scan:
    """With the like series added that cover other discs, the latest first."""
    scan = list(scan)
    for other in sorted(others, key=lambda series: -(series.number or 0)):
        alike = (other.caveat, other.preferred) == (scan[0].caveat, scan[0].preferred)
        if alike and other not in scan and _comparable(other, scan[0]) and _adjoins(other, scan):
            scan.append(other)
    return scan


def _adjoins(series: Series, scan: Scan) -> bool:
    new, old = series.images, _images(scan)
    if overlap(new, old) or any(overlap(slab, new) for one in scan for slab in one.slabs):
        return False
    distances = [
        abs(middle_height(a) - middle_height(b))
        for a in series.slabs
        for one in scan
        for b in one.slabs
    ]
    gap = min(abs(centre(a)[2] - centre(b)[2]) for a in new for b in old)
    return min(distances) > SAME_DISC_MM and gap < MAX_JOIN_GAP_MM


def _images(scan: Sequence[Series]) -> list[Image]:
    return [image for series in scan for image in series.images]


def _latest(scan: Scan) -> int:
    return sum(series.number or 0 for series in scan)


def _notes(
    weighting: Weighting, scan: Scan, candidates: list[Series], slices: list[SlicePair]
) -> list[str]:
    name = f"{weighting.upper()} series {listed(scan)}"
    notes = []
    if others := [series for series in candidates if series not in scan]:
        rest = ", ".join(f"{s} ({s.caveat})" if s.caveat else str(s) for s in others)
        notes.append(f"{name} was chosen over {rest}.")
    if len(scan) > 1:
        notes.append(f"{name} cover different discs and are joined.")
    if scan[0].caveat:
        notes.append(f"{name} is {scan[0].caveat}, and may look unlike a model's training images.")
    if copies := sum(len(series.copies) for series in scan):
        notes.append(f"{name} has images stored twice: {copies} are skipped.")
    if gaps := sum(missing_slices(series.slabs) for series in scan):
        notes.append(f"{name} has gaps within its slabs: {gaps} missing.")
    elif absent := sum(getattr(pair, weighting) is None for pair in slices):
        notes.append(f"{name} has no image at {absent} of {len(slices)} positions.")
    if not all(map(_numbered_downwards, scan)):
        notes.append(f"{name} is not numbered from head to foot, and is ordered by position.")
    return notes


def _numbered_downwards(series: Series) -> bool:
    return all(a <= b for a, b in pairwise(image.instance_number or 0 for image in series.images))


def _unused(
    candidates: list[Series], chosen: Scan, slices: list[SlicePair], reading: Reading
) -> list[Skipped]:
    used = {image.path for pair in slices for image in (pair.t1, pair.t2) if image}
    reasons: dict[Path, str] = {}
    for series in candidates:
        if series in chosen:
            reasons |= {image.path: _UNPAIRED for image in series.images}
            reasons |= {copy.path: f"duplicate: {_COPY}" for copy, _ in series.copies}
            continue
        reason = f"{series.caveat}; {_PASSED_OVER}" if series.caveat else _PASSED_OVER
        if series.weighting == "t1" and reading.sequences == "t2":
            reason = _NOT_NEEDED
        reasons |= {image.path: reason for image in every_image(series)}
    return [Skipped(path, reason) for path, reason in reasons.items() if path not in used]


def _no_series(name: str, study: Study) -> str:
    reasons = sorted({file.reason for file in study.skipped})
    if not reasons:
        return f"No usable axial {name} series."
    return (
        f"No usable axial {name} series. Skipped: {'; '.join(reasons)}. "
        f"To admit a skipped axial series, name it in reading.{name.lower()}_descriptions."
    )


def _failed(study: Study, reason: str) -> Study:
    paths = dict.fromkeys(image.path for series in study.series for image in every_image(series))
    skipped = study.skipped + [Skipped(path, _FAILED) for path in paths]
    return replace(study, status="failed", reason=reason, slices=[], skipped=skipped)
