"""The images behind an audit's misses."""

from functools import lru_cache

import numpy as np

from midslice.audit.judging import Audit
from midslice.errors import InputError, attempt
from midslice.imaging.plane import Plane
from midslice.labels.matching import LabelledStudy
from midslice.report.misses import SliceView, Views
from midslice.scans.choose import choose_sagittal
from midslice.scans.load import load_image
from midslice.scans.study import Image


def views(audit: Audit) -> Views:
    studies = {name: one for name, one in audit.studies.items() if isinstance(one, LabelledStudy)}

    def axial(name: str, number: int) -> SliceView | None:
        if number < 0:
            return None
        pair = studies[name].axial.slices[number]
        if not (plane := _loaded(pair.shown)):
            return None
        return SliceView(plane.pixels, np.array(pair.centre), np.array(pair.normal))

    @lru_cache(maxsize=8)
    def sagittal(name: str) -> Plane | None:
        """The image nearest to the middle of the axial slices, from side to side."""
        labelled = studies[name]
        if not (series := choose_sagittal(labelled.study, labelled.axial)):
            return None
        middle = np.mean([pair.centre for pair in labelled.axial.slices], axis=0)
        return _loaded(min(series[0].images, key=lambda i: abs((middle - i.centre) @ i.normal)))

    return Views(axial, sagittal)


def _loaded(image: Image) -> Plane | None:
    plane = attempt(load_image, image)
    return None if isinstance(plane, InputError) else plane
