"""The jobs that fetch pretrained weights, and pass the images through those networks."""

from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Literal

from midslice.backbones.catalogue import PINS, backbone_entry
from midslice.backbones.hardware import has_bfloat16
from midslice.plan.inventory import Inventory
from midslice.plan.jobs import Cost, Job, KeyedEntry, Local, Results
from midslice.schema import Schema
from midslice.settings.project import Settings
from midslice.stages.composite.jobs import PlannedImages

SECONDS_PER_IMAGE = 0.04

Precision = Literal["float32", "bfloat16"]


class Machine(Schema):
    """Where networks run, and where the user's files for them lie."""

    device: Literal["auto", "cpu", "cuda"]
    weights: dict[str, Path]
    source_photos: Path | None


class Backbone(Schema):
    name: str
    entry: KeyedEntry
    own_weights: str | None = None
    """The digest of the user's file, where one replaces the published weights."""
    pin: str | Results = Results()
    """The published weights' checksum, or the job that records it on their first use."""


class FetchWeights(Job):
    stage, module = "weights", "weights"

    backbone: Backbone
    machine: Local[Machine]


class PinWeights(Job):
    """Its result is versioned, so that a clone goes on with the same weights, or stops."""

    stage, module = "features", "pin"

    backbone: Backbone
    machine: Local[Machine]


class Extraction(Schema):
    backbone: Backbone
    size: int | None
    mirror: bool
    precision: Precision


class ExtractFeatures(Job):
    stage, module = "features", "run"

    images: Results
    extraction: Extraction
    machine: Local[Machine]


@dataclass(frozen=True)
class Networks:
    """The planned downloads and features, by backbone."""

    backbones: dict[str, Backbone]
    downloads: dict[str, FetchWeights]
    pins: list[PinWeights]
    features: dict[str, list[ExtractFeatures]]

    def features_of(self, backbone: str) -> dict[str, Results]:
        return {part: Results.of(*self.features[part]) for part in backbone.split("+")}


def machine(settings: Settings) -> Machine:
    return Machine(
        device=settings.compute.device,
        weights=settings.features.weights,
        source_photos=settings.guided.source_photos,
    )


def precision(settings: Settings) -> Precision:
    compute = settings.compute
    if compute.precision != "auto":
        return compute.precision
    return "bfloat16" if compute.device == "cuda" or has_bfloat16() else "float32"


def plan_features(settings: Settings, inventory: Inventory, images: PlannedImages) -> Networks:
    grid = settings.grid
    frozen = [p for b in grid.backbones for p in b.split("+") if "features" in grid.methods]
    trained = [variant.backbone for _, variant in settings.variants() if variant.pretrained]
    networks = Networks({}, {}, [], {})
    for name in dict.fromkeys([*frozen, *trained]):
        backbone = _backbone(settings, inventory, name)
        download = FetchWeights(title=name, backbone=backbone, machine=machine(settings))
        if not (backbone.own_weights or isinstance(backbone.pin, str)):
            pin = PinWeights(
                title=f"{name}, checksum",
                backbone=backbone,
                machine=download.machine,
                after=Results.of(download),
            )
            networks.pins.append(pin)
            backbone = backbone.model_copy(update={"pin": Results.of(pin)})
        networks.backbones[name], networks.downloads[name] = backbone, download
        if name in frozen:
            networks.features[name] = _extract(settings, images, backbone, download)
    return networks


def _backbone(settings: Settings, inventory: Inventory, name: str) -> Backbone:
    entry = backbone_entry(name)
    if own := settings.features.weights.get(name):
        digest = inventory.add(f"features.weights.{name}", own).digest
        return Backbone(name=name, entry=entry, own_weights=digest)
    pin = PINS.get(entry.options["name"])
    return Backbone(name=name, entry=entry, pin=pin.sha256 if pin else Results())


def _extract(
    settings: Settings, images: PlannedImages, backbone: Backbone, download: FetchWeights
) -> list[ExtractFeatures]:
    extraction = Extraction(
        backbone=backbone,
        size=settings.features.size,
        mirror=settings.features.mirror,
        precision=precision(settings),
    )
    count = ceil(images.count / len(images.parts))
    return [
        ExtractFeatures(
            title=f"{download.title}, {part.title}",
            images=Results.of(part),
            extraction=extraction,
            machine=download.machine,
            after=Results.of(images.check, download),
            cost=Cost(count * SECONDS_PER_IMAGE, count, 1500, uses_network=True),
        )
        for part in images.parts
    ]
