"""The stored images of one study or patient."""

import hashlib
from collections.abc import Mapping

from midslice.arrays import Array
from midslice.files import KEY_DIGITS
from midslice.records import record_bytes
from midslice.schema import Schema


class StoredImages(Schema):
    """What became of an item's images, by their number in it."""

    contents: dict[int, str] = {}
    """A hash that each one shares with its copies."""
    blank: list[int] = []
    """These are identical without being anyone's copy."""
    unusable: dict[int, str] = {}
    unregistered: list[int] = []
    error: str = ""
    """Why the whole item is left out."""


def image_record(
    images: Mapping[int, Array],
    unusable: dict[int, str] | None = None,
    unregistered: list[int] | None = None,
    error: str = "",
    originals: Mapping[int, Array] | None = None,
) -> bytes:
    """Copies are told by `originals`, or else by the images themselves."""
    originals = originals or images
    stored = StoredImages(
        contents={
            number: hashlib.sha256(pixels.tobytes()).hexdigest()[:KEY_DIGITS]
            for number, pixels in originals.items()
        },
        blank=[number for number, pixels in originals.items() if pixels.min() == pixels.max()],
        unusable=unusable or {},
        unregistered=unregistered or [],
        error=error,
    )
    return record_bytes(stored, {str(number): image for number, image in images.items()})
