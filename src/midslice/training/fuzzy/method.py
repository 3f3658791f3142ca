"""The `fuzzy` method: size a CNN on validation accuracy, and keep the best network tried."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import cast

from midslice.arrays import Arrays
from midslice.entries import Hyperparameters, Integer, Space
from midslice.evaluation.predictions import Trial
from midslice.search.bayes import best_trial, minimise, random_search
from midslice.settings.section import Variant
from midslice.training.fuzzy.inference import System
from midslice.training.fuzzy.records import FuzzyDetails, FuzzyNetwork, FuzzyOptions, Rules
from midslice.training.fuzzy.sizing import Layer, size_by_rules, sized_layers
from midslice.training.inputs import View
from midslice.training.loop import Recipe
from midslice.training.plain import plain_network
from midslice.training.running import load_weights, make_scorer, weights_of
from midslice.training.task import Scorer, Task, Trained
from midslice.training.trainer import Trainer, Validated


def run(task: Task, variant: Variant) -> Trained:
    options = cast(FuzzyOptions, variant.options)
    layers = sized_layers(options, len(task.classes))
    trainer = Trainer(task, View(options["input_size"]), options["folds"])
    recipe = Recipe(options["epochs"], options["batch_size"], "adam", options["learning_rate"])
    tried: dict[str, Validated] = {}

    def describe(sizes: Hyperparameters) -> FuzzyNetwork:
        return {
            "filters": [int(sizes[name]) for name in layers if name.startswith("conv")],
            "neurons": [int(sizes[name]) for name in layers if name.startswith("dense")],
            "classes": len(task.classes),
            "size": options["input_size"],
            "dropout": options["dropout"],
        }

    def validated(sizes: Hyperparameters) -> Validated:
        name = "-".join(str(sizes[layer]) for layer in layers)
        if name not in tried:
            tried[name] = trainer.validate(name, partial(plain_network, **describe(sizes)), recipe)
        return tried[name]

    trials, ending = _size(variant, layers, lambda sizes: validated(sizes).error, task.seed)
    best = best_trial(trials).hyperparameters
    network, predictions = trainer.finish(validated(best))
    parameters = sum(weight.numel() for weight in network.parameters())
    details = FuzzyDetails(parameters=parameters, ending=ending)
    if variant.learner == "sized":
        details["system"] = _rules(options)
    predictions = replace(
        predictions,
        hyperparameters=best,
        trials=[replace(trial, note=validated(trial.hyperparameters).note) for trial in trials],
        details=details,
    )
    return Trained(predictions, describe(best), weights_of(network))


def restore(description: FuzzyNetwork, weights: Arrays, device: str) -> Scorer:
    network = plain_network(**description)
    load_weights(network, weights)
    return make_scorer(network, View(description["size"]), device)


def _rules(options: FuzzyOptions) -> Rules:
    return Rules(
        accuracy_terms=options["accuracy_terms"],
        size_terms=options["size_terms"],
        rules=options["rules"],
    )


def _size(
    variant: Variant,
    layers: Mapping[str, Layer],
    error_of: Callable[[Hyperparameters], float],
    seed: int,
) -> tuple[list[Trial], str]:
    """The networks tried, the starting one first, and how the rules' sizing ended."""
    options = cast(FuzzyOptions, variant.options)
    start: Hyperparameters = {name: layer.start for name, layer in layers.items()}
    if variant.learner == "start":
        return [Trial(start, error_of(start))], ""
    if variant.learner == "sized":
        return size_by_rules(error_of, layers, System(**_rules(options)), options["steps"])
    search = {"random": random_search, "bayesian": minimise}[variant.learner]
    space: Space = {name: Integer(layer.fewest, layer.most) for name, layer in layers.items()}
    return search(error_of, space, options["steps"], seed, first=start), ""
