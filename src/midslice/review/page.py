"""The review page: one HTML file that shows the cards and saves a label table."""

from collections.abc import Iterable
from pathlib import Path

import jinja2

from midslice import __version__
from midslice.files import replacing
from midslice.labels.levels import LEVEL_SPELLINGS, LEVELS
from midslice.labels.table import NOT_SCANNED
from midslice.review.cards import Card
from midslice.review.released import PAGE, released_studies
from midslice.tables import MISSING

# They share one scope, and run in this order.
SCRIPTS = (
    *("dom", "words", "csv", "cards", "levels", "matching", "sample", "geometry"),
    *("storage", "pictures", "state", "looking", "labelling"),
    *("pane", "draw-images", "draw-study", "draw-list"),
    *("tables", "released", "dialogs", "input", "start"),
)
WORDS = {
    "levels": LEVELS,
    "spellings": LEVEL_SPELLINGS,
    "notScanned": NOT_SCANNED,
    "missing": MISSING,
}


def write_page(cards: Iterable[Card], out: Path, heading: str) -> Path:
    """Write `out/review.html`, a card at a time. `heading` says which method made the picks."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("midslice.review", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    html = templates.get_template(PAGE).stream(
        heading=heading,
        version=__version__,
        scripts=SCRIPTS,
        words=WORDS,
        released=[study.model_dump() for study in released_studies(out)],
        cards=map(_for_the_page, cards),
    )
    with replacing(out / PAGE) as partial:
        html.dump(str(partial), encoding="utf-8", errors="backslashreplace")
    return out / PAGE


def _for_the_page(card: Card) -> dict[str, object]:
    return card.model_dump(exclude={"wrote"}) | {"script": next(iter(card.wrote), None)}
