"""A few photographs before and after the retina crop, for the report."""

from midslice.arrays import Arrays
from midslice.errors import InputError, TransientError
from midslice.imaging.retina import crop_retina, without_border
from midslice.records import record_bytes
from midslice.stages.composite.jobs import SampleRetinas
from midslice.stages.ingest.picture_source import read_source
from midslice.stages.work import Work

SAMPLES = 5


def run(job: SampleRetinas, work: Work) -> None:
    arrays: Arrays = {}
    for picture in sorted(
        read_source(job.source, job.data), key=lambda picture: picture.fingerprint
    ):
        try:
            photograph, number = picture.load(), len(arrays) // 2
            arrays |= {
                f"Before/{number}": without_border(photograph),
                f"After/{number}": crop_retina(photograph),
            }
        except TransientError:
            raise
        except InputError:
            continue  # The index lists those with no retina.
        if len(arrays) == 2 * SAMPLES:
            break
    work.put("samples", record_bytes({}, arrays), ".safetensors")
