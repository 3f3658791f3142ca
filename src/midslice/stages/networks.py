"""Run a method that trains a network, for one repeat or for the saved model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from midslice.arrays import Array
from midslice.backbones.hardware import resolve_device
from midslice.errors import located
from midslice.imaging.shrink import shrink
from midslice.pictures.files import find_pictures, load_picture
from midslice.plan.inventory import check_unchanged
from midslice.plan.layout import SCRATCH
from midslice.plan.store import remove
from midslice.settings.section import Variant
from midslice.stages.experiment import Experiment, Repeat
from midslice.stages.job import RunningJob, Unit, thaw
from midslice.stages.weights import weights_of
from midslice.training.task import Task, Trained


class NetworkRun:
    def __init__(self, experiment: Experiment, recipe: Mapping[str, Any]) -> None:
        self.experiment, self.recipe, job = experiment, recipe, experiment.job
        self.method = thaw(recipe["method"]).load()
        self.device = resolve_device(job.local["device"])
        self.weights = recipe["backbone"] and weights_of(job, recipe["backbone"])
        self.photos = _photos(job, recipe["photos"]) if recipe["photos"] else []

    def train(self, unit: Unit, repeat: Repeat) -> Trained:
        scratch = SCRATCH / self.experiment.job.path(unit).stem
        scratch.mkdir(parents=True, exist_ok=True)
        images = self.experiment.images
        task = Task(
            images,
            repeat.labels,
            images.classes,
            repeat.split,
            repeat.seed,
            self.device,
            self.recipe["precision"],
            scratch,
            self.weights,
            self.photos,
        )
        trained: Trained = self.method.run(task, Variant(**self.recipe["variant"]))
        remove(scratch)
        return trained


def _photos(job: RunningJob, planned: Mapping[str, Any]) -> Sequence[Array]:
    if "synthetic" in planned:
        return list(thaw(planned["synthetic"]).call(0))
    folder = Path(job.local["source_photos"])
    photos = []
    for path in find_pictures(folder):
        with located(path):
            photos.append(shrink(load_picture(path)))
    check_unchanged(folder, planned["digest"])
    return photos
