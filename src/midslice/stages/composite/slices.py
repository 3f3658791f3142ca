"""Make each pair's picture of T1, registered T2 and their difference."""

import numpy as np

from midslice.datasets.cohort import CohortStudy, SliceCohort
from midslice.imaging.alignment import Alignment
from midslice.imaging.composite import FIELD_OF_VIEW_MM, compose
from midslice.records import read_arrays, read_metadata, under
from midslice.stages.composite.image_record import image_record
from midslice.stages.composite.jobs import ComposeSlices
from midslice.stages.ingest.user_files import UserFiles
from midslice.stages.register.planes import planes_of, share_of
from midslice.stages.work import Unit, Work


def run(job: ComposeSlices, work: Work) -> None:
    aligned = job.alignments.files()
    studies = share_of(SliceCohort.read(job.cohort.file()).items, job.shard)
    units = work.missing(Unit(study.name, aligned[study.name], study) for study in studies)
    if not units:
        return
    files = UserFiles(job.data)

    def composites(study: CohortStudy) -> bytes:
        if error := read_metadata(aligned[study.name])["error"]:
            return image_record({}, error=error)
        arrays = read_arrays(aligned[study.name])
        images, originals, unregistered = {}, {}, []
        for number, (t1, t2) in enumerate(planes_of(study, files)):
            alignment = Alignment.from_arrays(under(number, arrays))
            images[number] = compose(
                t1, t2, alignment, FIELD_OF_VIEW_MM if study.has_geometry else None
            )
            # A conversion to NIfTI changes a composite slightly, but not the T2's values.
            originals[number] = np.sort(t2.pixels, axis=None)
            if alignment.failed:
                unregistered.append(number)
        return image_record(images, unregistered=unregistered, originals=originals)

    work.compute(units, composites)
