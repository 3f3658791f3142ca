"""How the picks compare with the labels: the parts that an experiment and an audit share."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import PercentFormatter

from midslice.evaluation.comparison import Comparison
from midslice.evaluation.outcomes import DISC_METRICS, MISSING_FOUND, WRONG_LEVEL_MM
from midslice.report.parts import (
    COLOURS,
    MUTED,
    Cell,
    Figure,
    Marks,
    Part,
    Section,
    Table,
    Terms,
    Tile,
    drawing,
)
from midslice.report.plots import interval_plots
from midslice.report.words import (
    DIFFERENCE_COLUMNS,
    MEANINGS,
    NAMES,
    SLICE_PAPER,
    counted,
    difference_cells,
    percent,
    verdict_sentence,
    with_interval,
)

STRATEGIES = {
    "picks": "The picks",
    "both": "Finder and model",
    "model": "Axial model alone",
    "finder": "Finder alone",
    "geometry": "Geometry",
    "paper": "The paper's way",
}
STRATEGY_MEANINGS = {
    "both": "The evidence of the finder and of the axial model, weighed together.",
    "model": "The model that was trained here on axial slices. It chooses all levels of a study "
    "together, from its scores, the neighbouring slices, and the slabs' tilts and distances.",
    "finder": "The network that comes with midslice. It finds each disc on the sagittal series "
    "and takes the nearest axial slice. A study with no sagittal series falls back on geometry.",
    "geometry": "The middle slice of each slab, with the lowest slab taken for L5/S1. A slab is a "
    "group of parallel slices that was planned through one disc. Geometry looks at no image, and "
    "makes no pick in a continuous stack.",
    "paper": f"As {SLICE_PAPER} do: the same classifier judges each slice on its own, and a "
    "level's pick is its best-scoring slice.",
}
TASK = (
    "The task is to pick, in a lumbar spine MRI study, the axial slice through the mid-height of "
    "each intervertebral disc."
)
INTERVAL = {
    "95% interval": "It resamples whole patients, and allows for one more patient whose "
    "levels are all miscounted. So with few patients it is wide, even where nothing was missed."
}
MOST_REVIEWED = 0.8
FEWEST_FOR_A_CURVE = 30


def headline(exact: float | None, marks: Marks) -> str:
    share = f"{percent(exact)} of {'synthetic ' * marks.synthetic}discs"
    if marks.model_labelled:
        return f"The pick agrees with the model-labelled slice for {share}"
    return f"The labelled slice was picked for {share}"


def tiles(comparison: Comparison) -> list[Tile]:
    found = []
    for metric, unit in (
        ("exact", "of discs"),
        ("within_one", "of discs"),
        ("wrong_level", f"of discs: over {WRONG_LEVEL_MM:g} mm off"),
        ("error_mm", "mean over the picks"),
    ):
        if (estimate := comparison.estimate(metric)) is None:
            continue
        scale, sign = (1, " mm") if metric == "error_mm" else (100, "%")
        value, low, high = (f"{scale * end:.1f}" for end in estimate)
        name = NAMES[metric].removesuffix(" (mm)")
        found.append(Tile(name, value + sign, [unit, f"95% interval {low} to {high}"]))
    return found


def against_geometry(comparison: Comparison, subject: str) -> list[str]:
    if "geometry" not in comparison.outcomes:
        return []
    if "geometry" not in comparison.gains:
        return ["Geometry is no baseline here, since no study has one slab of slices per disc."]
    geometry = comparison.samples["geometry"]
    exact, declined = (geometry.mean(DISC_METRICS[metric]) for metric in ("exact", "undecided"))
    text = (
        "Geometry, which takes the middle slice of each slab (the group of slices planned through "
        f"one disc), gives the labelled slice for {percent(exact)} of the same discs"
    )
    if declined:
        text += f", and no pick for {percent(declined)}"
    return [f"{text}. {verdict_sentence(subject, 'geometry', comparison.gains['geometry'])}"]


def section(comparison: Comparison, threshold: float | None = None) -> Section:
    """`threshold` is the confidence below which a pick has a doubt."""
    names = [name for name in STRATEGIES if name in comparison.outcomes]
    panels = {
        NAMES[metric]: [comparison.estimate(metric, name) for name in names]
        for metric in ("exact", "within_one", "wrong_level")
    }
    drawn = interval_plots(panels, [STRATEGIES[name] for name in names], "Share of discs")
    size = f"{counted(comparison.discs, 'disc')} of {counted(comparison.patients, 'patient')}"
    meanings = {STRATEGIES[n]: STRATEGY_MEANINGS[n] for n in names if n in STRATEGY_MEANINGS}
    parts: list[Part] = [
        *([Terms(meanings)] if meanings else []),
        Figure("strategies", drawn, f"Results on {size}, with 95% intervals."),
        Table(
            "strategies",
            f"Results on {size}, with 95% intervals in brackets.",
            ["Strategy", *(NAMES[metric] for metric in DISC_METRICS)],
            _rows(comparison),
        ),
        Terms({NAMES[metric]: MEANINGS[metric] for metric in DISC_METRICS} | INTERVAL),
    ]
    if comparison.gains:
        parts.append(_gains(comparison, names))
    if found := comparison.samples[comparison.main].estimate(MISSING_FOUND):
        own = comparison.outcomes[comparison.main]
        missing = {(disc.study, disc.level) for discs in own for disc in discs if not disc.scanned}
        parts.append(
            f"These figures leave out {counted(len(missing), 'disc')} labelled as not scanned. The "
            f"share of those that was reported as not covered is {with_interval(found)}."
        )
    parts.append(grouped("levels", "Level", comparison.by(lambda disc: disc.level)))
    has_confidence = any(disc.confidence is not None for disc in comparison.scanned)
    if has_confidence and comparison.discs >= FEWEST_FOR_A_CURVE:
        parts.append(_review_curve(comparison, threshold))
    return Section("One slice per disc", parts)


def _gains(comparison: Comparison, names: list[str]) -> Table:
    main = STRATEGIES[comparison.main]
    rows: list[list[Cell]] = [
        [f"{main}, against {STRATEGIES[name].lower()}", *difference_cells(comparison.gains[name])]
        for name in names
        if name in comparison.gains
    ]
    caption = "Paired differences in the column Exact slice, with 95% intervals."
    if len(rows) > 1:
        caption += " The p-values allow for the number of comparisons; the intervals do not."
    return Table("gains", caption, ["Comparison", *DIFFERENCE_COLUMNS], rows)


def grouped(name: str, heading: str, groups: Mapping[str, Comparison]) -> Table:
    rows: list[list[Cell]] = [
        [group, strategy, own.discs, *cells]
        for group, own in groups.items()
        for strategy, *cells in _rows(own)
    ]
    columns = [heading, "Strategy", "Discs", *(NAMES[metric] for metric in DISC_METRICS)]
    return Table(name, f"The same results by {heading.lower()}.", columns, rows, names=2)


def _rows(comparison: Comparison) -> list[list[Cell]]:
    return [
        [title, *(comparison.estimate(metric, name) for metric in DISC_METRICS)]
        for name, title in STRATEGIES.items()
        if name in comparison.outcomes
    ]


def _review_curve(comparison: Comparison, threshold: float | None) -> Figure:
    discs = comparison.scanned
    confidence = np.array([0 if disc.picked is None else disc.confidence or 0 for disc in discs])
    surest_first = np.array([disc.exact for disc in discs])[np.argsort(-confidence, kind="stable")]
    kept = np.arange(1, len(discs) + 1)
    reviewed, exact = 1 - kept / len(discs), surest_first.cumsum() / kept
    figure = drawing(3, 6.5)
    ax = figure.subplots()
    shown = reviewed <= MOST_REVIEWED
    ax.plot(reviewed[shown], exact[shown], color=COLOURS[0])
    caption = "What review would gain, if the least confident discs were looked at first."
    if threshold is not None:
        below = float(np.mean(confidence < threshold))
        ax.axvline(below, color=MUTED, linestyle=":", label=f"confidence below {threshold:g}")
        ax.legend(loc="lower right")
        caption += f" {below:.0%} of discs have no pick or a confidence below {threshold:g}."
    ax.set(xlabel="Share of discs set aside for review", ylabel="Exact slice, among the rest")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid()
    return Figure("review", figure, caption)
