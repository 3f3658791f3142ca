"""The images and layers that a variant trains with, and their record for the report."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn
from torchvision.transforms.functional import normalize

from midslice.arrays import Array, Arrays
from midslice.backbones.network import Network
from midslice.errors import InputError
from midslice.training.guided.images import as_many_at_random, choose_images, from_source, signature
from midslice.training.guided.layers import layer_scores
from midslice.training.guided.records import GuidedOptions
from midslice.training.inputs import View
from midslice.training.task import Task

TEXTURE_VIEW = View(224, greyscale=True)


def first_maps(image: Array, backbone: Network, first: nn.Conv2d) -> Array:
    """The first convolution's output, before any activation.

    It stays in float32 on the processor, so that the choice of images is the same on any device.
    """
    pixels = TEXTURE_VIEW.stack([image]).contiguous() / 255
    with torch.no_grad():
        return first(normalize(pixels, backbone.mean, backbone.std))[0].numpy()


class ImageSelection:
    """Scores the training images once, and chooses among any part of them."""

    def __init__(
        self, task: Task, options: GuidedOptions, backbone: Network, first: nn.Conv2d
    ) -> None:
        if not len(task.source_images):
            raise InputError("Choosing images needs source photographs: set guided.source_photos.")
        tempered = options["conflation"] == "tempered"
        measure = (options["texture"], options["grey_levels"], tempered)

        def signatures(images: Sequence[Array], rows: Array) -> Array:
            maps = (first_maps(images[row], backbone, first) for row in rows)
            return np.array([signature(stack, *measure) for stack in maps])

        source = signatures(task.source_images, np.arange(len(task.source_images)))
        rows = np.unique(task.split.train)
        self.divergences = np.full(len(task.labels), np.nan)
        self.divergences[rows] = from_source(
            signatures(task.images, rows), source, options["divergence"], tempered
        )
        self.source = from_source(source, source, options["divergence"], tempered)
        self._task, self._options = task, options

    def choose(self, rows: Array) -> Array:
        return rows[self._kept(rows)]

    def record(self, rows: Array) -> Arrays:
        return {
            "rows": rows,
            "labels": self._task.labels[rows],
            "divergences": self.divergences[rows],
            "kept": self._kept(rows),
            "source_divergences": self.source,
        }

    def _kept(self, rows: Array) -> Array:
        options, labels = self._options, self._task.labels[rows]
        threshold = float(self.source.mean()) if options["threshold"] == "source" else None
        kept = choose_images(
            self.divergences[rows], labels, options["keep"], threshold, options["fewest_kept"]
        )
        if options["learner"] == "random-images":
            return as_many_at_random(kept, labels, np.random.default_rng(self._task.seed))
        return kept


def choose_layers(
    layers: Mapping[str, nn.Conv2d], options: GuidedOptions, seed: int
) -> tuple[list[str], list[tuple[str, float]]]:
    """The layers to fine-tune, and every layer's divergence if that is what chose them."""
    names, count = list(layers), options.get("layers", 0)
    if count > len(names):
        raise InputError(
            f"{count} layers are to be fine-tuned, but the backbone has {len(names)} convolution "
            "layers. Lower guided.layers, or leave this learner out of guided.learners."
        )
    scores: list[tuple[str, float]] = []
    if "sign" in options:
        weights = [layer.weight.detach().numpy() for layer in layers.values()]
        values = layer_scores(weights, options["sign"], options["divergence"])
        scores = list(zip(names, values.tolist(), strict=True))
        order = np.argsort(values, kind="stable")
    elif options["learner"] == "random-layers":
        order = np.random.default_rng(seed).permutation(len(names))
    else:
        order = np.arange(len(names))[::-1]
    return [names[place] for place in sorted(order[:count])], scores
