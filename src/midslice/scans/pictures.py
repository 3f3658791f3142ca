"""Opens ordinary picture files within a size limit."""

import errno
from pathlib import Path
from warnings import catch_warnings

from PIL import Image, ImageOps

from midslice.errors import InputError, TransientError

MAX_PICTURE_PIXELS = 64_000_000
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")


def open_picture(path: Path) -> Image.Image:
    """Decoded and upright, with anything transparent on black. Errors do not name the file."""
    too_large = f"past the limit of {MAX_PICTURE_PIXELS // 10**6} megapixels"
    if not path.is_file():
        raise InputError("not a file that can be read")
    try:
        with catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as stored:
            if stored.width * stored.height > MAX_PICTURE_PIXELS:
                raise InputError(too_large)
            picture = ImageOps.exif_transpose(stored)
            if is_deep(picture):
                return picture
            if not picture.has_transparency_data:
                return picture.convert("RGB")
            black = Image.new("RGBA", picture.size, "black")
            return Image.alpha_composite(black, picture.convert("RGBA")).convert("RGB")
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except Exception as error:  # Pillow has no one error for a damaged file
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise TransientError.of(error) from error
        raise InputError("not a readable PNG, JPEG, TIFF, BMP or WebP picture") from error


def is_deep(picture: Image.Image) -> bool:
    """Whether it is grey with more than 8 bits. `open_picture` gives all others as RGB."""
    return picture.mode.startswith(("I", "F"))
