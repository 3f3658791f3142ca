"""One study as the review page needs it: two pictures on disk, and plain JSON."""

import hashlib
import json
import math
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import PIL.Image

from midslice.errors import InputError
from midslice.imaging.plane import Plane
from midslice.review import thumbnails
from midslice.scans.axial import Axial, SlicePair
from midslice.scans.choose import choose_sagittal
from midslice.scans.load import load_image
from midslice.scans.study import Image, Study
from midslice.selection.picks import Pick
from midslice.tables import as_cell

FOLDER = "review"
JPEG_QUALITY = 80


def write_card(
    study: Study,
    axial: Axial,
    picks: Sequence[Pick],
    out: Path,
    planes: Sequence[Plane | None] | None = None,
    *,
    root: Path,
    in_training: bool = False,
) -> dict[str, Any]:
    """Write the study's pictures under `out/review`, and return its card for `write_page`.

    `planes` are the T2 planes already loaded, one a slice; what is missing is loaded here.
    Labels name files relative to `root`. A study `in_training` is never drawn for an audit.
    """
    root = root.parent if root.is_file() else root
    loaded = [
        plane or _load(pair.shown)
        for pair, plane in zip(axial.slices, planes or [None] * len(axial.slices), strict=True)
    ]
    sides = choose_sagittal(study, axial) if axial.slices else []
    sagittal = _load(sides[0].images[len(sides[0].images) // 2]) if sides else None
    if sagittal:
        sagittal = thumbnails.upright(sagittal)
    card: dict[str, Any] = {
        "name": study.name,
        "cell": _cell(study.name),
        "pseudonym": study.pseudonym,
        "scanner": study.scanner,
        "synthetic": study.synthetic,
        "in_training": in_training,
        "reason": "" if axial.slices or not picks else picks[0].reason,
        "notes": list(study.notes),
        "picks": [asdict(_plain(pick)) for pick in picks],
        "slices": [
            _slice(pair, root, sagittal, study.has_geometry, readable=plane is not None)
            for pair, plane in zip(axial.slices, loaded, strict=True)
        ],
    }
    # The browser keeps reviews under this key, so it covers all that a review is a review of.
    judged = [(pick["level"], pick["slice"], pick["candidate"]) for pick in card["picks"]]
    key = hashlib.sha256(json.dumps([study.name, card["slices"], judged]).encode())
    if loaded:
        sheet = thumbnails.sheet(loaded)
        key.update(sheet.reduce(16).tobytes())
        card["sheet"] = {
            "source": _save(sheet, out, f"{study.pseudonym}-axial"),
            "columns": thumbnails.sheet_columns(len(loaded)),
        }
    if sagittal:
        picture = thumbnails.picture(sagittal, thumbnails.SAGITTAL_PIXELS)
        width, height = thumbnails.size_mm(sagittal)
        card["sagittal"] = {
            "source": _save(picture, out, f"{study.pseudonym}-sagittal"),
            "width": round(width, 1),
            "height": round(height, 1),
        }
    return card | {"key": key.hexdigest()[:20]}


def _load(image: Image) -> Plane | None:
    try:
        return load_image(image)
    except InputError:
        return None


def _plain(pick: Pick) -> Pick:
    """With only numbers that JSON can hold: a NaN would stop the whole page from loading."""
    confidence = math.nan if pick.confidence is None else float(pick.confidence)
    return replace(
        pick,
        slice=None if pick.slice is None else int(pick.slice),
        candidate=None if pick.candidate is None else int(pick.candidate),
        confidence=round(confidence, 4) if math.isfinite(confidence) else None,
    )


def _slice(
    pair: SlicePair, root: Path, sagittal: Plane | None, has_geometry: bool, readable: bool
) -> dict[str, Any]:
    image = pair.shown
    file = Path(os.path.relpath(image.path, root)).as_posix()
    if "/" not in file:
        file = f"./{file}"  # or a file called 0005 would be read as a slice number
    entry: dict[str, Any] = {"cell": _cell(file), "slab": pair.slab}
    if image.frame_number:
        entry["frame"] = image.frame_number
    if has_geometry:
        entry["mm"] = round(pair.position_mm, 1)
    if has_geometry and sagittal:
        entry["line"] = thumbnails.cut_line(sagittal, pair, image.shape[0] * image.spacing[0])
    if not readable:
        entry["unreadable"] = True
    return entry


def _cell(text: str) -> str:
    """As `write_table` would write it."""
    return as_cell(text).encode(errors="backslashreplace").decode()


def _save(picture: PIL.Image.Image, out: Path, name: str) -> str:
    source = f"{FOLDER}/{name}.jpg"
    (out / FOLDER).mkdir(parents=True, exist_ok=True)
    picture.save(out / source, quality=JPEG_QUALITY)
    return source
