"""Chooses a study's axial and sagittal series, and says what was passed over."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from midslice.errors import InputError
from midslice.scans.axial import Axial, Need, SlicePair
from midslice.scans.files import natural_order
from midslice.scans.geometry import dot, moved
from midslice.scans.joining import Scan, comparable, completed, far_above, images_of, scans_among
from midslice.scans.kinds import LOCALISER
from midslice.scans.pairing import in_order, match, pair_slabs, unpaired
from midslice.scans.slabs import missing_slices
from midslice.scans.study import Damage, Image, Series, Skipped, Study, Weighting

MAX_AXIAL_SERIES = 60
MAX_AXIAL_IMAGES = 2000
SAME_SLICE_MM = 2.0

_WITHOUT_A_MODEL: tuple[Weighting, ...] = ("t2", "t1", "unknown", "other")
_SAGITTAL_ORDER: tuple[Weighting, ...] = ("t2", "t1", "unknown", "other")
_NAMES = {"t1": "T1", "t2": "T2", "other": "Axial", "unknown": "Axial"}
_PASSED_OVER = "another series was chosen"
_COPY = "duplicate: another image of the series is at the same position"
_OTHER_SAGITTAL = "sagittal image of a series that is not used"
_NON_LUMBAR = "described as another body part"


def axial_candidates(study: Study, need: Need = "any") -> list[Series]:
    """The series that `choose_axial` chooses among."""
    return [
        series
        for series in study.series
        if series.orientation == "axial"
        and (series.named or not series.skip)
        and (need == "any" or series.weighting in ("t1", "t2"))
    ]


def choose_axial(study: Study, need: Need = "any", named: Sequence[Series] = ()) -> Axial:
    """The slices for a model of T1 and T2, for a model of T2, or for no model.

    With no model any series will do: T2, then T1, then one of unknown weighting, then any other.
    A T2 slice always has its T1, where there is one. The series that labels have `named`, or
    else that a sample sheet has, are taken before any other. Raises InputError.
    """
    if study.problem:
        raise InputError(study.problem)
    candidates = axial_candidates(study, need)
    if len(candidates) > MAX_AXIAL_SERIES or len(images_of(candidates)) > MAX_AXIAL_IMAGES:
        limit = f"{MAX_AXIAL_SERIES} axial series and {MAX_AXIAL_IMAGES:,} axial images"
        raise InputError(f"Past the limit of {limit} in a study.")
    named = named or [series for series in candidates if series.named]
    if not study.has_geometry:
        return _without_positions(candidates, need)
    weighting = _main_weighting(study, candidates, need, named)
    rivals = [series for series in candidates if series.weighting == weighting]
    all_t1 = [series for series in candidates if series.weighting == "t1" and weighting == "t2"]
    if need == "t1+t2" and not all_t1:
        advice = " A model trained on T2 alone (reading.sequences: t2) can read this study."
        raise InputError(_no_series("t1", study) + advice)

    partners = [] if need == "t2" else [s for s in all_t1 if s in named] or all_t1
    main = _choose_main(rivals, partners, named)
    t1 = _choose_t1(all_t1, main, named) if all_t1 else []
    slices = _slices(t1, main, need)
    if t1 and not any(pair.t1 and pair.t2 for pair in slices):
        if need == "t1+t2":
            both = f"T1 series {listed(t1)} and T2 series {listed(main)}"
            raise InputError(f"{both} share no slice position.")
        t1, slices = [], _slices([], main, need)

    notes = _notes(main, rivals, slices, need) + (_notes(t1, all_t1, slices, need) if t1 else [])
    if t1 and not comparable(t1[0], main[0]):
        notes.append("T1 and T2 are in different frames of reference, so their pairs may be wrong.")
    unused, damage = _unused(study, main + t1, slices), _damage(main, t1, slices, need)
    return Axial(slices, main + t1, need, notes, unused, damage)


def choose_sagittal(study: Study, axial: Axial | None = None) -> list[Series]:
    """Every sagittal series that covers the axial slices, best first.

    With no axial slices, they are those that show the same part of the spine as the best one.
    A localiser is the last resort. A sample sheet's word is final.
    """
    found = [series for series in study.series if series.orientation == "sagittal"]
    if named := [series for series in found if series.named]:
        return sorted(named, key=_sagittal_merit)
    found = [series for series in found if series.skip in ("", LOCALISER)]
    if axial:
        share = {series: _share_covered(series, axial) for series in found}
        found = [series for series in found if share[series]]
    found = [series for series in found if not series.skip] or found
    found = [series for series in found if not series.non_lumbar] or found
    if axial:
        found = [series for series in found if comparable(series, axial.series[0])] or found
        most = max((share[series] for series in found), default=0)
        found = [series for series in found if 2 * share[series] > most]
    elif found:
        # Of a whole spine's stations, the lumbar one is the lowest.
        lowest = min(found, key=lambda series: _middle(series).centre[2])
        found = [s for s in found if _shows(_middle(s), _middle(lowest).centre)]
    return sorted(found, key=_sagittal_merit)


def skipped_files(study: Study, axial: Axial | None, sagittal: Sequence[Series]) -> list[Skipped]:
    """Every file of the study that is in no axial slice, with the reason, in natural order."""
    files = {file.path: file for file in study.skipped}
    files |= {file.path: file for file in (axial.unused if axial else _unused(study, [], []))}
    used = {image.path for pair in axial.slices for image in pair.images.values()} if axial else ()
    for series in (series for series in study.series if series.orientation == "sagittal"):
        reason = "sagittal image" if series in sagittal else series.skip or _OTHER_SAGITTAL
        paths = (image.path for image in series.every_image if image.path not in used)
        files |= {path: Skipped(path, reason) for path in paths if path not in files}
    return sorted(files.values(), key=lambda file: natural_order(file.path))


def listed(scan: Sequence[Series]) -> str:
    return ", ".join(str(series) for series in sorted(scan, key=lambda s: s.number or 0))


def _without_positions(series: list[Series], need: Need) -> Axial:
    t1, t2 = (images_of([s for s in series if s.weighting == name]) for name in ("t1", "t2"))
    if need == "t1+t2" and not t1:
        raise InputError("The slices have no T1. A model trained on T2 alone can read them.")
    return Axial(in_order(t1, t2), series, need)


def _main_weighting(
    study: Study, candidates: list[Series], need: Need, named: Sequence[Series]
) -> Weighting:
    if need == "any":
        # A named T1 goes with the T2, but a named series of any other kind stands alone.
        alone = [series for series in named if series.weighting != "t1"]
        candidates = alone or [s for s in candidates if not s.non_lumbar] or candidates
    present = {series.weighting for series in candidates}
    for weighting in _WITHOUT_A_MODEL if need == "any" else _WITHOUT_A_MODEL[:1]:
        if weighting in present:
            return weighting
    raise InputError(_no_series(None if need == "any" else "t2", study))


def _choose_main(rivals: list[Series], all_t1: list[Series], named: Sequence[Series]) -> Scan:
    def merit(scan: Scan) -> tuple[float, ...]:
        images = images_of(scan)
        paired = len(match(images_of(all_t1), images)) if len(rivals) > 1 else 0
        # Slabs angled to the discs come before one parallel stack, however long.
        angled = sum(len(series.slabs) for series in scan) > 1
        lumbar, preferred, *standing = _standing(scan, paired)
        lowest = not any(far_above(scan, other) for other in rivals if not other.non_lumbar)
        standing = [lumbar, preferred, lowest, *standing]
        return *standing, 2 * paired > len(images), angled, paired, len(images), _latest(scan)

    return completed(max(scans_among(rivals, named), key=merit), rivals)


def _choose_t1(all_t1: list[Series], t2: Scan, named: Sequence[Series]) -> Scan:
    def merit(scan: Scan) -> tuple[float, ...]:
        images = images_of(scan)
        paired = len(match(images, images_of(t2))) if len(all_t1) > 1 else 0
        standing = _standing(scan, paired)
        return *standing, comparable(scan[0], t2[0]), paired, -len(images), _latest(scan)

    return completed(max(scans_among(all_t1, named), key=merit), all_t1)


def _standing(scan: Scan, paired: int) -> tuple[bool, ...]:
    first = scan[0]
    return not first.non_lumbar, first.preferred, paired > 0, not first.included, not first.caveat


def _latest(scan: Scan) -> int:
    return sum(series.number or 0 for series in scan)


def _slices(t1: Scan, main: Scan, need: Need) -> list[SlicePair]:
    t1_slabs, slabs = ([slab for series in scan for slab in series.slabs] for scan in (t1, main))
    if main[0].weighting != "t2":
        return unpaired(slabs, is_t1=main[0].weighting == "t1")
    return pair_slabs(t1_slabs, slabs, with_lone_t1=need != "t2")


def _damage(main: Scan, t1: Scan, slices: list[SlicePair], need: Need) -> list[Damage]:
    """Where T1 is not needed, only its damaged files count, and only if their place is known."""
    found = [damage for series in main for damage in series.damage]
    of_t1 = [damage for series in t1 for damage in series.damage]
    if need != "t1+t2":
        return found + [damage for damage in of_t1 if damage.path and damage.centre]
    # A slice that a model must pass over, though most of its slab is whole.
    lacking = [pair for pair in slices if not (pair.t1 and pair.t2)]
    sizes, lacks = (Counter(pair.slab for pair in pairs) for pairs in (slices, lacking))
    return (
        found
        + of_t1
        + [
            Damage(
                f"the {'T2' if pair.t1 else 'T1'} image is missing", None, pair.centre, pair.normal
            )
            for pair in lacking
            if 2 * lacks[pair.slab] < sizes[pair.slab]
            and not any(
                d.centre and math.dist(d.centre, pair.centre) < SAME_SLICE_MM for d in found + of_t1
            )
        ]
    )


def _caveat(series: Series) -> str:
    return _NON_LUMBAR if series.non_lumbar else series.caveat


def _notes(scan: Scan, rivals: list[Series], slices: list[SlicePair], need: Need) -> list[str]:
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


def _unused(study: Study, chosen: Scan, slices: list[SlicePair]) -> list[Skipped]:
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


def _no_series(weighting: Weighting | None, study: Study) -> str:
    axial = [series for series in study.series if series.orientation == "axial"]
    others = [series for series in axial if series.weighting in ("other", "unknown")]
    reasons = {series.skip or _kind(series) for series in others}
    reasons |= {file.reason for file in study.skipped if file.unread or not study.series}
    text = (
        f"No usable axial {_NAMES[weighting]} series." if weighting else "No usable axial series."
    )
    if reasons:
        text += f" Skipped: {'; '.join(sorted(reasons))}."
    if others:
        setting = f"reading.{weighting or 't2'}_descriptions"
        text += f" To use a skipped axial series, name it in {setting}."
    return text


def _sagittal_merit(series: Series) -> tuple[int, ...]:
    order = _SAGITTAL_ORDER.index(series.weighting)
    return len(series.images) < 3, order, bool(series.caveat), -len(series.images)


def _middle(series: Series) -> Image:
    return series.images[len(series.images) // 2]


def _share_covered(series: Series, axial: Axial) -> float:
    image = _middle(series)
    return sum(_shows(image, pair.centre) for pair in axial.slices) / len(axial.slices)


def _shows(image: Image, point: tuple[float, float, float]) -> bool:
    """Whether the point, dropped onto the image's plane, is within its field of view."""
    offset, (height, width) = moved(point, image.centre, -1), image.size_mm
    return (
        abs(dot(offset, image.row_direction)) <= width / 2
        and abs(dot(offset, image.column_direction)) <= height / 2
    )
