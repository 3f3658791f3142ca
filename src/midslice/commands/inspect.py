"""Says what `predict` would use of each study. This names the user's files: not for sharing."""

import json
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from pathlib import Path
from textwrap import indent
from typing import Any

from midslice import __version__
from midslice.commands.display import say
from midslice.errors import InputError, attempt
from midslice.scans.axial import Axial, SlicePair
from midslice.scans.choose import choose_axial, choose_sagittal, skipped_files
from midslice.scans.sample_sheet import write_sample_sheet
from midslice.scans.study import Series, Skipped, Study

WEIGHTINGS = {"t1": "T1", "t2": "T2", "other": "other", "unknown": "unknown"}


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


@dataclass
class Totals:
    studies: int = 0
    failed: int = 0
    unread: int = 0
    patients: set[str] = field(default_factory=set)

    def add(self, one: Inspection) -> Inspection:
        self.studies += 1
        self.failed += not one.usable
        self.unread += sum(file.unread for file in one.skipped)
        self.patients.add(one.study.patient)
        return one

    def __str__(self) -> str:
        unread = f" Files that look like scans but were not read: {self.unread}."
        return (
            f"Studies: {self.studies}, of which {self.failed} failed. "
            f"Patients: {len(self.patients)}.{unread if self.unread else ''}"
        )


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
    totals = Totals()
    inspections = map(totals.add, map(inspect_study, studies))
    shown = _as_json(inspections) if as_json else _as_text(inspections)
    if write_sheet:
        write_sample_sheet(write_sheet, ((one.study, one.axial, one.sagittal) for one in shown))
    deque(shown, maxlen=0)
    if not as_json:
        say(f"\n{totals}")
    if totals.failed == totals.studies:
        raise InputError("No study has an axial or a sagittal series that can be used.")


def _as_json(inspections: Iterator[Inspection]) -> Iterator[Inspection]:
    """Prints each as it passes, since thousands would not fit in memory."""
    for place, one in enumerate(inspections):
        print(
            "," if place else "[",
            indent(json.dumps(described(one), indent=2), "  "),
            sep="\n",
            end="",
        )
        yield one
    print("\n]")


def _as_text(inspections: Iterator[Inspection]) -> Iterator[Inspection]:
    first = list(islice(inspections, 2))
    for one in chain(first, inspections):
        say(one.study.name, "bold")
        for line, style in _lines(one, with_slices=len(first) == 1):
            say(f"  {line}", style)
        yield one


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
        "skipped": [
            {"path": str(file.path), "reason": file.reason, "unread": file.unread}
            for file in one.skipped
        ],
        "midslice": __version__,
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
        yield f"axial: {_named(one.axial.series)}", None
        yield f"{len(one.slices)} slices in slabs of {slabs}", None
    else:
        yield (
            f"axial: none, so the discs can be found but no slice picked. {one.no_axial}",
            "yellow",
        )
    if one.usable:
        yield f"sagittal: {_named(one.sagittal) or 'none that covers the axial slices'}", None
    if one.axial and one.model_lacks:
        yield f"A model of T1 and T2 cannot read it: {one.model_lacks}", "yellow"
    for note in one.notes:
        yield f"note: {note}", "yellow"
    used = {image.path for series in one.sagittal for image in series.images}
    unused = Counter((file.unread, file.reason) for file in one.skipped if file.path not in used)
    for (unread, reason), count in unused.items():
        yield (
            f"{'could not read' if unread else 'skipped'} {count}: {reason}",
            "red" if unread else "dim",
        )
    for pair in one.slices if with_slices else ():
        names = (f"{i.path.name} {i.frame_number or ''}".strip() for i in pair.images.values())
        yield f"{pair.position_mm:8.1f} mm  {'  '.join(names)}", None


def _named(series: Sequence[Series]) -> str:
    return ", ".join(dict.fromkeys(map(_name, series)))


def _name(series: Series) -> str:
    kind = series.skip or WEIGHTINGS[series.weighting]
    number = "" if series.number is None else f" {series.number}"
    description = f' "{series.description}"' if series.description else ""
    return f"{kind} series{number}{description}"
