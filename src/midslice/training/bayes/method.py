"""The `bayes` method: fine-tune a pretrained network with given or searched hyperparameters."""

from dataclasses import replace
from functools import partial
from typing import cast

import torch

from midslice.arrays import Arrays
from midslice.backbones.catalogue import backbone_entry
from midslice.backbones.weights import fetch_weights
from midslice.entries import Hyperparameters
from midslice.evaluation.predictions import Trial
from midslice.settings.section import Variant
from midslice.training.bayes.augment import Augmentation
from midslice.training.bayes.maps import feature_maps
from midslice.training.bayes.network import count_parameters, load_backbone
from midslice.training.bayes.records import BayesDetails, BayesNetwork, BayesOptions
from midslice.training.bayes.search import search, winner
from midslice.training.frozen import learns
from midslice.training.inputs import View, batch_of
from midslice.training.loop import Hopeless, Recipe
from midslice.training.running import load_weights, make_scorer, weights_of
from midslice.training.task import Scorer, Task, Trained
from midslice.training.trainer import Trainer, Validated


def run(task: Task, variant: Variant) -> Trained:
    options = cast(BayesOptions, variant.options)
    view = View(options["input_size"], options["greyscale"])
    weights = fetch_weights(backbone_entry(variant.backbone), task.weights_file)
    backbone = load_backbone(variant.backbone, weights, view.size)
    trainer = Trainer(task, view, options["folds"])

    def attempt(
        number: int, hyperparameters: Hyperparameters, hopeless: Hopeless | None
    ) -> Validated:
        build = partial(backbone.network, hyperparameters, len(task.classes))
        return trainer.validate(
            f"trial-{number}", build, recipe(hyperparameters, options), hopeless=hopeless
        )

    if "search" in options:
        trials, tried = search(attempt, options["hyperparameters"], options["search"], task.seed)
    else:
        tried = [attempt(0, options["hyperparameters"], None)]
        trials = [Trial(options["hyperparameters"], tried[0].error)]
    chosen = winner(tried)
    network, predictions = trainer.finish(tried[chosen])
    assert isinstance(network, torch.nn.Sequential)

    # The last class, because the first is often the one with nothing to see.
    shown_row = int(task.split.train[task.labels[task.split.train].argmax()])
    details: BayesDetails = {
        "input_size": view.size,
        "parameters": {
            "backbone": count_parameters(backbone.early, backbone.late),
            "whole": count_parameters(network),
            "trained": count_parameters(*filter(learns, network)),
        },
        "chosen_trial": chosen,
        "epochs_run": [sum(len(history.curve) for history in t.histories) for t in tried],
        "shown_row": shown_row,
    }
    predictions = replace(
        predictions,
        hyperparameters=trials[chosen].hyperparameters,
        trials=trials,
        details=details,
        arrays=feature_maps(
            network, batch_of(trainer.images, torch.tensor([shown_row]), task.device)
        ),
    )
    description: BayesNetwork = {
        "backbone": variant.backbone,
        "input_size": view.size,
        "greyscale": view.greyscale,
        "classes": len(task.classes),
        "point": predictions.hyperparameters,
    }
    return Trained(predictions, description, {} if len(task.split.test) else weights_of(network))


def restore(description: BayesNetwork, weights: Arrays, device: str) -> Scorer:
    view = View(description["input_size"], description["greyscale"])
    backbone = load_backbone(description["backbone"], None, view.size)
    network = backbone.network(description["point"], description["classes"])
    load_weights(network, weights)
    return make_scorer(network, view, device, embedded_at=network[-1])


def recipe(hyperparameters: Hyperparameters, options: BayesOptions) -> Recipe:
    return Recipe(
        epochs=int(hyperparameters["epochs"]),
        batch_size=int(hyperparameters["batch_size"]),
        optimiser=str(hyperparameters["optimiser"]),
        learning_rate=float(hyperparameters["learning_rate"]),
        patience=options["patience"],
        augment=Augmentation(options["rotations"], options["crop"], options["brightness"]) or None,
    )
