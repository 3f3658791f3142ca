"""Read each slice's offset from a mid-height, once a repeat, for all methods to share."""

from midslice.records import record_bytes
from midslice.selection.studies import Offsets
from midslice.stages.evaluate.jobs import FitOffsets
from midslice.stages.experiment import Experiment
from midslice.stages.work import Unit, Work


def run(job: FitOffsets, work: Work) -> None:
    experiment = Experiment(job)
    key = [experiment.images.key, experiment.images.studies_key]
    units = work.missing(Unit(f"offsets {n + 1}", [key, n], n) for n in range(job.repeats))
    if not units:
        return
    offsets = Offsets(experiment.images)

    def read(number: int) -> bytes:
        repeat = experiment.repeat("patient", number)
        return record_bytes({}, {"offsets": offsets.learn(repeat.split.train, repeat.seed)[1]})

    work.compute(units, read)
