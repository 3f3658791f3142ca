"""Bring a model of format 1 to format 2 as it is opened. It keeps its picks and its files."""

from typing import Any

from midslice.arrays import Arrays
from midslice.selection.terms import not_scanned

# Format 1 stored the weights as one vector: these terms, then one for each level.
TERMS_OF_FORMAT_1 = (
    *("mid_height", "mid_height_above", "mid_height_below", "nothing_above", "nothing_below"),
    *("offset", "offset_peak", "level", "level_nearby"),
    *("middle_of_odd_slab", "lower_middle_of_even_slab", "upper_middle_of_even_slab"),
    *("in_disc_slab", "expected_slab", "unusual_tilt", "unusual_distance", "same_disc_slab"),
)
RENAMED = {
    "familiar/": "out_of_distribution/",
    "gauge/": "offset_regressor/",
    "selector/calibration": "calibration",
    "selector/": "anatomy/",
}


def from_format_1(card: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    card, arrays = card | {"format": 2, "midslice": "0.1.0"}, dict(arrays)
    if "alexnet" in card["method"]["weights_sha256"]:
        card["method"] = card["method"] | {"own_sizes": {"alexnet": 224}}
    if card["kind"] == "slices":
        names = [*TERMS_OF_FORMAT_1, *map(not_scanned, card["classes"][:-1])]
        weights = dict(zip(names, arrays.pop("selector/weights").tolist(), strict=True))
        card["selection"] = {"axial": weights, "with_sagittal": None, "selects_near_ties": False}
        card["preprocessing"] = card["preprocessing"] | {"field_of_view_mm": None}
    return card, {_renamed(name): array for name, array in arrays.items()}


def _renamed(name: str) -> str:
    old = next((old for old in RENAMED if name.startswith(old)), None)
    return RENAMED[old] + name.removeprefix(old) if old else name
