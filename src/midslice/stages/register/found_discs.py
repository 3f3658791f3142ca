"""A study's sagittal discs, as the register stage stores them."""

from collections.abc import Mapping
from pathlib import Path

from midslice.imaging.grey import as_grey
from midslice.imaging.plane import Geometry, Plane
from midslice.records import read_arrays, read_metadata, record_bytes
from midslice.schema import Schema
from midslice.selection.evidence import Sagittal


class FoundDiscs(Schema):
    sagittal: Sagittal | None
    """None where no lumbar spine was seen."""
    picture: Geometry | None


def discs_record(sagittal: Sagittal | None, picture: Plane | None) -> bytes:
    arrays, geometry = {}, None
    if picture:
        arrays["pixels"] = as_grey(picture.pixels)
        directions = picture.row_direction, picture.column_direction
        geometry = Geometry(picture.spacing, picture.origin, *directions)
    found = FoundDiscs(sagittal=sagittal, picture=geometry)
    return record_bytes(found.model_dump(mode="json"), arrays)


def read_sagittal(files: Mapping[str, Path]) -> dict[str, Sagittal | None]:
    """By pseudonym, for each study that has a sagittal series."""
    return {name: _read(path).sagittal for name, path in files.items()}


def read_picture(path: Path) -> Plane | None:
    """The sagittal slice through the discs, from 0 to 255, placed among the axial slices."""
    geometry = _read(path).picture
    return geometry.with_pixels(read_arrays(path)["pixels"]) if geometry else None


def _read(path: Path) -> FoundDiscs:
    return FoundDiscs.model_validate(read_metadata(path))
