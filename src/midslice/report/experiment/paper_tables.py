"""The equivalents of Tables 6 to 17 and Figures 8 to 11 of Natalia and colleagues (2022)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from midslice.evaluation.leaderboard import Leaderboard, Repeats
from midslice.evaluation.predictions import Combination
from midslice.learners.catalogue import HEADS
from midslice.report.experiment.methods import length_cell
from midslice.report.experiment.published import best_learners
from midslice.report.parts import Cell, Compound, Figure, Part, Plain, Section, Table
from midslice.report.plots import BOXES, box_plots
from midslice.report.words import LEAKY, NAMES, PAPER_METRICS, SLICE_PAPER
from midslice.settings.project import Grid

FAMILIES = {"ML": "classical learner", "FC": "fully connected head"}
FIRST_TABLE = {"ML": 7, "FC": 11}
SUMMARY_TABLE = {"ML": 15, "FC": 16}
KINDS = {
    "Reduced": ("pca", "fa", "ica"),
    "Selected": ("nca", "mrmr", "chi2"),
    "Full length": ("full",),
}


@dataclass(frozen=True)
class _Cells:
    """The frozen-feature rows of one protocol."""

    protocol: str
    rows: dict[Combination, Repeats]
    backbones: list[str]
    reducers: list[str]

    @cached_property
    def cells(self) -> dict[tuple[str, str, str], list[Combination]]:
        cells = defaultdict(list)
        for row in self.rows:
            cells["FC" if row.learner in HEADS else "ML", row.backbone, row.reducer].append(row)
        return dict(cells)

    def best(self, family: str, metric: str) -> dict[tuple[str, str], tuple[Combination, float]]:
        """Each cell's best learner and its mean test score, by which only `paper` chooses."""
        found = {}
        for (own, backbone, reducer), rows in self.cells.items():
            if own == family:
                means = {row: float(np.mean(self.rows[row].values(metric))) for row in rows}
                row = max(rows, key=means.__getitem__) if self.protocol == "paper" else rows[0]
                found[backbone, reducer] = row, means[row]
        return found

    def table(self, number: int, caption: str, columns: list[str], rows: list[list[Cell]]) -> Table:
        leaky = f" Under the {LEAKY}." if self.protocol == "paper" else ""
        name = f"{self.protocol}-table-{number:02}"
        return Table(name, f"Table {number}. {caption}{leaky}", columns, rows, folded=True)


def section(board: Leaderboard, asked: Grid) -> Section | None:
    """None unless there is a grid of networks and feature sets, or a published value to match."""
    protocol = board.winner.protocol
    rows = {row: repeats for row, repeats in board.ranked.items() if row.method == "features"}
    networks, reducers = {row.backbone for row in rows}, {row.reducer for row in rows}
    if not rows or (protocol != "paper" and min(len(networks), len(reducers)) < 2):
        return None
    grid = _Cells(protocol, rows, asked.backbones, asked.reducers)
    text = "Each cell's learner is chosen by its validation score, and shown with its test score."
    if protocol == "paper":
        text = (
            "As in the paper, each cell's learner is chosen by its mean test score. The paper's "
            "own value, for its 515 patients, is in brackets. Both rest on copies of test images "
            "in training, so neither says how well a new patient's slices would be classified."
        )
    parts: list[Part] = [f"The tables and figures are numbered as by {SLICE_PAPER}. {text}"]
    parts += [*_boxes(grid), _lengths(grid)]
    families = [family for family in FAMILIES if grid.best(family, "accuracy")]
    parts += [_winners(grid, family, metric) for family in families for metric in PAPER_METRICS]
    if all(reducers & set(kind) for kind in KINDS.values()):
        parts += [_by_kind(grid, family) for family in families]
    if "ML" in families and min(len(networks), len(reducers)) > 1:
        parts.append(_by_backbone(grid))
    under = LEAKY if protocol == "paper" else "patient protocol"
    return Section(f"The paper's tables, under the {under}", parts)


def _lengths(grid: _Cells) -> Table:
    def cell(backbone: str, reducer: str) -> Cell:
        rows = [
            row for family in FAMILIES for row in grid.cells.get((family, backbone, reducer), [])
        ]
        return length_cell([one for row in rows for one in grid.rows[row].results]) or "failed"

    rows: list[list[Cell]] = [[b, *(cell(b, r) for r in grid.reducers)] for b in grid.backbones]
    caption = "Mean feature lengths. A capped one is the most that the data allow."
    return grid.table(6, caption, ["Network", *grid.reducers], rows)


def _winners(grid: _Cells, family: str, metric: str) -> Table:
    number, best = FIRST_TABLE[family] + PAPER_METRICS.index(metric), grid.best(family, metric)

    def cell(backbone: str, reducer: str) -> Cell:
        if (backbone, reducer) not in best:
            return "failed"
        row, mean = best[backbone, reducer]
        published = best_learners().get((number, backbone), {}).get(reducer)
        text = f"{mean:.3f} {row.learner}"
        values: dict[str, Plain] = {"": mean, "learner": row.learner}
        if published and grid.protocol == "paper":
            score, learner = published.split()
            text += " " + f"({published})".replace(" ", "\xa0")
            values |= {"published": float(score), "published learner": learner}
        return Compound(text, values)

    rows: list[list[Cell]] = [[b, *(cell(b, r) for r in grid.reducers)] for b in grid.backbones]
    caption = f"{NAMES[metric]} of the best {FAMILIES[family]}."
    return grid.table(number, caption, ["Network", *grid.reducers], rows)


def _spread(
    grid: _Cells, family: str, backbones: Sequence[str], reducers: Sequence[str]
) -> list[Cell]:
    """For each metric, the lowest, highest and mean of these cells' best scores."""
    cells: list[Cell] = []
    for metric in PAPER_METRICS:
        best = grid.best(family, metric)
        means = [mean for (b, r), (_, mean) in best.items() if b in backbones and r in reducers]
        if means:
            spread = {"lowest": min(means), "highest": max(means), "mean": float(np.mean(means))}
            cells.append(Compound("/".join(f"{v:.3f}" for v in spread.values()), {**spread}))
    return cells


def _by_kind(grid: _Cells, family: str) -> Table:
    spreads = {kind: _spread(grid, family, grid.backbones, own) for kind, own in KINDS.items()}
    caption = f"Each kind of feature set with its best {FAMILIES[family]}: lowest / highest / mean."
    return _spread_table(grid, SUMMARY_TABLE[family], caption, "Features", spreads)


def _by_backbone(grid: _Cells) -> Table:
    spreads = {name: _spread(grid, "ML", [name], grid.reducers) for name in grid.backbones}
    caption = "Each network over its feature sets: lowest / highest / mean."
    return _spread_table(grid, 17, caption, "Network", spreads)


def _spread_table(
    grid: _Cells, number: int, caption: str, heading: str, spreads: dict[str, list[Cell]]
) -> Table:
    rows: list[list[Cell]] = [[name, *cells] for name, cells in spreads.items() if cells]
    return grid.table(number, caption, [heading, *(NAMES[m] for m in PAPER_METRICS)], rows)


def _boxes(grid: _Cells) -> Iterator[Figure]:
    backbone = next(iter(grid.rows)).backbone
    reducers = [r for r in grid.reducers if ("ML", backbone, r) in grid.cells]
    if len(reducers) > 1:
        panels = {}
        for metric in PAPER_METRICS:
            best = grid.best("ML", metric)
            panels[NAMES[metric]] = [
                grid.rows[best[backbone, r][0]].values(metric) for r in reducers
            ]
        caption = (
            f"Figures 8 to 11. Each feature set of {backbone}, with its best classical learner. "
            f"{BOXES}"
        )
        yield Figure(f"{grid.protocol}-feature-sets", box_plots(panels, reducers), caption)
