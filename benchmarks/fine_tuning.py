"""A fine-tuning search, beside a plain loop that trains the same trials to their end."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks.row import Row, timed
from midslice.backbones.catalogue import backbone_entry
from midslice.backbones.weights import fetch_weights
from midslice.evaluation.splits import UNLABELLED, Splitter
from midslice.phantom.fields import simulate
from midslice.settings.bayes import Bayes
from midslice.training.bayes.method import run
from midslice.training.bayes.network import load_backbone
from midslice.training.inputs import View
from midslice.training.loop import OPTIMISERS
from midslice.training.task import Task

BACKBONE = "mobilenetv2"
SEED = 11
TEST_PATIENTS = 120


def measure(device: str = "cpu", size: int = 64, patients: int = 54) -> Iterator[Row]:
    """`patients` train and validate. All search settings are the defaults."""
    pictures = simulate(patients + TEST_PATIENTS, SEED)
    classes, labels = np.unique([picture.label for picture in pictures], return_inverse=True)
    groups = np.unique([picture.patient for picture in pictures], return_inverse=True)[1]
    tested = groups >= patients
    split = Splitter(labels, groups, folds=3, seed=SEED, fixed_test=tested).split("patient", 0)
    (variant,) = Bayes(backbones=[BACKBONE], learners=["searched"], input_size=size).variants()
    weights = fetch_weights(backbone_entry(BACKBONE), None)
    images, hidden = [picture.load() for picture in pictures], np.where(tested, UNLABELLED, labels)

    with TemporaryDirectory() as scratch:
        task = Task(images, hidden, list(classes), split, SEED, device, "float32", Path(scratch))
        product, product_seconds = timed(lambda: run(task, variant).predictions)
    points = [trial.hyperparameters for trial in product.trials]
    plain, plain_seconds = timed(lambda: plain_search(task, weights, size, points))

    ours = product.scores[tested].argmax(axis=1) == labels[tested]
    theirs = plain == labels[tested]
    # Each patient has two images, one after the other.
    gains = (ours.astype(float) - theirs).reshape(-1, 2).mean(axis=1)
    noise = 1.96 * gains.std(ddof=1) / np.sqrt(len(gains))
    yield Row(
        f"Fine-tuning search: {len(points)} trials of {BACKBONE} at {size} pixels, "
        f"{2 * patients} synthetic fields, {device}",
        plain_seconds,
        product_seconds,
        target=3,
        agreement=f"test accuracy {ours.mean():.3f}, plain {theirs.mean():.3f}, noise of the "
        f"difference {noise:.3f}; {sum(product.details['epochs_run'])} epochs run, "
        f"plain {sum(point['epochs'] for point in points)}",
        agrees=bool(gains.mean() >= -noise),
    )


def plain_search(task, weights, size, points):
    """The test images' classes, by the best validated epoch of the best trial."""
    backbone = load_backbone(BACKBONE, weights, size)
    images = (View(size).stack(task.images) / 255).contiguous().to(task.device)
    labels = torch.as_tensor(task.labels, device=task.device)
    fold = task.split.folds[0]
    class_weights = (len(fold.fit) / torch.bincount(labels[fold.fit])).float()
    lowest, best = np.inf, None
    torch.manual_seed(SEED)
    for point in points:
        network = backbone.network(point, len(task.classes)).to(task.device)
        learning = [weight for weight in network.parameters() if weight.requires_grad]
        optimiser = OPTIMISERS[point["optimiser"]](learning, lr=point["learning_rate"])
        for _ in range(point["epochs"]):
            network.train()
            network.early.train(point["train_early"])
            network.late.train(point["train_late"])
            order = torch.as_tensor(fold.fit)[torch.randperm(len(fold.fit))]
            for rows in order.tensor_split(max(1, len(order) // point["batch_size"])):
                optimiser.zero_grad()
                logits = network(images[rows])
                torch.nn.functional.cross_entropy(logits, labels[rows], class_weights).backward()
                optimiser.step()
            error = task.split.error(
                task.labels[fold.validate], plain_scores(network, images[fold.validate])
            )
            if error < lowest:
                lowest, best = error, deepcopy(network)
    return plain_scores(best, images[task.split.test]).argmax(axis=1)


def plain_scores(network, images):
    with torch.no_grad():
        return torch.cat([network.eval()(batch) for batch in images.split(32)]).cpu().numpy()
