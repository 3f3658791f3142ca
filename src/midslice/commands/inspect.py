"""Says what `predict` would use of each study. This names the user's files: not for sharing."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from midslice.commands.display import say
from midslice.errors import InputError, attempt
from midslice.scans.axial import Axial, SlicePair
from midslice.scans.choose import choose_axial, choose_sagittal, listed, skipped_files
from midslice.scans.sample_sheet import write_sample_sheet
from midslice.scans.study import Series, Skipped, Study

WEIGHTINGS = {"t1": "T1", "t2": "T2", "other": "other weighting", "unknown": "unknown weighting"}


@dataclass(frozen=True)
class Inspection:
    study: Study
    axial: Axial | None
    sagittal: list[Series]
    skipped: list[Skipped]
    no_axial: str
    """Why there are no axial slices."""
    model_lacks: str
    """Why a model of T1 and T2 could not read the study."""

    @property
    def usable(self) -> bool:
        return bool(self.axial or self.sagittal)

    @property
    def slices(self) -> list[SlicePair]:
        return self.axial.slices if self.axial else []

    @property
    def notes(self) -> list[str]:
        return self.study.notes + (self.axial.notes if self.axial else [])


def inspect_study(study: Study) -> Inspection:
    chosen, for_model = (attempt(choose_axial, study, need) for need in ("any", "t1+t2"))
    axial = chosen if isinstance(chosen, Axial) else None
    sagittal = choose_sagittal(study, axial)
    no_axial, lacks = (str(c) if isinstance(c, InputError) else "" for c in (chosen, for_model))
    return Inspection(
        study, axial, sagittal, skipped_files(study, axial, sagittal), no_axial, lacks
    )


def inspect(
    studies: Iterable[Study], as_json: bool = False, write_sheet: Path | None = None
) -> None:
    """Prints each study, and can write a sample sheet. Raises InputError if none is usable."""
    if write_sheet and write_sheet.exists():
        raise InputError(f"{write_sheet} exists, and may hold your edits. Name a new file.")
    inspections = list(map(inspect_study, studies))
    if write_sheet:
        write_sample_sheet(write_sheet, ((i.study, i.axial, i.sagittal) for i in inspections))
    if as_json:
        print(json.dumps(list(map(described, inspections)), indent=2))
    else:
        for one in inspections:
            say(one.study.name, "bold")
            for line, style in _lines(one, with_slices=len(inspections) == 1):
                say(f"  {line}", style)
        failed = sum(not one.usable for one in inspections)
        patients = len({one.study.patient for one in inspections})
        say(f"\nStudies: {len(inspections)}, of which {failed} failed. Patients: {patients}.")
    if not any(one.usable for one in inspections):
        raise InputError("No study has an axial or a sagittal series that can be used.")


def described(one: Inspection) -> dict[str, Any]:
    """A study as `--json` prints it."""
    study, chosen = one.study, [*(one.axial.series if one.axial else []), *one.sagittal]
    return {
        "study": study.name,
        "pseudonym": study.pseudonym,
        "patient": study.patient,
        "status": "ok" if one.usable else "failed",
        "reason": one.no_axial,
        "model_lacks": one.model_lacks,
        "notes": one.notes,
        "scanner": study.scanner,
        "synthetic": study.synthetic,
        "series": [_series(series, series in chosen) for series in study.series],
        "slices": list(map(_slice, one.slices)),
        "skipped": [{"path": str(file.path), "reason": file.reason} for file in one.skipped],
    }


def _series(series: Series, chosen: bool) -> dict[str, Any]:
    names = ("number", "description", "orientation", "weighting", "body_part")
    values = {name: getattr(series, name) for name in names}
    return values | {"images": len(series.images), "chosen": chosen}


def _slice(pair: SlicePair) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, image in (("t1", pair.t1), ("t2", pair.t2), ("other", pair.other)):
        row[f"{name}_file"] = image and str(image.path)
        row[f"{name}_frame"] = image and image.frame_number
        row[f"{name}_series"] = image and image.series_number
        row[f"{name}_instance"] = image and image.instance_number
    return row | {"position_mm": round(pair.position_mm, 3), "slab": pair.slab}


def _lines(one: Inspection, with_slices: bool) -> Iterator[tuple[str, str | None]]:
    if not one.usable:
        yield f"failed: {one.no_axial}", "red"
    elif one.axial:
        slabs = "+".join(str(len(list(run))) for _, run in groupby(p.slab for p in one.slices))
        yield (
            f"axial: {_named(one.axial.series)}; {len(one.slices)} slices in slabs of {slabs}",
            None,
        )
    else:
        yield f"axial: none, so only the discs can be found. {one.no_axial}", "yellow"
    if one.usable:
        yield f"sagittal: {_named(one.sagittal) or 'none, so geometry must do'}", None
    if one.axial and one.model_lacks:
        yield f"for a model of T1 and T2: {one.model_lacks}", "yellow"
    for note in one.notes:
        yield f"note: {note}", "yellow"
    used = {image.path for series in one.sagittal for image in series.images}
    for reason, count in Counter(f.reason for f in one.skipped if f.path not in used).items():
        yield f"skipped {count}: {reason}", "dim"
    for pair in one.slices if with_slices else ():
        names = "  ".join(image.path.name for image in pair.images.values())
        yield f"{pair.position_mm:8.1f} mm  {names}", None


def _named(series: Sequence[Series]) -> str:
    return ", ".join(
        f"series {listed(list(own))} ({WEIGHTINGS[weighting]})"
        for weighting, own in groupby(series, key=lambda one: one.weighting)
    )
