"""What a report is made of. The page escapes all text."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from midslice.evaluation.statistics import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

INK = "#1f2933"
MUTED = "#7b8794"
PALE = "#d6e9f5"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
WIDTH_INCHES = 9.0

Plain: TypeAlias = str | int | float | None


class Share(str):
    """The heading of a column that the page shows in percent. CSV keeps its values from 0 to 1."""


class Compound(NamedTuple):
    """A cell that is one text on the page, and several columns in CSV."""

    text: str
    values: dict[str, Plain]
    """By what each adds to the column's heading. The first is the one to sort by."""


Cell: TypeAlias = Plain | Estimate | Compound


@dataclass(frozen=True)
class Figure:
    """Shown on the page, and written to figures/NAME.svg."""

    name: str
    drawing: "Drawing | str"
    """Or finished SVG, which must bear the report's mark itself."""
    caption: str


@dataclass(frozen=True)
class Table:
    """Shown on the page, where long tables fold away, and written to tables/NAME.csv."""

    name: str
    caption: str
    columns: list[str]
    rows: list[list[Cell]]
    folded: bool = False
    """Whether it starts folded away however short it is."""
    names: int = 1
    """How many columns name a row. They stay in view when the table scrolls sideways."""


@dataclass(frozen=True)
class Gallery:
    """Small figures, side by side."""

    figures: list[Figure]


@dataclass(frozen=True)
class Terms:
    meanings: dict[str, str]


Part: TypeAlias = str | Figure | Table | Gallery | Terms
"""A string is a paragraph."""


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part] = field(default_factory=list)


@dataclass(frozen=True)
class Tile:
    name: str
    value: str
    details: list[str]


@dataclass(frozen=True)
class Opening:
    """The top of the page, which a reader can quote without the rest."""

    subject: str
    headline: str
    paragraphs: list[str]
    tiles: list[Tile]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Marks:
    """What a figure must say of its data wherever it is copied to."""

    synthetic: bool = False
    model_labelled: bool = False

    @property
    def words(self) -> list[str]:
        return ["synthetic"] * self.synthetic + ["model-labelled"] * self.model_labelled

    def __str__(self) -> str:
        return f"{', '.join(self.words)} data" if self.words else ""


@dataclass(frozen=True)
class Report:
    opening: Opening
    sections: list[Section]
    marks: Marks
    stamp: str
    """When it was written, and by which version."""


def drawing(height: float = 3.2, width: float = WIDTH_INCHES) -> "Drawing":
    """An empty figure, in inches. Make it within `page.style()`."""
    from matplotlib.figure import Figure as Drawing

    return Drawing(figsize=(width, height), layout="constrained")
