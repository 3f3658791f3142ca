"""Names as people type them: when two are the same, and when there is none."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from midslice.tables import whole_number

# What R, pandas, databases and spreadsheets write for an empty cell.
MISSING = ("", "na", "n/a", "#n/a", "nan", "<na>", "null", "?")


def is_given(cell: str) -> bool:
    return cell.casefold() not in MISSING


def name_key(name: str) -> str:
    """Equal for 0007 and 7, which spreadsheets confuse, and whatever the letter case."""
    number = whole_number(name)
    return folded(name) if number is None else str(number)


def folded(text: str) -> str:
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text)).casefold()


def usual_spellings(names: Sequence[str]) -> dict[str, str]:
    """For each name, the commonest way in which it is written."""
    counts = Counter(names)
    usual = {name_key(name): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    return {name: usual[name_key(name)] for name in counts}
