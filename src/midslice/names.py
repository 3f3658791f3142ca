"""Names as people type them: when two are the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from midslice.tables import whole_number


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


def unique_names(choices: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """For each key, the first of its names that no other key has, or else the key itself."""
    owners = Counter(name for names in choices.values() for name in set(map(name_key, names)))
    return {
        key: next((name for name in names if name and owners[name_key(name)] == 1), key)
        for key, names in choices.items()
    }
