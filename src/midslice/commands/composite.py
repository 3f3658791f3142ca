"""Register two folders of slices, and write a picture of each pair."""

import zlib
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, Literal

from PIL import Image as Pictures

from midslice import __version__
from midslice.batch.folder import check_apart, check_empty
from midslice.errors import InputError
from midslice.imaging.composite import compose
from midslice.imaging.registration import align
from midslice.parallel import forked_map
from midslice.progress import shown_map
from midslice.scans.load import load_image
from midslice.scans.readers.slice_folders import pair_folders
from midslice.scans.study import Image
from midslice.tables import write_table

COLUMNS = (
    *("t1_file", "t2_file", "composite", "status", "reason"),
    *("similarity", "shift_mm", "rotation_degrees", "midslice_version"),
)
ALONE = "It cannot be read, or the other folder has no slice at its position."
UNLIKE = "The images stay unlike after registration, so T2 is aligned by its headers only."


def composite(
    t1: Path,
    t2: Path,
    out: Path,
    method: Literal["fast", "paper"] = "fast",
    workers: int | None = None,
) -> list[dict[str, Any]]:
    """Gives the rows of registration.csv. Raises InputError."""
    check_apart(out, t1, t2)
    check_empty(out)
    pairs, *alone = pair_folders(t1, t2, partial(forked_map, workers=workers))
    stems = Counter(first.path.stem for first, _ in pairs)
    out.mkdir(parents=True, exist_ok=True)

    def work(numbered: tuple[int, tuple[Image, Image]]) -> dict[str, Any]:
        number, (first, second) = numbered
        row = {"t1_file": str(first.path), "t2_file": str(second.path)}
        try:
            fixed, moving = load_image(first), load_image(second)
        except InputError as error:
            return {**row, "status": "failed", "reason": str(error)}
        alignment, stem = align(fixed, moving, method), first.path.stem
        name = f"{stem}.png" if stems[stem] == 1 else f"{first.path.name}-{number}.png"
        # For noisy images, this is both quicker and smaller than the default.
        Pictures.fromarray(compose(fixed, moving, alignment)).save(
            out / name, compress_type=zlib.Z_RLE
        )
        return {
            **row,
            "composite": name,
            "status": "failed" if alignment.failed else "ok",
            "reason": UNLIKE if alignment.failed else "",
            "similarity": round(alignment.similarity, 3),
            "shift_mm": round(alignment.shift_mm, 3),
            "rotation_degrees": round(alignment.rotation_degrees, 3),
        }

    rows = list(shown_map(work, list(enumerate(pairs, 1)), workers=workers, title="Pairs"))
    for column, images in zip(("t1_file", "t2_file"), alone, strict=True):
        rows += [{column: str(i.path), "status": "failed", "reason": ALONE} for i in images]
    stamped = (row | {"midslice_version": __version__} for row in rows)
    write_table(out / "registration.csv", COLUMNS, stamped)
    return rows
