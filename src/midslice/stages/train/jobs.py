"""The jobs that train one variant of a network method, for a few repeats each."""

from collections.abc import Iterator
from itertools import product

from midslice.entries import Entry
from midslice.errors import InputError
from midslice.plan.inventory import Inventory
from midslice.plan.jobs import Cost, KeyedEntry, Local, Results, batches
from midslice.schema import Schema
from midslice.settings.project import Settings
from midslice.settings.section import Variant
from midslice.stages.composite.jobs import PlannedImages
from midslice.stages.features.jobs import Backbone, Machine, Networks, Precision, machine, precision
from midslice.stages.ingest.jobs import splitting
from midslice.stages.reduce.jobs import RepeatsJob, repeats_title
from midslice.training.catalogue import METHODS

REPEATS_PER_JOB = 5
# Rough seconds on one core, for 1,000 training images.
SECONDS = 300
SYNTHETIC_PHOTOS = Entry("midslice.phantom.textures:source_photos")


class NetworkRecipe(Schema):
    name: str
    method: KeyedEntry
    variant: Variant
    precision: Precision
    backbone: Backbone | None
    """None for a network that starts from random weights."""
    photos: str | KeyedEntry | None
    """The digest of the user's source photographs, or the simulator of such photographs."""


class Train(RepeatsJob):
    stage, module = "train", "run"

    recipe: NetworkRecipe
    cross_validate: bool
    """Whether it competes with other methods, and so must be validated on every fold."""
    machine: Local[Machine]


def plan_train(
    settings: Settings, inventory: Inventory, images: PlannedImages, networks: Networks
) -> Iterator[Train]:
    seconds, memory = SECONDS * images.thousands_in_training, 4000 + 0.6 * images.count
    for name, variant in settings.variants():
        downloads = [networks.downloads[variant.backbone]] if variant.pretrained else []
        recipe = NetworkRecipe(
            name=name,
            method=METHODS[name],
            variant=variant,
            precision=precision(settings),
            backbone=networks.backbones[variant.backbone] if downloads else None,
            photos=_photos(settings, inventory) if variant.options.get("uses_source") else None,
        )
        every = batches(range(settings.evaluation.repeats), REPEATS_PER_JOB)
        for protocol, repeats in product(settings.evaluation.protocols, every):
            title = f"{protocol} {name} {variant.backbone} {variant.learner}"
            yield Train(
                title=repeats_title(title, repeats),
                index=Results.of(images.index),
                splitting=splitting(settings),
                protocol=protocol,
                repeats=list(repeats),
                recipe=recipe,
                cross_validate=len(settings.grid.methods) > 1,
                machine=machine(settings),
                after=Results.of(images.check, *downloads),
                cost=Cost(len(repeats) * seconds, len(repeats), memory, uses_network=True),
            )


def _photos(settings: Settings, inventory: Inventory) -> str | Entry:
    if photos := settings.guided.source_photos:
        return inventory.add("guided.source_photos", photos).digest
    if settings.data.root is None:
        return SYNTHETIC_PHOTOS
    raise InputError(
        "guided.source_photos is null, and choosing images needs a folder of everyday "
        "photographs. Name one, or leave images, both and random-images out of guided.learners."
    )
