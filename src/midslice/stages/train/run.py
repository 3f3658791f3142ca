"""Train one variant of a network method in each repeat."""

from midslice.errors import InputError, TransientError
from midslice.evaluation.predictions import Combination
from midslice.stages.experiment import Experiment
from midslice.stages.predictions import failure_record, predictions_record
from midslice.stages.train.jobs import Train
from midslice.stages.train.networks import NetworkRun
from midslice.stages.work import Unit, Work


def run(job: Train, work: Work) -> None:
    experiment, variant = Experiment(job), job.recipe.variant
    row = Combination(job.protocol, job.recipe.name, variant.backbone, "", variant.learner)
    units = {n: Unit(row.unit_name(n), [experiment.images.key, n], n) for n in job.repeats}
    if not (missing := work.missing(units.values())):
        return
    network = NetworkRun(experiment.images, job.recipe, job.machine)
    work.say(f"on {network.device}")
    if network.device == "cuda":
        work.workers = 1

    def train(number: int) -> bytes:
        try:
            trained = network.train(
                experiment.repeat(job.protocol, number),
                work.path(units[number]),
                job.cross_validate,
            )
        except TransientError:
            raise
        except InputError as error:  # Such as divergence: these settings would fail again.
            return failure_record(row, number, error)
        return predictions_record(row, number, trained.predictions)

    work.compute(missing, train, timed=True)
