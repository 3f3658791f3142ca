"""What an image shows: T1, T2, another weighting, or something to skip.

ScanOptions is never consulted: the public data set says fat saturation where fat is bright.
"""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from midslice.scans.header import Acquisition
from midslice.scans.study import Weighting
from midslice.settings.reading import Reading

T1_MAX_REPETITION_MS = 1200
T1_MAX_ECHO_MS = 35
T2_MIN_REPETITION_MS = 1000
T2_MIN_ECHO_MS = 60
PROTON_DENSITY_MIN_REPETITION_MS = 1800
T1_FLAIR_INVERSION_MS = (500, 1400)

LOCALISER = "localiser"


class Kind(NamedTuple):
    weighting: Weighting = "other"
    skip: str = ""
    """Why the image is of no use."""
    caveat: str = ""
    preferred: bool = False
    included: bool = False


def _words(pattern: str) -> re.Pattern[str]:
    """Matches between non-letters, since descriptions join their words with underscores."""
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


_COMPUTED = {"MIP", "PROJECTION IMAGE", "T1 MAP", "T2 MAP"}
_DIXON_IN_PHASE = {"IN_PHASE", "IP"}
_DIXON_PARTS = {"WATER", "FAT", "OPP_PHASE", "OUT_PHASE", "OUT_OF_PHASE", "OP", "W", "F"}
_NOT_MAGNITUDE = {"P", "PHASE", "PHASE MAP", "R", "REAL", "I", "IMAGINARY"}
_POSITION_DISPLAY = _words(r"pos[ _]?disp")
_LOCALISER = _words(r"locali[sz]er|loc|\w*scout|survey|3[ -]?pl(ane)?|calibration")
_INVERSION = _words(r"stir|tirm|flair|ir")
_GRADIENT = _words(r"trufi|ciss|fiesta|medic|merge|[mb]?ffe|gre|vibe|lava|t2[ _]?star|t2\*")
_DIFFUSION = _words(
    r"dwi?|dti|e?adc|diff|diffusion|dwibs|tracew?|resolve|b ?[=-]? ?[1-9]\d{2,3}(?!\d)"
)
_DIXON = _words(r"m?dixon|ideal|flex")
# The W of T2W is no water.
_DIXON_PART = _words(r"(?<!t[12])w|f|water|fat|opp|op|out[ _]?(of[ _])?phase|opp[ _]?phase")
_CONTRAST = re.compile(r"\+ ?c(?![a-z])|(?<![a-z])c ?\+", re.IGNORECASE)
_CONTRAST_WORD = _words(r"post|gd|gad\w*|ce|km|contrast")
_NO_CONTRAST = _words(r"pre|non|without|no|none|wo|w/o")
_FAT_SUPPRESSED = _words(r"fs|f(at)?[ _-]?(sat|sup\w*)|chem[ _]?sat|spir|spair")
_NOT_SUPPRESSED = _words(r"(no|non|without|wo|w/o)[ _-]*(fs|f(at)?[ _-]?(sat|sup\w*))")
# Phrases that hold the words for contrast or for a part of Dixon, and mean neither.
_SURGERY = _words(r"(post|pre)[ _-]*(op|operative|surg\w*)")
_WITH = _words(r"w/o?|w[ _]o|w[ _](?=con|gad)")
_IN_PHASE = _words(r"in[ _-]?phase|ip")
_NAMED: dict[Weighting, re.Pattern[str]] = {
    "t1": re.compile(r"t1(?!\d)", re.IGNORECASE),
    "t2": re.compile(r"t2(?!\d)", re.IGNORECASE),
}
_LEVEL = _words(r"[ls] ?\d([ /_-]*[ls]?\d)?|upper|lower|sup|inf|repeat|rpt")
_LUMBAR = _words(r"[ct]{0,2}l[ _-]?s?[ _-]?spine|\w*l[ou]mb\w*|lss|lws|whole")
_NON_LUMBAR = _words(
    r"[ct]{1,2}[ _-]?spine|cerv\w*|thora\w*|dorsal\w*|c[1-7][ /_-]+c[1-7]"
    r"|hws|bws|neck|brain|head|knee|shoulder|abdomen|pelvis|hip"
)


@lru_cache(maxsize=4096)
def classify(acquisition: Acquisition, description: str, folder: str, reading: Reading) -> Kind:
    """The settings decide first, then the acquisition values, the description and the folder."""
    types = _codes(acquisition.image_type)
    if acquisition.modality not in ("MR", ""):
        return Kind(skip="not an MR image")
    if acquisition.colour:
        return Kind(skip="colour image")
    if _POSITION_DISPLAY.search(description) or "POSDISP" in types:
        return Kind(skip="position display")
    caveat = _caveat(acquisition, description, types)
    skip = _useless(acquisition, description, types)
    other = skip or _other_weighting(acquisition, description, types)
    measured = "t1" if _is_t1_flair(acquisition, description) else _from_timing(acquisition)
    # A pattern of wildcards alone is no reason to use a localiser.
    weighting = _from_settings(description, reading, measured)
    if weighting and not (skip and _only_wildcards(reading, weighting)):
        caveat = f"usually skipped ({other})" if other else caveat
        return Kind(weighting, caveat=caveat, preferred=True, included=bool(other))
    if other:
        return Kind(skip=skip, caveat=other)
    if _is_t1_flair(acquisition, description):
        caveat = caveat or "T1 FLAIR"
    return Kind(
        measured or _from_name(description) or _from_name(folder) or "unknown", caveat=caveat
    )


def protocol(description: str) -> str:
    """Equal for series that differ only in the disc that they cover."""
    return re.sub(r"[\W_]", "", _LEVEL.sub("", description)).casefold()


def is_non_lumbar(*texts: str) -> bool:
    """By the first of the texts that names any part of the body."""
    for text in texts:
        if _LUMBAR.search(text):
            return False
        if _NON_LUMBAR.search(text):
            return True
    return False


def _useless(acquisition: Acquisition, description: str, types: set[str]) -> str:
    """Why no slice should be picked from the image, with or without a model."""
    if "LOCALIZER" in types or _LOCALISER.search(description):
        return LOCALISER
    if types & _COMPUTED:
        return "derived image"
    if types & _NOT_MAGNITUDE:
        return "phase, real or imaginary image"
    planar = "EP" in _codes(acquisition.sequence) or (acquisition.b_value or 0) > 0
    if planar or types & {"DIFFUSION", "ADC", "TRACEW"} or _DIFFUSION.search(description):
        return "diffusion image"
    return ""


def _other_weighting(acquisition: Acquisition, description: str, types: set[str]) -> str:
    """What the image is, if it shows the anatomy and is no plain T1 or T2."""
    sequence = _codes(acquisition.sequence)
    dixon = _is_dixon(description, types)
    if dixon and _is_dixon_part(description, types):
        return "Dixon water, fat or opposed-phase image"
    # Even the in-phase Dixon image is marked as derived, and so is an archive's lossy copy.
    if "MPR" in types or ("DERIVED" in types and not dixon and not acquisition.lossy):
        return "derived image"
    if _is_inverted(acquisition, description) and not _is_t1_flair(acquisition, description):
        return "inversion-recovery image"
    if sequence & {"GR", "GRADIENT"} or _GRADIENT.search(description):
        return "gradient-echo image"
    return "proton-density image" if _is_proton_density(acquisition, description) else ""


def _codes(values: str) -> set[str]:
    return {value.strip(" \0") for value in values.split("\\")}


def _is_inverted(acquisition: Acquisition, description: str) -> bool:
    named = "IR" in _codes(acquisition.sequence) or _INVERSION.search(description)
    return bool(acquisition.inverted or named)


def _is_t1_flair(acquisition: Acquisition, description: str) -> bool:
    """GE's usual T1 at 3 T. STIR has a shorter inversion time, and T2 FLAIR a longer one."""
    if not _is_inverted(acquisition, description) or (acquisition.echo_ms or 0) >= T2_MIN_ECHO_MS:
        return False
    if acquisition.inversion_ms:
        return T1_FLAIR_INVERSION_MS[0] <= acquisition.inversion_ms <= T1_FLAIR_INVERSION_MS[1]
    return _from_name(description) == "t1" and "flair" in description.casefold()


def _is_dixon_part(description: str, types: set[str]) -> bool:
    """The image type decides. A description is shared by all four images, or is free text."""
    if types & (_DIXON_IN_PHASE | _DIXON_PARTS):
        return bool(types & _DIXON_PARTS)
    words = _WITH.sub("", _SURGERY.sub("", description))
    return bool(_DIXON_PART.search(words)) and not _IN_PHASE.search(words)


def _is_dixon(description: str, types: set[str]) -> bool:
    marks = {"DIXON"} | _DIXON_IN_PHASE | _DIXON_PARTS
    return bool(types & marks or _DIXON.search(description))


def _caveat(acquisition: Acquisition, description: str, types: set[str]) -> str:
    agent = acquisition.contrast_agent
    description = _SURGERY.sub("", _NOT_SUPPRESSED.sub("", description))
    named = _CONTRAST.search(description) or _CONTRAST_WORD.search(description)
    if (agent and not _NO_CONTRAST.search(agent)) or (
        named and not _NO_CONTRAST.search(description)
    ):
        return "post-contrast"
    if _is_dixon(description, types):
        return "Dixon"
    if acquisition.fat_suppressed or _FAT_SUPPRESSED.search(description):
        return "fat-suppressed"
    return "lossy-compressed" if acquisition.lossy else ""


def _from_settings(
    description: str, reading: Reading, measured: Weighting | None
) -> Weighting | None:
    """A loose pattern, such as "*ax*", never makes a T1 a T2, or a T2 a T1."""
    text = description.casefold()
    evident = measured or _from_name(description)
    # Brackets are common in descriptions, so only * and ? are special.
    named = {
        weighting
        for weighting, patterns in _patterns(reading).items()
        for pattern in map(str.casefold, patterns)
        if fnmatchcase(text, pattern.replace("[", "[[]"))
        and (pattern == text or weighting == _from_name(pattern) or evident in (None, weighting))
    }
    return named.pop() if len(named) == 1 else None


def _patterns(reading: Reading) -> dict[Weighting, tuple[str, ...]]:
    return {"t1": reading.t1_descriptions, "t2": reading.t2_descriptions}


def _only_wildcards(reading: Reading, weighting: Weighting) -> bool:
    return not "".join(_patterns(reading)[weighting]).strip("*?")


def _is_proton_density(acquisition: Acquisition, description: str) -> bool:
    repetition, echo = acquisition.repetition_ms, acquisition.echo_ms
    if repetition is None or echo is None or _is_t1_flair(acquisition, description):
        return False
    return repetition >= PROTON_DENSITY_MIN_REPETITION_MS and echo < T2_MIN_ECHO_MS


def _from_timing(acquisition: Acquisition) -> Weighting | None:
    repetition, echo = acquisition.repetition_ms, acquisition.echo_ms
    if echo and echo >= T2_MIN_ECHO_MS:
        return "t2" if repetition is None or repetition >= T2_MIN_REPETITION_MS else None
    if repetition and repetition <= T1_MAX_REPETITION_MS and (echo or 0) <= T1_MAX_ECHO_MS:
        return "t1"
    return None


def _from_name(text: str) -> Weighting | None:
    named = [weighting for weighting, pattern in _NAMED.items() if pattern.search(text)]
    return named[0] if len(named) == 1 else None
