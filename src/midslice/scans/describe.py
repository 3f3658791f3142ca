"""A study as `inspect --json` prints it. This names the user's files, so it is not for sharing."""

from typing import Any

from midslice.scans.study import Image, SlicePair, Study


def as_json(study: Study) -> dict[str, Any]:
    return {
        "study": study.name,
        "pseudonym": study.pseudonym,
        "patient": study.patient,
        "status": study.status,
        "reason": study.reason,
        "notes": study.notes,
        "scanner": study.scanner,
        "synthetic": study.synthetic,
        "slices": [_slice(pair) for pair in study.slices],
        "skipped": [{"path": str(file.path), "reason": file.reason} for file in study.skipped],
    }


def _slice(pair: SlicePair) -> dict[str, Any]:
    place = {"position_mm": round(pair.position_mm, 3), "slab": pair.slab}
    return _image("t1", pair.t1) | _image("t2", pair.t2) | place


def _image(name: str, image: Image | None) -> dict[str, Any]:
    return {
        f"{name}_file": image and str(image.path),
        f"{name}_frame": image and image.frame_number,
        f"{name}_series": image and image.series_number,
        f"{name}_instance": image and image.instance_number,
    }
