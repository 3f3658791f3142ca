"""Search each learner's settings on a repeat's training patients, then score its test set."""

from midslice.evaluation.predictions import Combination
from midslice.learners.base import FitFailed
from midslice.records import read_arrays, read_metadata
from midslice.reduction.folds import Reduction
from midslice.search.frozen import search_learner
from midslice.stages.experiment import Experiment, FeatureSet
from midslice.stages.predictions import failure_record, predictions_record
from midslice.stages.search.jobs import Search
from midslice.stages.work import Unit, Work


def run(job: Search, work: Work) -> None:
    experiment = Experiment(job)
    features = FeatureSet(experiment.images, job.features, job.backbone)
    stored = job.reductions.files()
    reductions = {number: stored.get(f"repeat {number + 1}") for number in job.repeats}
    inputs = [experiment.images.key, features.key]
    rows = [
        Combination(job.protocol, "features", job.backbone, job.reducer, name)
        for name in job.learners
    ]
    units = work.missing(
        Unit(row.unit_name(n), [inputs, path, n, row.learner, job.learners[row.learner]], (row, n))
        for n, path in reductions.items()
        for row in rows
    )
    if not units:
        return
    matrix = features.matrix
    for name in {unit.task[0].learner for unit in units}:
        job.learners[name].load()  # Once, for all workers.

    def search(task: tuple[Combination, int]) -> bytes:
        row, number = task
        reduction = Reduction([matrix.shape[1]])
        if path := reductions[number]:
            if "failure" in (metadata := read_metadata(path)):
                return failure_record(row, number, metadata["failure"])
            reduction = Reduction(**metadata, arrays=read_arrays(path))
        repeat = experiment.repeat(job.protocol, number)
        try:
            found = search_learner(
                job.learners[row.learner],
                reduction.view(matrix),
                reduction.lengths,
                repeat.labels,
                repeat.split,
                job.evaluations,
                repeat.seed,
            )
        except FitFailed as error:
            return failure_record(row, number, error)
        return predictions_record(row, number, found, capped=reduction.capped)

    work.compute(units, search, timed=True)
