"""A report as one offline page, with its tables as CSV and its figures as SVG."""

import base64
import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

import jinja2
import matplotlib.style
from matplotlib.text import Text

from midslice import __version__
from midslice.report import cells
from midslice.report.parts import INK, MUTED, Figure, Gallery, Marks, Part, Report, Table
from midslice.report.words import as_agreement

ASSETS = Path(__file__).with_name("assets")
ROWS_UNFOLDED = 16
DOTS_PER_INCH = 130
"""Of the images within a figure."""
MARK_INCHES = 0.22
MARK_COLOUR = "#8a5a00"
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
    # Text stays text, which a journal can edit; and equal figures give equal files.
    "svg.fonttype": "none",
    "svg.hashsalt": "midslice",
}


def style() -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", STYLE])


@cache
def template(name: str) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["midslice_version"] = __version__
    templates.filters |= {
        "base64": lambda content: base64.b64encode(content).decode(),
        "shown": cells.shown,
        "sorted_by": cells.sorted_by,
        "kind": lambda part: type(part).__name__,
    }
    return templates.get_template(name)


def report_files(report: Report) -> dict[str, bytes]:
    """By their paths within the output folder."""
    reword = as_agreement if report.marks.model_labelled else str
    suffix = "".join(f".{word}" for word in report.marks.words)

    def path(part: Figure | Table) -> str:
        if isinstance(part, Table):
            return f"tables/{part.name}{suffix}.csv"
        return f"figures/{part.name}.svg"

    files = {}
    with style():
        for part in _flat([part for section in report.sections for part in section.parts]):
            if isinstance(part, Table):
                files[path(part)] = cells.csv_bytes(part, list(map(reword, part.columns)))
            elif isinstance(part, Figure):
                files[path(part)] = _svg(part, report.marks, reword)
    script = (ASSETS / "page.js").read_text(encoding="utf-8")
    page = template("page.html").render(
        report=report,
        files=files,
        path=path,
        reword=reword,
        script=script,
        script_hash=hashlib.sha256(script.encode()).digest(),
        rows_unfolded=ROWS_UNFOLDED,
    )
    return {"report.html": page.encode(errors="backslashreplace"), **files}


def _flat(parts: list[Part]) -> Iterator[Part]:
    for part in parts:
        yield from part.figures if isinstance(part, Gallery) else [part]


def _svg(figure: Figure, marks: Marks, reword: Callable[[str], str]) -> bytes:
    drawing = figure.drawing
    if isinstance(drawing, str):
        return drawing.encode(errors="backslashreplace")
    for text in drawing.findobj(Text):
        text.set_text(reword(text.get_text()))
    if marks.words:
        strip = MARK_INCHES / drawing.get_figheight()
        drawing.set_layout_engine("constrained", rect=(0, strip, 1, 1 - strip))
        drawing.text(0.995, strip / 4, str(marks), ha="right", color=MARK_COLOUR)
    content = io.BytesIO()
    metadata = {"Date": None, "Creator": f"midslice {__version__}"}
    drawing.savefig(content, format="svg", dpi=DOTS_PER_INCH, metadata=metadata)
    return content.getvalue()
