"""Find each study's discs on its sagittal series, and place them among its axial slices."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from midslice.datasets.cohort import CohortStudy, SliceCohort, StoredImage
from midslice.discs.locate import AXIAL_MM, SAGITTAL_MM, locate_discs
from midslice.errors import InputError, TransientError
from midslice.imaging.plane import Plane
from midslice.scans.load import load_plane
from midslice.selection.evidence import Sagittal
from midslice.stages.ingest.user_files import UserFiles
from midslice.stages.register.found_discs import discs_record
from midslice.stages.register.jobs import FindDiscs
from midslice.stages.register.planes import share_of
from midslice.stages.work import Unit, Work


def run(job: FindDiscs, work: Work) -> None:
    studies = share_of(SliceCohort.read(job.cohort.file()).items, job.shard)
    units = work.missing(
        Unit(study.name, [study.sagittal, [one.t2 for one in study.slices]], study)
        for study in studies
        if study.sagittal
    )
    if not units:
        return
    files = UserFiles(job.data)

    def readable(images: Iterable[StoredImage], coarsest_mm: float) -> list[Plane]:
        planes = []
        for image in images:
            try:
                planes.append(load_plane(files.path(image.digest), image.frame, coarsest_mm))
            except TransientError:
                raise
            except InputError:
                continue
        return planes

    def find(study: CohortStudy) -> bytes:
        series = list(filter(None, (readable(one, SAGITTAL_MM) for one in study.sagittal)))
        axial = readable((one.t2 for one in study.slices), AXIAL_MM)
        if not (found := locate_discs(axial, series, lambda plane, _mm: plane)):
            return discs_record(None, None)
        sagittal = Sagittal(*found)
        return discs_record(sagittal, _through_the_discs(series[sagittal.spine.series], sagittal))

    work.compute(units, find)


def _through_the_discs(series: list[Plane], sagittal: Sagittal) -> Plane:
    """The slice for the report's pictures, moved to where the axial slices see its anatomy."""
    middle = np.mean([disc.centre for disc in sagittal.spine.discs.values()], axis=0)
    plane = min(series, key=lambda one: abs((middle - one.origin) @ one.normal))
    x, y, z = np.add(plane.origin, sagittal.movement.shift).tolist()
    return replace(plane, origin=(x, y, z))
