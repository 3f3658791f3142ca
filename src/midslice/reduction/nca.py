"""Neighbourhood component feature selection (`fscnca`): one weight a feature.

With d_ij = sum of v_r |x_ir - x_jr|, row i picks neighbour j with probability proportional to
exp(-d_ij). The weights v maximise the mean probability of picking the same class, less sum(v) / n.
They are the squares of MATLAB's weights.
"""

import numba
import numpy as np

from midslice.arrays import Array
from midslice.reduction.base import Selector

STEPS = 200
BATCH = 32
FIRST_RATE = 0.2
"""The typical change of a log weight in the first step. It falls steadily to zero."""
STARTING_SPREAD = 2.0
"""The deviation of a row's distances at the start."""
LEAST_LOG_WEIGHT = -40.0
"""Lower weights would change no distance, and make float32 arithmetic slow."""
NEGLIGIBLE_PULL = 1e-5


class NeighbourhoodSelector(Selector):
    """Keeps `log_weights_` of the features that vary. These apply to standardised features."""

    def _rank(self, X: Array, classes: Array, length: int) -> Array:
        centred = X - X.mean(axis=0, dtype=np.float64)
        standard = (centred / centred.std(axis=0)).astype(np.float32)
        self.log_weights_ = _ascend(standard, classes, np.random.default_rng(self.seed))
        return np.argsort(-self.log_weights_, kind="stable")[:length]


def _ascend(X: Array, classes: Array, rng: np.random.Generator) -> Array:
    """Stochastic gradient ascent, in steps that multiply the weights.

    The penalty drives most weights towards zero, often more than are to be dropped. Their logs
    still add up the evidence for each feature, so the whole ranking has meaning.
    """
    rows, features = X.shape
    size = min(BATCH, rows)
    order = np.concatenate([rng.permutation(rows) for _ in range(STEPS * size // rows + 1)])
    batches = order[: STEPS * size].reshape(STEPS, size)

    # Weights of 1 on hundreds of features put all probability on one neighbour, where the
    # gradient vanishes. Start where several neighbours count.
    spread = _distances(X, batches[0], np.ones(features, dtype=np.float32)).std(axis=1).mean()
    logs = np.full(features, np.log(STARTING_SPREAD / spread))
    mean_square = 0.0
    for step, batch in enumerate(batches):
        weights = np.exp(np.maximum(logs, LEAST_LOG_WEIGHT)).astype(np.float32)
        slope = agreement_gradient(X, classes, batch, weights) - 1 / rows
        mean_square += (np.mean(slope**2) - mean_square) / min(step + 1, 20)
        logs += FIRST_RATE * (1 - step / STEPS) * np.clip(slope / np.sqrt(mean_square), -3, 3)
    return logs


def agreement_gradient(X: Array, classes: Array, batch: Array, weights: Array) -> Array:
    """The gradient, in the weights, of the batch's mean probability of picking its own class."""
    distances = _distances(X, batch, weights)
    # A row is not its own neighbour, and neither is a copy of it.
    distances[distances == 0] = np.inf
    probabilities = np.exp(distances.min(axis=1, keepdims=True) - distances)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    same = classes[batch, None] == classes
    pulls = probabilities * ((probabilities * same).sum(axis=1, keepdims=True) - same)
    return _weighted_differences(X, batch, pulls.astype(np.float32)) / len(batch)


# Both loops take the batch innermost: it stays in the cache while the data pass through once.
@numba.njit(cache=True, fastmath={"reassoc", "contract"})
def _distances(X: Array, batch: Array, weights: Array) -> Array:
    distances = np.empty((len(batch), len(X)))
    for j in range(len(X)):
        for place, i in enumerate(batch):
            total = np.float32(0)
            for r in range(X.shape[1]):
                total += weights[r] * abs(X[i, r] - X[j, r])
            distances[place, j] = total
    return distances


@numba.njit(cache=True, fastmath={"contract"})
def _weighted_differences(X: Array, batch: Array, pulls: Array) -> Array:
    total = np.zeros(X.shape[1], dtype=np.float32)
    for j in range(len(X)):
        for place, i in enumerate(batch):
            pull = pulls[place, j]
            if abs(pull) > NEGLIGIBLE_PULL:
                for r in range(X.shape[1]):
                    total[r] += pull * abs(X[i, r] - X[j, r])
    return total
