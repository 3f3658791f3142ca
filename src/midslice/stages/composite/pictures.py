"""The composite stage of plain pictures: decode and preprocess each, once."""

from midslice.datasets.cohort import PatientPictures, PictureCohort
from midslice.errors import InputError, TransientError
from midslice.stages.composite.image_record import image_record
from midslice.stages.composite.jobs import PreparePictures
from midslice.stages.ingest.picture_source import loader
from midslice.stages.register.planes import share_of
from midslice.stages.work import Unit, Work


def run(job: PreparePictures, work: Work) -> None:
    items = share_of(PictureCohort.read(job.cohort.file()).items, job.shard)
    units = work.missing(
        Unit(item.name, [job.source.reader, [one.fingerprint for one in item.pictures]], item)
        for item in items
    )
    if not units:
        return
    load = loader(job.source, job.data)

    def prepare(item: PatientPictures) -> bytes:
        images, unusable = {}, {}
        for number, picture in enumerate(item.pictures):
            try:
                images[number] = job.preprocess.call(load(picture.fingerprint))
            except TransientError:
                raise
            except InputError as error:
                unusable[number] = str(error)
        return image_record(images, unusable=unusable)

    work.compute(units, prepare)
