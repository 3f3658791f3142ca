"""The flow of exclusions, from what was found to what was used, after the STARD diagram."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from matplotlib.figure import Figure as Drawing

from midslice.report.parts import COLOURS, INK, MUTED, PALE, Cell, Figure, Part, Table, drawing
from midslice.report.words import counted

STEPS = {
    "unreadable": "Unreadable or unusable",
    "unlabelled": "No usable labels",
    "in_training": "Used to train the model",
    "reviewed": "Only reviewed picks",
    "limit": "Beyond data.limit",
}
"""In the order in which they apply."""


class Excluded(NamedTuple):
    name: str
    patient: str
    step: str
    """Of STEPS. Any other entry is no whole study that was found, and is only listed."""
    reason: str


class _Count(NamedTuple):
    title: str
    units: int
    patients: int


@dataclass(frozen=True)
class Flow:
    used: Sequence[str]
    """The patient of each study or picture that was used."""
    excluded: Sequence[Excluded]
    unit: str = "study"
    by_patient: bool = True

    def counts(self) -> list[_Count]:
        """Found, left out at each step, and used. A patient leaves with their last study."""
        gone = [one for one in self.excluded if one.step in STEPS]
        left = Counter([*self.used, *(one.patient for one in gone)])
        counts = [_Count("Found", left.total(), len(left))]
        for step, title in STEPS.items():
            leaving = Counter(one.patient for one in gone if one.step == step)
            if leaving or step == "unreadable":
                counts.append(_Count(title, leaving.total(), len(left) - len(left - leaving)))
                left -= leaving
        return [*counts, _Count("Used", left.total(), len(left))]

    def describe(self, count: _Count) -> str:
        patients = f" of {counted(count.patients, 'patient')}" if self.by_patient else ""
        return counted(count.units, self.unit) + patients

    @property
    def sentence(self) -> str:
        found, *_, used = self.counts()
        if found.units == used.units:
            return f"The data held {self.describe(used)}, and no {self.unit} was left out."
        return f"The data held {self.describe(found)}. The analysis used {self.describe(used)}."


def parts(flow: Flow, pseudonyms: str) -> list[Part]:
    """`pseudonyms` tells the reader where the names can be looked up."""
    counts = flow.counts()
    columns = ["Step", counted(2, flow.unit)[2:].capitalize(), "Patients"][: 2 + flow.by_patient]
    caption = "From what was found to what was used."
    if flow.by_patient:
        caption += f" A patient counts as left out with their last {flow.unit}."
    found: list[Part] = [
        flow.sentence,
        Figure("flow", _diagram(flow, counts), caption),
        Table("flow", "The same counts.", columns, [list(c[: len(columns)]) for c in counts]),
    ]
    if listed := [one for one in flow.excluded if one.step != "limit"]:
        rows: list[list[Cell]] = [
            [one.name, STEPS.get(one.step, "Not counted above"), one.reason] for one in listed
        ]
        caption = f"Everything that was left out, and why. {pseudonyms}"
        found.append(Table("left-out", caption, ["Name", "Step", "Reason"], rows))
    return found


def _diagram(flow: Flow, counts: list[_Count]) -> Drawing:
    figure = drawing(0.35 + 0.62 * len(counts), 6.0)
    ax = figure.subplots()
    ax.set(xlim=(0, 1), ylim=(len(counts) - 0.5, -0.5))
    ax.set_axis_off()
    arrow = {"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0}
    trunk, branch, last = 0.22, 0.48, len(counts) - 1
    ax.annotate("", (trunk, last - 0.39), (trunk, 0), arrowprops=arrow)
    for place, count in enumerate(counts):
        box = {"boxstyle": "square,pad=0.6", "facecolor": PALE, "edgecolor": COLOURS[0]}
        if place in (0, last):
            text = f"{count.title}\n{flow.describe(count)}"
            ax.text(trunk, place, text, ha="center", va="center", bbox=box)
            continue
        lost = f" and {counted(count.patients, 'patient')}" if flow.by_patient else ""
        text = f"{count.title}\n{counted(count.units, flow.unit)}{lost if count.units else ''}"
        ax.annotate("", (branch, place), (trunk, place), arrowprops=arrow)
        box |= {"facecolor": "white", "edgecolor": MUTED}
        ax.text(branch + 0.014, place, text, va="center", bbox=box)
    return figure
