"""Fit each repeat's reducer on its training patients. Rankings and projections are stored."""

from midslice.errors import InputError
from midslice.records import record_bytes
from midslice.reduction.folds import fit_reduction
from midslice.stages.experiment import Experiment, FeatureSet
from midslice.stages.reduce.jobs import Reduce
from midslice.stages.work import Unit, Work


def run(job: Reduce, work: Work) -> None:
    experiment = Experiment(job)
    features = FeatureSet(experiment.images, job.features, job.backbone)
    inputs = [experiment.images.key, features.key]
    units = work.missing(Unit(f"repeat {n + 1}", [inputs, n], n) for n in job.repeats)
    if not units:
        return
    matrix = features.matrix

    def fit(number: int) -> bytes:
        repeat = experiment.repeat(job.protocol, number)
        try:
            fitted = fit_reduction(job.recipe, matrix, repeat.labels, repeat.split, repeat.seed)
        except (InputError, ValueError, ArithmeticError) as error:
            return record_bytes({"failure": f"The reducer failed: {error}"})
        metadata = {name: value for name, value in vars(fitted).items() if name != "arrays"}
        return record_bytes(metadata, fitted.arrays)

    work.compute(units, fit)
