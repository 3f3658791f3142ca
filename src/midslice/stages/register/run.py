"""Correct each pair's bias fields and align T2 with T1. Only the small results are stored."""

from midslice.arrays import Arrays
from midslice.datasets.cohort import CohortStudy, SliceCohort
from midslice.errors import InputError, TransientError
from midslice.imaging.registration import align
from midslice.records import prefixed, record_bytes
from midslice.stages.ingest.user_files import UserFiles
from midslice.stages.register.jobs import Register
from midslice.stages.register.planes import planes_of, share_of
from midslice.stages.work import Unit, Work


def run(job: Register, work: Work) -> None:
    method, studies = job.method, share_of(SliceCohort.read(job.cohort.file()).items, job.shard)
    # A study's image work depends on its files, and not on its labels.
    units = work.missing(Unit(s.name, [(one.t1, one.t2) for one in s.slices], s) for s in studies)
    if not units:
        return
    files = UserFiles(job.data)

    def register(study: CohortStudy) -> bytes:
        arrays: Arrays = {}
        try:
            for number, (t1, t2) in enumerate(planes_of(study, files)):
                arrays |= prefixed(number, align(t1, t2, method).to_arrays())
        except TransientError:
            raise
        except InputError as error:
            return record_bytes({"error": str(error)})
        return record_bytes({"error": ""}, arrays)

    work.compute(units, register)
