"""A study as Jupyter shows it. Notebooks get shared, so it holds no name, path or free text."""

from html import escape

from midslice.scans.study import WEIGHTING_NAMES, Series, Study

HEADINGS = ("Series", "Orientation", "Weighting", "Images", "Slabs", "Pixel (mm)", "Remark")


def study_html(study: Study) -> str:
    title = f"Study {study.pseudonym}" + " (synthetic)" * study.synthetic
    rows = [_row("th", HEADINGS), *(_row("td", _cells(series)) for series in study.series)]
    remarks = "".join(f"<p>{escape(text)}</p>" for text in (study.problem, *study.notes) if text)
    return f"<table><caption>{escape(title)}</caption>{''.join(rows)}</table>{remarks}"


def _cells(series: Series) -> tuple[object, ...]:
    return (
        series,
        series.orientation,
        WEIGHTING_NAMES[series.weighting],
        len(series.images),
        len(series.slabs),
        f"{series.images[0].spacing[0]:.2f}",
        series.skip or series.caveat,
    )


def _row(tag: str, cells: tuple[object, ...]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"
