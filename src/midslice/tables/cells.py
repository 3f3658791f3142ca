"""A cell's text, written so that a spreadsheet shows it as it is, and read back."""

import re
from decimal import Decimal
from numbers import Number

# What R, pandas, SAS, databases and spreadsheets write for an empty cell.
MISSING = ("na", "n/a", "n.a.", "#n/a", "nan", "<na>", "null", "\\n", ".", "?")
# A leading apostrophe makes a spreadsheet show the rest as text.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# How a table spells a byte of a file name that is not UTF-8.
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


def as_cell(value: object) -> str:
    """Valid UTF-8 that `read_table` turns back into the value, and that is never a formula."""
    text = "" if value is None else str(value).replace("\r", "\n")
    text = text.encode(errors="backslashreplace").decode()
    return f"'{text}" if not isinstance(value, Number) and _needs_apostrophe(text) else text


def whole_number(text: str) -> int | None:
    """The value of `7`, `0007`, a spreadsheet's `7.0` or R's `1e+05`; None for anything else."""
    if match := re.fullmatch(r"(\d{1,18})([.,]0{1,2})?", text):
        return int(match[1])
    if re.fullmatch(r"\d(\.\d{1,17})?[eE]\+(0?\d|1[0-7])", text) and Decimal(text) % 1 == 0:
        return int(Decimal(text))
    return None


def _needs_apostrophe(text: str) -> bool:
    """Whether it would be taken for a formula, or for an empty cell."""
    formula = _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return bool(formula) or text.lstrip("'").casefold() in MISSING


def from_cell(text: str) -> str:
    text = text.strip("\0").strip()
    if text.casefold() in MISSING:
        return ""
    if text.startswith("'") and _needs_apostrophe(text):
        text = text[1:].strip()
    return _ESCAPED_BYTE.sub(lambda byte: chr(int(byte[1], 16)), text) if "\\" in text else text
