"""Class scores to probabilities."""

import numpy as np

from midslice.arrays import Array


def calibrate(scores: Array, labels: Array) -> Array:
    """Multinomial logistic regression on out-of-fold scores, as `log_probabilities` takes it."""
    # Picking needs neither, and they are slow to import.
    from sklearn.linear_model import LogisticRegression

    from midslice.evaluation.splits import UNLABELLED

    rows = (labels != UNLABELLED) & np.isfinite(scores).all(axis=1)
    known, classes = scores[rows].astype(float), scores.shape[1]
    centre, spread = known.mean(axis=0), known.std() or 1.0
    # One average image of each class keeps a class that the folds never held out possible.
    x = np.vstack([(known - centre) / spread, np.zeros((classes, classes))])
    fit = LogisticRegression(max_iter=500).fit(x, np.r_[labels[rows], np.arange(classes)])
    slopes, offsets = fit.coef_.T / spread, fit.intercept_
    if classes == 2:
        slopes, offsets = np.c_[np.zeros(2), slopes], np.r_[0, offsets]
    return np.vstack([slopes, offsets - centre @ slopes])


def log_probabilities(calibration: Array, scores: Array) -> Array:
    logits = scores @ calibration[:-1] + calibration[-1]
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
