"""`predict` beside dcm2niix's conversion of the same studies, which most other tools need first."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import nibabel
import numpy as np
from pydicom.uid import JPEG2000Lossless, RLELossless

import midslice
from benchmarks.cohorts import has_about_100_files, write_matching
from benchmarks.row import Row, timed, used_by
from midslice.arrays import Array
from tests.support.dicom_files import compress
from tests.support.projects import read_rows

PATIENTS, REPEATS = 6, 2


def measure() -> Iterator[Row]:
    if not shutil.which("dcm2niix"):
        print("Conversion: skipped, as dcm2niix is not installed.", file=sys.stderr)
        return
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if real := os.environ.get("MIDSLICE_REAL_STUDIES"):
            rsna, ge = Path(real, "train_images"), Path(real, "Lumbar")
            yield from _rows("Two real studies, RLE", rsna, sorted(rsna.iterdir()), scratch)
            yield from _rows("One real study, JPEG 2000", ge, [ge], scratch)
        else:
            print("Real studies: skipped, as MIDSLICE_REAL_STUDIES is not set.", file=sys.stderr)
        write_matching(plain := scratch / "plain", PATIENTS, has_about_100_files)
        for kind, syntax in {
            "uncompressed": "",
            "RLE": RLELossless,
            "JPEG 2000": JPEG2000Lossless,
        }.items():
            root = shutil.copytree(plain, scratch / kind)
            if syntax:
                compress(root, syntax)
            studies = sorted(root.glob("*/*/*"))
            alone, with_page = _rows(f"Synthetic, {kind}", root, studies, scratch)
            yield _beside_uncompressed(alone, root, plain) if syntax else alone
            yield with_page


def _rows(kind: str, root: Path, studies: list[Path], scratch: Path) -> Iterator[Row]:
    """Each time is the lower of two, since other work on the machine only adds to it."""
    new_folder = partial(mkdtemp, dir=scratch)

    def convert(gzip: str) -> tuple[float, str]:
        out = new_folder()
        command = "dcm2niix", "-z", gzip, "-f", "%j_%s", "-o", out
        return sum(used_by(*command, study).seconds for study in studies) / len(studies), out

    def pick(review: bool) -> tuple[float, str]:
        out = new_folder()
        _, seconds = timed(lambda: midslice.predict(root, out, review=review, workers=1))
        return seconds / len(studies), out

    pick(review=True)  # Loads the libraries and the finder.
    runs = [(convert("i"), convert("n"), pick(False), pick(True)) for _ in range(REPEATS)]
    (gzipped, nifti), (bare, _), alone, with_page = map(min, zip(*runs, strict=True))
    (seconds, out), (page_seconds, page_out) = alone, with_page
    agreement, agrees = _check(root, Path(out), set(_slices(Path(nifti))))
    without_gzip = f"dcm2niix takes {bare:.2f} s without gzip"
    yield Row(f"{kind}, `--no-review`", gzipped, seconds, 10, agreement, agrees, without_gzip)
    same = read_rows(Path(out, "selections.csv")) == read_rows(Path(page_out, "selections.csv"))
    agreement = "The same picks" if same else "Other picks"
    yield Row(f"{kind}, with the review page", gzipped, page_seconds, 3, agreement, same)


def _beside_uncompressed(row: Row, root: Path, plain: Path) -> Row:
    own, expected = (
        [
            (pick.slice, pick.status)
            for study in midslice.read_studies(folder, workers=1)
            for pick in midslice.pick(study)
        ]
        for folder in (root, plain)
    )
    same = own == expected
    words = f"{'the same' if same else 'not the same'} picks as uncompressed"
    return replace(row, agreement=f"{row.agreement}; {words}", agrees=row.agrees and same)


def _check(root: Path, out: Path, converted: set[int]) -> tuple[str, bool]:
    """The picked images must be among dcm2niix's, and the synthetic ones beside their labels."""
    picked = {
        (row["study"], row["level"]): row
        for row in read_rows(out / "selections.csv")
        if row["t2_file"]
    }
    images = [
        pick.image
        for study in midslice.read_studies(root, workers=1)
        for pick in midslice.pick(study)
        if (study.name, pick.level) in picked
    ]
    same = sum(_fingerprint(image) in converted for image in images)
    text, agrees = (
        f"{same} of {len(picked)} picked images equal dcm2niix's",
        0 < same == len(picked),
    )
    if (table := root / "labels-five-levels.csv").exists():
        labels = {row["slice"] for row in read_rows(table)} - {"none"}
        exact = len(
            {root / name for name in labels} & {root / row["t2_file"] for row in picked.values()}
        )
        text += f"; exact for {exact} of {len(labels)} discs"
        agrees &= exact >= 0.8 * len(labels)
    return text, agrees


def _slices(folder: Path) -> Iterator[int]:
    for path in folder.glob("*.nii.gz"):
        volume = np.atleast_3d(nibabel.load(path).get_fdata())
        yield from map(_fingerprint, np.moveaxis(volume, 2, 0))


def _fingerprint(pixels: Array) -> int:
    """The same however the image is flipped or transposed."""
    return hash(np.sort(pixels.astype(np.float32), axis=None).tobytes())
