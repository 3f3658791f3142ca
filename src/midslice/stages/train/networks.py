"""Run a method that trains a network, for one repeat or for the saved model."""

from collections.abc import Sequence
from pathlib import Path

from midslice.arrays import Array
from midslice.backbones.hardware import resolve_device
from midslice.datasets.image_set import ImageSet
from midslice.entries import Entry
from midslice.errors import located
from midslice.files import remove
from midslice.imaging.shrink import shrink
from midslice.pictures.files import find_pictures, load_picture
from midslice.plan.inventory import check_unchanged
from midslice.plan.layout import SCRATCH
from midslice.stages.experiment import Repeat
from midslice.stages.features.jobs import Machine
from midslice.stages.features.weights import weights_of
from midslice.stages.train.jobs import NetworkRecipe
from midslice.training.task import Task, Trained


class NetworkRun:
    def __init__(self, images: ImageSet, recipe: NetworkRecipe, machine: Machine) -> None:
        self.images, self.recipe = images, recipe
        self.method = recipe.method.load()
        self.device = resolve_device(machine.device)
        self.weights = weights_of(recipe.backbone, machine) if recipe.backbone else None
        self.photos = _photos(recipe.photos, machine.source_photos)

    def train(self, repeat: Repeat, result: Path, cross_validate: bool = False) -> Trained:
        """Checkpoints are kept under the name of the result that they lead to."""
        scratch = SCRATCH / result.stem
        scratch.mkdir(parents=True, exist_ok=True)
        images = self.images
        task = Task(
            images,
            repeat.labels,
            images.classes,
            repeat.split,
            repeat.seed,
            self.device,
            self.recipe.precision,
            scratch,
            self.weights,
            self.photos,
            cross_validate,
        )
        trained: Trained = self.method.run(task, self.recipe.variant)
        remove(scratch)
        return trained


def _photos(planned: str | Entry | None, folder: Path | None) -> Sequence[Array]:
    if isinstance(planned, Entry):
        return list(planned.call(0))
    if planned is None or folder is None:
        return []
    photos = []
    for path in find_pictures(folder):
        with located(path):
            photos.append(shrink(load_picture(path)))
    check_unchanged(folder, planned)
    return photos
