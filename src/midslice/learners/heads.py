"""A fully connected layer with softmax, trained by one of three optimisers.

With batches this small, calling a library for each step takes several times longer than the
arithmetic, so an epoch is one compiled loop. The tests hold it to torch.optim's results.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numba import njit
from scipy.special import log_softmax

from midslice.arrays import Array, Arrays
from midslice.learners.base import FitFailed, Learner
from midslice.learners.workspace import Workspace

SGDM, RMSPROP, ADAM = range(3)
EPSILON = 1e-8
ADAM_SQUARES_DECAY = 0.999
# A smaller error moves no weight, and processors are slow on the very smallest floats.
NEGLIGIBLE_ERROR = 1e-15
# Rows are padded with zeros to a multiple of this, which compiled loops take in one stride.
STRIDE = 64


@dataclass(kw_only=True)
class Head(Learner):
    batch: int = 16
    rate: float = 0.01
    l2: float = 1e-4
    decay: float = 0.9
    """SGDM's momentum, RMSProp's decay of squared gradients, or Adam's decay of gradients."""
    epochs: int = 30
    optimiser: ClassVar[int]

    def learn(self, data: Workspace) -> Arrays:
        count, width = data.features.shape
        rng = np.random.default_rng(self.seed)
        # The bias is the column after the features, fed by a constant 1 and free of the penalty.
        inputs = data.shared("inputs", lambda: _with_bias(data.features))
        layer, penalty, mean, squares = np.zeros((4, data.classes, inputs.shape[1]), np.float32)
        glorot = math.sqrt(6 / (data.classes + width))
        layer[:, :width] = rng.uniform(-glorot, glorot, (data.classes, width))
        penalty[:, :width] = self.l2
        batch = min(self.batch, count)
        images = inputs, data.labels, data.weights / batch
        optimiser = self.optimiser, float(self.rate), float(self.decay), mean, squares
        for epoch in range(self.epochs):
            # The last, partial batch is dropped.
            batches = rng.permutation(count)[: count - count % batch].reshape(-1, batch)
            _train(layer, penalty, images, batches, epoch * len(batches), optimiser)
            if not np.isfinite(layer).all():
                raise FitFailed("the training diverged")
        return {"coefficients": layer[:, :width], "intercepts": layer[:, width]}

    def apply(self, state: Arrays, features: Array) -> Array:
        """Log probabilities."""
        logits = features.astype(float) @ state["coefficients"].T + state["intercepts"]
        scores: Array = log_softmax(logits, axis=1)
        return scores


@dataclass(kw_only=True)
class Sgdm(Head):
    optimiser = SGDM


@dataclass(kw_only=True)
class RmsProp(Head):
    optimiser = RMSPROP


@dataclass(kw_only=True)
class Adam(Head):
    optimiser = ADAM


Optimiser = tuple[int, float, float, Array, Array]
"""Its kind, rate and decay, and its memory: the running mean and squares of the gradient."""


def _with_bias(features: Array) -> Array:
    width = features.shape[1]
    inputs = np.pad(features, ((0, 0), (0, STRIDE - width % STRIDE)))
    inputs[:, width] = 1
    return inputs


@njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _train(
    layer: Array,
    penalty: Array,
    images: tuple[Array, Array, Array],
    batches: Array,
    steps_done: int,
    optimiser: Optimiser,
) -> None:
    """One step for each batch, in place. `images` holds the inputs, labels and weights."""
    inputs, labels, weights = images
    classes, width = layer.shape
    gradient, logits = np.empty_like(layer), np.empty(classes, np.float32)
    for step, batch in enumerate(batches, steps_done + 1):
        for k in range(classes):
            for j in range(width):
                gradient[k, j] = penalty[k, j] * layer[k, j]
        for i in batch:
            for k in range(classes):
                logit = np.float32(0)
                for j in range(width):
                    logit += layer[k, j] * inputs[i, j]
                logits[k] = logit
            probabilities = _softmax(logits)
            for k in range(classes):
                error = np.float32(weights[i] * (probabilities[k] - (k == labels[i])))
                if abs(error) < NEGLIGIBLE_ERROR:
                    continue
                for j in range(width):
                    gradient[k, j] += error * inputs[i, j]
        _update(layer.ravel(), gradient.ravel(), step, optimiser)


@njit(cache=True, error_model="numpy")
def _softmax(values: Array) -> Array:
    """In place."""
    highest, total = values.max(), np.float32(0)
    for k in range(len(values)):
        values[k] = math.exp(values[k] - highest)
        total += values[k]
    for k in range(len(values)):
        values[k] /= total
    return values


@njit(cache=True, fastmath={"contract"}, error_model="numpy")
def _update(layer: Array, gradient: Array, step: int, optimiser: Optimiser) -> None:
    kind, rate, decay, mean, squares = optimiser
    mean, squares, single = mean.ravel(), squares.ravel(), np.float32
    if kind == SGDM:
        for j in range(len(layer)):
            mean[j] = single(decay) * mean[j] + gradient[j]
            layer[j] -= single(rate) * mean[j]
    elif kind == RMSPROP:
        for j in range(len(layer)):
            squares[j] += single(1 - decay) * (gradient[j] ** 2 - squares[j])
            layer[j] -= single(rate) * gradient[j] / (np.sqrt(squares[j]) + single(EPSILON))
    else:
        # Both averages start from zero, and are corrected for it.
        correction = math.sqrt(1 - ADAM_SQUARES_DECAY**step)
        size, epsilon = single(rate * correction / (1 - decay**step)), single(EPSILON * correction)
        for j in range(len(layer)):
            mean[j] += single(1 - decay) * (gradient[j] - mean[j])
            squares[j] += single(1 - ADAM_SQUARES_DECAY) * (gradient[j] ** 2 - squares[j])
            layer[j] -= size * mean[j] / (np.sqrt(squares[j]) + epsilon)
