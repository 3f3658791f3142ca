"""Chooses a study's axial and sagittal series, and says what was passed over."""

from collections.abc import Sequence

from midslice.errors import InputError
from midslice.imaging.plane import Vector
from midslice.scans.axial import Axial, Need, SlicePair
from midslice.scans.choice_notes import listed, notes_on, unused_files, why_no_series
from midslice.scans.damage import damage_to
from midslice.scans.files import natural_order
from midslice.scans.geometry import dot, moved
from midslice.scans.joining import Scan, comparable, completed, far_above, images_of, scans_among
from midslice.scans.kinds import LOCALISER
from midslice.scans.pairing import in_order, match, pair_slabs, unpaired
from midslice.scans.study import Image, Series, Skipped, Study, Weighting

MAX_AXIAL_SERIES = 60
MAX_AXIAL_IMAGES = 2000


_BEST_FIRST: tuple[Weighting, ...] = ("t2", "t1", "unknown", "other")
_OTHER_SAGITTAL = "sagittal image of a series that is not used"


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
    named = named or [series for series in candidates if series.named]
    if not study.has_geometry:
        return _without_positions(candidates, need)
    weighting = _main_weighting(study, candidates, need, named)
    rivals = [series for series in candidates if series.weighting == weighting]
    all_t1 = [series for series in candidates if series.weighting == "t1" and weighting == "t2"]
    if (
        len(rivals + all_t1) > MAX_AXIAL_SERIES
        or len(images_of(rivals + all_t1)) > MAX_AXIAL_IMAGES
    ):
        limit = f"{MAX_AXIAL_SERIES} axial series and {MAX_AXIAL_IMAGES:,} axial images"
        raise InputError(
            f"Past the limit of {limit} in a study. Move the series that you do not need elsewhere."
        )
    if need == "t1+t2" and not all_t1:
        advice = (
            " A model trained on T2 alone (reading.sequences: t2) can read this study, and so can "
            "predict without --model."
        )
        raise InputError(why_no_series("t1", study) + advice)

    partners = [] if need == "t2" else [s for s in all_t1 if s in named] or all_t1
    main = _choose_main(rivals, partners, named)
    t1 = _choose_t1(all_t1, main, named) if all_t1 else []
    slices = _slices(t1, main, need)
    if t1 and not any(pair.t1 and pair.t2 for pair in slices):
        if need == "t1+t2":
            both = f"T1 series {listed(t1)} and T2 series {listed(main)}"
            raise InputError(f"{both} share no slice position.")
        t1, slices = [], _slices([], main, need)

    notes = notes_on(main, rivals, slices, need) + (
        notes_on(t1, all_t1, slices, need) if t1 else []
    )
    if t1 and not comparable(t1[0], main[0]):
        notes.append("T1 and T2 are in different frames of reference, so their pairs may be wrong.")
    unused, damage = unused_files(study, main + t1, slices), damage_to(slices, main, t1, need)
    return Axial(slices, main + t1, need, notes, unused, damage)


def choose_sagittal(study: Study, axial: Axial | None = None) -> list[Series]:
    """Every sagittal series that covers the axial slices, best first.

    With no axial slices, they are those that show the lowest part of the spine.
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
    files |= {file.path: file for file in (axial.unused if axial else unused_files(study, [], []))}
    used = {image.path for pair in axial.slices for image in pair.images.values()} if axial else ()
    for series in (series for series in study.series if series.orientation == "sagittal"):
        reason = "sagittal image" if series in sagittal else series.skip or _OTHER_SAGITTAL
        paths = (image.path for image in series.every_image if image.path not in used)
        files |= {path: Skipped(path, reason) for path in paths if path not in files}
    return sorted(files.values(), key=lambda file: natural_order(file.path))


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
    for weighting in _BEST_FIRST if need == "any" else _BEST_FIRST[:1]:
        if weighting in present:
            return weighting
    raise InputError(why_no_series(None if need == "any" else "t2", study))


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


def _sagittal_merit(series: Series) -> tuple[int, ...]:
    order = _BEST_FIRST.index(series.weighting)
    return len(series.images) < 3, order, bool(series.caveat), -len(series.images)


def _middle(series: Series) -> Image:
    return series.images[len(series.images) // 2]


def _share_covered(series: Series, axial: Axial) -> float:
    image = _middle(series)
    return sum(_shows(image, pair.centre) for pair in axial.slices) / len(axial.slices)


def _shows(image: Image, point: Vector) -> bool:
    """Whether the point, dropped onto the image's plane, is within its field of view."""
    offset, (height, width) = moved(point, image.centre, -1), image.size_mm
    return (
        abs(dot(offset, image.row_direction)) <= width / 2
        and abs(dot(offset, image.column_direction)) <= height / 2
    )
