"""One study's pixels, each image decoded once."""

from midslice.discs.locate import AXIAL_MM, SAGITTAL_MM
from midslice.errors import InputError, TransientError, attempt
from midslice.imaging.plane import Plane
from midslice.scans.load import load_image
from midslice.scans.study import Image

_OWN_SIZE = 0.0
_GLANCE_MM = 4.0
_SIZES = (_OWN_SIZE, SAGITTAL_MM, AXIAL_MM, _GLANCE_MM)


class ImageCache:
    def __init__(self) -> None:
        self._loaded: dict[tuple[Image, float | None], Plane | InputError] = {}

    def __call__(self, image: Image, coarsest_mm: float | None = None) -> Plane:
        """The exact pixels, or with `coarsest_mm` a preview, as `load_image` gives them."""
        if (image, coarsest_mm) not in self._loaded:
            loaded = attempt(load_image, image, coarsest_mm)
            self._loaded[image, coarsest_mm] = loaded
            if isinstance(loaded, Plane) and loaded.shape == image.shape:
                self._loaded.setdefault((image, _OWN_SIZE), loaded)
        loaded = self._loaded[image, coarsest_mm]
        if isinstance(loaded, InputError):
            raise loaded
        return loaded

    def glance(self, image: Image) -> Plane:
        """At whichever resolution is quickest, to learn whether the image is sound."""
        return self(image, next((mm for mm in _SIZES if (image, mm) in self._loaded), _GLANCE_MM))

    def preview(self, image: Image) -> Plane:
        """At the image's own resolution. It is not kept, as a page shows a whole study once."""
        kept = self._loaded.get((image, _OWN_SIZE))
        return kept if isinstance(kept, Plane) else load_image(image, _OWN_SIZE)

    def has(self, image: Image) -> bool:
        return any(isinstance(self._loaded.get((image, mm)), Plane) for mm in _SIZES)

    @property
    def failures(self) -> dict[Image, InputError]:
        loaded = self._loaded.items()
        return {image: error for (image, _), error in loaded if isinstance(error, InputError)}

    @property
    def had_passing_failure(self) -> bool:
        """If so, another try may give another result."""
        return any(isinstance(error, TransientError) for error in self.failures.values())
