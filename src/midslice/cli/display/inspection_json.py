"""A study as `inspect --json` prints it."""

from pydantic import JsonValue

from midslice import __version__
from midslice.commands.inspect import Inspection
from midslice.scans.axial import SlicePair
from midslice.scans.study import Series


def described(one: Inspection) -> dict[str, JsonValue]:
    study, chosen = one.study, [*(one.axial.series if one.axial else []), *one.sagittal]
    return {
        "study": study.name,
        "pseudonym": study.pseudonym,
        "patient": study.patient,
        "status": "ok" if one.usable else "failed",
        "reason": one.no_axial,
        "model_lacks": one.model_lacks,
        "notes": [*one.notes],
        "scanner": study.scanner,
        "synthetic": study.synthetic,
        "series": [_series(series, series in chosen) for series in study.series],
        "slices": [_slice(pair) for pair in one.slices],
        "skipped": [
            {"path": str(file.path), "reason": file.reason, "unread": file.unread}
            for file in one.skipped
        ],
        "midslice": __version__,
    }


def _series(series: Series, chosen: bool) -> JsonValue:
    return {
        "number": series.number,
        "description": series.description,
        "orientation": series.orientation,
        "weighting": series.weighting,
        "body_part": series.body_part,
        "images": len(series.images),
        "chosen": chosen,
    }


def _slice(pair: SlicePair) -> JsonValue:
    row: dict[str, JsonValue] = {}
    for name, image in (("t1", pair.t1), ("t2", pair.t2), ("other", pair.other)):
        row[f"{name}_file"] = str(image.path) if image else None
        row[f"{name}_frame"] = image.frame_number if image else None
        row[f"{name}_series"] = image.series_number if image else None
        row[f"{name}_instance"] = image.instance_number if image else None
    return row | {"position_mm": round(pair.position_mm, 3), "slab": pair.slab}
