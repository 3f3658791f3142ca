"""The lumbar discs, and the ways in which people write them."""

import re

from midslice.errors import InputError

LEVELS = ("L1/L2", "L2/L3", "L3/L4", "L4/L5", "L5/S1")


def _spellings(level: str) -> list[str]:
    upper, lower = level.split("/")
    # The public data set calls the disc below L3 "D3".
    spellings = [upper + lower, "D" + upper[1]]
    return [*spellings, upper + lower[1]] if lower[0] == "L" else [*spellings, "L5S"]


LEVEL_SPELLINGS = {spelling: level for level in LEVELS for spelling in _spellings(level)}


def parse_level(text: str) -> str:
    """The entry of LEVELS for text such as `L4-L5`, `l4/5` or `D4`."""
    level = LEVEL_SPELLINGS.get(re.sub(r"[\W_]", "", text.upper()))
    if level is None:
        raise InputError(f"{text!r} is not a lumbar disc. Write one of {', '.join(LEVELS)}.")
    return level
