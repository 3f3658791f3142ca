"""Small tasks for the guided and fuzzy methods."""

import numpy as np
import timm
import torch
from safetensors.torch import save_file

from midslice.evaluation.splits import UNLABELLED, Splitter
from midslice.training.task import Task

TINY_BACKBONE = "timm:test_resnet.r160_in1k"


def tiny_weights(folder):
    """Seeded random weights for TINY_BACKBONE, so that nothing is downloaded."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        module = timm.create_model(TINY_BACKBONE.removeprefix("timm:"), zero_init_last=False)
    save_file(module.state_dict(), folder / "tiny.safetensors")
    return folder / "tiny.safetensors"


def tinted_noise(count=60, classes=2):
    """Images of varied grain, whose class is the channel that is brighter."""
    rng = np.random.default_rng(0)
    labels = np.arange(count) % classes
    images = [rng.integers(0, 150, (side, side, 3)) for side in rng.integers(8, 48, count)]
    tints = 100 * np.eye(3)[labels]
    return [(i + tint).astype(np.uint8) for i, tint in zip(images, tints, strict=True)], labels


def picture_task(images, labels, scratch, repeat=0, **extra):
    split = Splitter(labels, np.arange(len(labels)), folds=4).split("patient", repeat)
    hidden = labels.copy()
    hidden[split.test] = UNLABELLED
    scratch.mkdir(parents=True)
    classes = [f"class {n}" for n in range(labels.max() + 1)]
    return Task(images, hidden, classes, split, repeat, "cpu", "float32", scratch, **extra)
