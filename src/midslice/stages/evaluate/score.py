"""Measure each repeat's predictions on its test patients."""

from pathlib import Path

from midslice.files import key_of
from midslice.records import read_arrays
from midslice.selection.studies import ScoredStudies
from midslice.stages.evaluate.jobs import ScoreMethod
from midslice.stages.experiment import Experiment
from midslice.stages.predictions import read_predictions, untested_result
from midslice.stages.register.found_discs import read_sagittal
from midslice.stages.work import Unit, Work


def run(job: ScoreMethod, work: Work) -> None:
    experiment = Experiment(job)
    images = experiment.images
    stored, fitted = job.predictions.files(), job.offsets.files()
    # Against labels that the finder made, its own picks would prove nothing.
    discs = {} if images.metadata.model_labelled else job.discs.files()
    sagittal, found = read_sagittal(discs), key_of([path.name for path in discs.values()])
    # A unit's name ends in its repeat.
    units = work.missing(
        Unit(name, [path, own, found], (path, own))
        for name, path in stored.items()
        for own in [fitted.get(f"offsets {name.split()[-1]}")]
    )

    def score(task: tuple[Path, Path | None]) -> bytes:
        path, offsets = task
        result = untested_result(path)
        if result.failure:
            return result.to_bytes()
        scores = read_predictions(path).scores
        repeat = experiment.repeat(result.combination.protocol, result.repeat)
        result = result.tested(images.labels, images.groups, scores, repeat.split)
        if offsets:
            studies = ScoredStudies(images, scores, read_arrays(offsets)["offsets"], sagittal)
            result = result.with_outcomes(studies.outcomes(repeat.split.test, repeat.seed))
        return result.to_bytes()

    work.compute(units, score)
