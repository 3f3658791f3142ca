"""Score pure noise under each protocol, to show how much of a figure is leakage."""

from midslice.evaluation.noise import noise_metrics
from midslice.evaluation.splits import Protocol
from midslice.records import record_bytes
from midslice.stages.evaluate.jobs import ScoreNoise
from midslice.stages.experiment import Experiment
from midslice.stages.work import Unit, Work

REPEATS = 3


def run(job: ScoreNoise, work: Work) -> None:
    experiment = Experiment(job)
    tasks = [(protocol, number) for protocol in job.protocols for number in range(REPEATS)]
    units = work.missing(
        Unit(f"noise {p} {n + 1}", [experiment.images.key, p, n], (p, n)) for p, n in tasks
    )

    def score(task: tuple[Protocol, int]) -> bytes:
        repeat = experiment.repeat(*task)
        metrics = noise_metrics(experiment.images.labels, repeat.split, repeat.seed)
        return record_bytes({"protocol": task[0], "metrics": metrics})

    work.compute(units, score)
