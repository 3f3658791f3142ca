"""The review page: one HTML file that shows the cards and saves a label table."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2

from midslice.labels.levels import LEVELS

# A study ranks by its most doubtful pick. One that cannot be read offers nothing to decide.
DOUBT = {"uncertain": 0, "unfamiliar": 0, "failed": 1, "not_covered": 3, "selected": 4}
UNREADABLE = 2


def write_page(cards: Iterable[dict[str, Any]], out: Path, heading: str) -> Path:
    """Write `out/review.html`. `heading` is a sentence on the method that made the picks."""
    studies = sorted(cards, key=_most_doubtful_first)
    key = hashlib.sha256("".join(card["key"] for card in studies).encode()).hexdigest()[:20]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("midslice.review", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    html = templates.get_template("review.html").render(
        heading=heading, data={"key": key, "levels": LEVELS, "studies": studies}
    )
    out.mkdir(parents=True, exist_ok=True)
    path = out / "review.html"
    path.write_text(html, encoding="utf-8", errors="backslashreplace")
    return path


def _most_doubtful_first(card: dict[str, Any]) -> tuple[int, float, str]:
    picks = card["picks"]
    doubt = min((DOUBT[pick["status"]] for pick in picks), default=DOUBT["failed"])
    known = [pick["confidence"] for pick in picks if pick["confidence"] is not None]
    return doubt if card["slices"] else UNREADABLE, min(known, default=1.0), card["name"]
