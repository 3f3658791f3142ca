"""Compares what headers say of a patient, whatever its spelling or padding."""

import hashlib
import re
import unicodedata

from midslice.scans.readers.archives import without_archive_endings

_PLACEHOLDER = re.compile(
    r"[\W_0x]*|anon(ym[a-z]*)?([\W_]*(id|patient|name|anon(ym[a-z]*)?))?|unknown|none|null|n/?a"
    r"|removed|redacted|de-?identified|(no|patient)?[\W_]*(id|name)|patient|dummy",
    re.IGNORECASE,
)
_PATIENT_LIKE = re.compile(
    r"\d{1,7}|(p|pt|id|pat|patient|sub|subj|subject|case)([\W_]*\d+|[\W_]+\w+)", re.IGNORECASE
)


def is_patient_like(folder: str) -> bool:
    """Whether a folder is named as 0007 and sub-07 are."""
    return bool(_PATIENT_LIKE.fullmatch(without_archive_endings(folder)))


def is_placeholder(text: str) -> bool:
    """Whether it is empty, or what an anonymiser writes for everyone."""
    return bool(_PLACEHOLDER.fullmatch(text.strip(" ^")))


def id_key(patient_id: str) -> str:
    """Equal for PAT-007, pat007 and pat 7, but not for 1-23 and 12-3. Empty for a placeholder."""
    if is_placeholder(patient_id):
        return ""
    pieces = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", patient_id).casefold())
    return " ".join(piece.lstrip("0") or "0" for piece in pieces)


def name_digest(name: str) -> str:
    """Equal whatever the name's letter case, accents, separators and order."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
    )
    words = re.findall(r"[^\W_]+", letters.casefold())
    return "" if is_placeholder(name) else _digest(" ".join(sorted(words)))


def birth_digest(date: str) -> str:
    return _digest(re.sub(r"\D", "", date).lstrip("0"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16] if text else ""
