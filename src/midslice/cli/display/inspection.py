"""What `inspect` prints. It names the user's files, so it is not for sharing."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from textwrap import indent

from midslice.cli.display.inspection_json import described
from midslice.cli.display.text import say
from midslice.commands.inspect import Inspection
from midslice.errors import InputError
from midslice.scans.study import WEIGHTING_NAMES, Series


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


def show_inspections(inspections: Iterable[Inspection], as_json: bool = False) -> None:
    """Prints each as it comes. Raises InputError afterwards if no study is usable."""
    totals = Totals()
    counted = map(totals.add, inspections)
    if as_json:
        _show_json(counted)
    else:
        _show_text(counted)
        say(f"\n{totals}")
    if totals.failed == totals.studies:
        raise InputError("No study has an axial or a sagittal series that can be used.")


def _show_json(inspections: Iterator[Inspection]) -> None:
    for place, one in enumerate(inspections):
        text = indent(json.dumps(described(one), indent=2), "  ")
        print("," if place else "[", text, sep="\n", end="")
    print("\n]")


def _show_text(inspections: Iterator[Inspection]) -> None:
    first = list(islice(inspections, 2))
    for one in chain(first, inspections):
        say(one.study.name, "bold")
        for line, style in _lines(one, with_slices=len(first) == 1):
            say(f"  {line}", style)


def _lines(one: Inspection, with_slices: bool) -> Iterator[tuple[str, str | None]]:
    if not one.usable:
        yield f"failed: {one.no_axial}", "red"
    elif one.axial:
        slabs = "+".join(str(len(list(run))) for _, run in groupby(p.slab for p in one.slices))
        yield f"axial: {_named(one.axial.series)}", None
        layout = f"slabs of {slabs}" if "+" in slabs else "one stack"
        yield f"{len(one.slices)} slices in {layout}", None
    else:
        yield (
            f"axial: none, so the discs can be found but no slice picked. {one.no_axial}",
            "yellow",
        )
    if one.usable:
        yield f"sagittal: {_named(one.sagittal) or 'none that covers the axial slices'}", None
    if one.axial and one.model_lacks:
        yield f"A model of T1 and T2 cannot read it: {one.model_lacks}", "dim"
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
    kind = series.skip or WEIGHTING_NAMES[series.weighting]
    number = "" if series.number is None else f" {series.number}"
    description = f' "{series.description}"' if series.description else ""
    return f"{kind} series{number}{description}"
