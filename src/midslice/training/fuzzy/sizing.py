"""The sizing loop: train, measure, let the rules choose each layer's next size."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from midslice.entries import Hyperparameters
from midslice.evaluation.predictions import Trial
from midslice.training.fuzzy.inference import System
from midslice.training.fuzzy.records import FuzzyOptions


class Layer(NamedTuple):
    fewest: int
    start: int
    most: int

    def next_size(self, size: int, accuracy: float, system: System) -> int:
        span = self.most - self.fewest
        return self.fewest + round(span * system.infer(accuracy, (size - self.fewest) / span))


def sized_layers(options: FuzzyOptions, classes: int) -> dict[str, Layer]:
    """The layers `conv1`, `conv2`, ... and `dense1`, ... of the network for this many classes."""
    neurons = options["binary_neurons"] if classes == 2 else options["multiclass_neurons"]
    return {
        f"{kind}{number}": Layer(*sizes)
        for kind, layers in (("conv", options["filters"]), ("dense", neurons))
        for number, sizes in enumerate(layers, start=1)
    }


def size_by_rules(
    error_of: Callable[[Hyperparameters], float],
    layers: Mapping[str, Layer],
    system: System,
    steps: int,
) -> tuple[list[Trial], str]:
    """The networks tried, and how the loop ended: `settled`, `cycled` or `budget spent`.

    Equal sizes train to an equal error, so nothing new can follow sizes that were seen before.
    """
    sizes = {name: layer.start for name, layer in layers.items()}
    trials: list[Trial] = []
    for _ in range(steps):
        error = error_of(dict(sizes))
        trials.append(Trial(dict(sizes), error))
        sizes = {name: layers[name].next_size(n, 1 - error, system) for name, n in sizes.items()}
        if sizes == trials[-1].hyperparameters:
            return trials, "settled"
        if any(sizes == trial.hyperparameters for trial in trials):
            return trials, "cycled"
    return trials, "budget spent"
