"""Register two folders of slices, and write a picture of each pair."""

import zlib
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Literal, TypedDict

from PIL import Image as Pictures
from PIL.PngImagePlugin import PngInfo

from midslice import __version__
from midslice.batch.folder import check_apart, check_empty
from midslice.errors import InputError
from midslice.files import as_path
from midslice.imaging.composite import compose
from midslice.imaging.registration import align
from midslice.parallel import forked_map
from midslice.progress import shown_map
from midslice.scans.load import load_image
from midslice.scans.readers.slice_folders import pair_folders
from midslice.scans.study import Image
from midslice.tables import stamped, write_table

TABLE = "registration.csv"
ALONE = "It cannot be read, or the other folder has no slice at its position."
UNLIKE = (
    "The two images still do not match after registration, so T2 is aligned by its headers only."
)


class RegistrationRow(TypedDict, total=False):
    """A row of registration.csv. A slice that was not registered has no composite."""

    t1_file: str
    t2_file: str
    composite: str
    status: Literal["ok", "failed"]
    reason: str
    similarity: float
    shift_mm: float
    rotation_degrees: float


def composite(
    t1: Path | str,
    t2: Path | str,
    out: Path | str,
    method: Literal["fast", "paper"] = "fast",
    workers: int | None = None,
) -> list[RegistrationRow]:
    """Register each T2 slice to its T1 slice, and write the pair as one colour picture.

    Args:
        t1: A folder of T1 slices.
        t2: A folder of the matching T2 slices.
        out: A new folder for the pictures and registration.csv.
        method: `fast`, or `paper` for the registration of Natalia and colleagues (2022).
        workers: How many processes to use. With None, there is one for each core.

    Returns:
        The rows of registration.csv.

    Raises:
        InputError: The folders cannot be paired, or `out` is not empty.
    """
    t1, t2, out = as_path(t1), as_path(t2), as_path(out)
    check_apart(out, t1, t2)
    check_empty(out)
    pairs, only_t1, only_t2 = pair_folders(t1, t2, partial(forked_map, workers=workers))
    stems = Counter(first.path.stem for first, _ in pairs)
    out.mkdir(parents=True, exist_ok=True)

    def work(numbered: tuple[int, tuple[Image, Image]]) -> RegistrationRow:
        number, (first, second) = numbered
        stem = first.path.stem
        name = f"{stem}.png" if stems[stem] == 1 else f"{first.path.name}-{number}.png"
        row = RegistrationRow(t1_file=str(first.path), t2_file=str(second.path))
        return row | _register(first, second, method, out / name)

    rows = list(shown_map(work, list(enumerate(pairs, 1)), workers=workers, title="Pairs"))
    alone = RegistrationRow(status="failed", reason=ALONE)
    rows += [alone | {"t1_file": str(image.path)} for image in only_t1]
    rows += [alone | {"t2_file": str(image.path)} for image in only_t2]
    write_table(out / TABLE, *stamped(list(RegistrationRow.__annotations__), rows))
    return rows


def _register(t1: Image, t2: Image, method: Literal["fast", "paper"], png: Path) -> RegistrationRow:
    try:
        fixed, moving = load_image(t1), load_image(t2)
    except InputError as error:
        return RegistrationRow(status="failed", reason=str(error))
    alignment = align(fixed, moving, method)
    text = PngInfo()
    text.add_text("Software", f"midslice {__version__}")
    # For noisy images, run-length coding is both quicker and smaller than the default.
    picture = Pictures.fromarray(compose(fixed, moving, alignment))
    picture.save(png, compress_type=zlib.Z_RLE, pnginfo=text)
    return RegistrationRow(
        composite=png.name,
        status="failed" if alignment.failed else "ok",
        reason=UNLIKE if alignment.failed else "",
        similarity=round(alignment.similarity, 3),
        shift_mm=round(alignment.shift_mm, 3),
        rotation_degrees=round(alignment.rotation_degrees, 3),
    )
