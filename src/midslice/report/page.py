"""The report as one offline page, and its tables as CSV."""

import base64
import io
import math
from collections.abc import Iterator
from pathlib import Path

import jinja2
import matplotlib.style

from midslice.report import bayes, choosing, data, fuzzy, guided, methods, paper_tables
from midslice.report.answer import answer
from midslice.report.findings import Findings
from midslice.report.parts import INK, MUTED, Cell, Figure, Run, Section, Table
from midslice.tables import table_bytes

OWN_SECTIONS = {"bayes": bayes.section, "guided": guided.section, "fuzzy": fuzzy.section}
ROWS_UNFOLDED = 16
DOTS_AN_INCH = 150
PIXELS_AN_INCH = 100
STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
}


def report_files(findings: Findings) -> dict[str, bytes]:
    """By their names under results/."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"png": _png, "cell": _cell}
    templates.tests |= {"figure": lambda part: isinstance(part, Figure)}
    with matplotlib.style.context(["default", STYLE]):
        sections = list(_sections(findings))
        page = templates.get_template("page.html").render(
            answer=answer(findings),
            sections=sections,
            synthetic=findings.images.metadata.synthetic,
            rows_unfolded=ROWS_UNFOLDED,
            pixels_an_inch=PIXELS_AN_INCH,
        )
    tables = [part for section in sections for part in section.parts if isinstance(part, Table)]
    suffix = ".synthetic.csv" if findings.images.metadata.synthetic else ".csv"
    files = {f"tables/{t.name}{suffix}": table_bytes(t.columns, t.rows) for t in tables}
    return {"report.html": page.encode(errors="backslashreplace"), **files}


def _sections(findings: Findings) -> Iterator[Section]:
    if findings.board.choices.selects_slices:
        yield choosing.section(findings)
    yield methods.comparison(findings)
    yield methods.classes(findings)
    yield data.section(findings)
    for method, section in OWN_SECTIONS.items():
        if runs := _runs(findings, method):
            yield section(runs, findings.images.classes)
    yield methods.searches(findings)
    if "paper" in findings.boards:
        yield methods.protocols(findings)
    for board in findings.boards.values():
        cells = {(row.backbone, row.reducer) for row in board.ranked if row.method == "features"}
        # For plain pictures, these tables are of use only to compare networks or feature sets.
        if len(cells) > 1 or (cells and findings.images.holds_slices):
            yield paper_tables.section(board, findings.settings)


def _runs(findings: Findings, method: str) -> list[Run]:
    return [
        Run(
            row.backbone,
            row.learner,
            one["repeat"],
            findings.predictions(row, one["repeat"]),
            one["metrics"],
            one["test_ratio"],
            findings.images.__getitem__,
        )
        for row, repeats in findings.board.rows.items()
        if row.method == method and not repeats.failure
        for one in repeats.scored
    ]


def _png(figure: Figure) -> str:
    content = io.BytesIO()
    figure.drawing.savefig(content, format="png", dpi=DOTS_AN_INCH, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"


def _cell(value: Cell) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.0005 else f"{value:.1e}"
    return f"{value:,}" if isinstance(value, int) else value
