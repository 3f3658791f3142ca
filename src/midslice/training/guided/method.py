"""The `guided` method: fine-tune chosen layers of a pretrained network on chosen images."""

from dataclasses import replace
from functools import partial
from typing import cast

from torch import nn

from midslice.arrays import Arrays
from midslice.backbones.catalogue import backbone_entry
from midslice.backbones.network import build_network
from midslice.backbones.weights import fetch_weights
from midslice.errors import InputError
from midslice.settings.section import Variant
from midslice.training.guided.network import convolutions, transfer_network, without_blocks
from midslice.training.guided.records import (
    ClassifierShape,
    GuidedDetails,
    GuidedNetwork,
    GuidedOptions,
    PlainShape,
)
from midslice.training.guided.selection import ImageSelection, choose_layers
from midslice.training.inputs import View
from midslice.training.loop import Recipe
from midslice.training.plain import plain_network
from midslice.training.running import load_weights, make_scorer, weights_of
from midslice.training.task import Scorer, Task, Trained
from midslice.training.trainer import Trainer

# Four convolutions, each with its pooling, then flatten, dense, dropout and dense: 12 layers.
FILTERS, NEURONS = [32, 64, 128, 128], [128]


def run(task: Task, variant: Variant) -> Trained:
    return _transfer(task, variant) if variant.pretrained else _from_nothing(task, variant)


def restore(description: GuidedNetwork, weights: Arrays, device: str) -> Scorer:
    if "plain" in description:
        network = plain_network(**description["plain"], size=description["size"])
    else:
        backbone = build_network(backbone_entry(description["backbone"]), None, description["size"])
        network = transfer_network(backbone, (), **description["classifier"])
    load_weights(network, weights)
    return make_scorer(network, View(description["size"]), device, embedded_at=network[-1])


def _transfer(task: Task, variant: Variant) -> Trained:
    options = cast(GuidedOptions, variant.options)
    size = options["input_size"]
    entry = backbone_entry(variant.backbone)
    backbone = build_network(entry, fetch_weights(entry, task.weights_file), size)
    if not (layers := convolutions(backbone)):
        raise InputError(f"{variant.backbone} has no convolution layer for the guided method.")
    tuned, scores = choose_layers(layers, options, task.seed)
    selection = None
    if options.get("uses_source"):
        selection = ImageSelection(task, options, backbone, first=next(iter(layers.values())))

    rate = options["fine_tuning_rate"] if tuned else options["learning_rate"]
    classifier: ClassifierShape = {
        "classes": len(task.classes),
        "dropout": options["dropout"],
        "pace": options["learning_rate"] / rate,
    }
    trainer = Trainer(task, View(size), options["folds"])
    validated = trainer.validate(
        "transfer",
        partial(transfer_network, backbone, tuned, **classifier),
        Recipe(options["epochs"], options["batch_size"], "adam", rate),
        choose=selection.choose if selection else None,
    )
    network, predictions = trainer.finish(validated)
    assert isinstance(network, nn.Sequential)

    offered_to_final = task.split.folds[0].fit if options["folds"] == 1 else task.split.train
    details: GuidedDetails = {"options": options, "tuned": tuned, "layer_divergences": scores}
    predictions = replace(
        predictions,
        details=details,
        arrays=selection.record(offered_to_final) if selection else {},
    )
    description: GuidedNetwork = {
        "backbone": variant.backbone,
        "size": size,
        "classifier": classifier,
    }
    return Trained(predictions, description, weights_of(without_blocks(network)))


def _from_nothing(task: Task, variant: Variant) -> Trained:
    options = cast(GuidedOptions, variant.options)
    size = options["input_size"]
    plain = PlainShape(
        classes=len(task.classes), dropout=options["dropout"], filters=FILTERS, neurons=NEURONS
    )
    recipe = Recipe(options["epochs"], options["batch_size"], "adam", options["learning_rate"])
    trainer = Trainer(task, View(size), options["folds"])
    validated = trainer.validate("plain", partial(plain_network, **plain, size=size), recipe)
    network, predictions = trainer.finish(validated)
    details = GuidedDetails(options=options, tuned=[], layer_divergences=[])
    description = GuidedNetwork(plain=plain, size=size)
    return Trained(replace(predictions, details=details), description, weights_of(network))
