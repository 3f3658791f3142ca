"""Metrics of single images, as formulas of counts that add up over images and patients.

The counts are, for each class, its images that were answered rightly, its images, and the answers
that named it; and last, the sum of the squared distances between label and answer.
"""

from collections.abc import Callable

import numpy as np

from midslice.arrays import Array
from midslice.evaluation.splits import UNLABELLED
from midslice.evaluation.statistics import Metric, Tally


def confusion(labels: Array, answers: Array, classes: int) -> Array:
    """Counts by true class (rows) and answer (columns). Unlabelled images count nowhere."""
    known = labels != UNLABELLED
    cells = labels[known] * classes + answers[known]
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def image_tally(patients: Array, labels: Array, answers: Array, classes: int) -> Tally:
    known = labels != UNLABELLED
    patients, labels, answers = patients[known], labels[known], answers[known]
    names, rows = np.unique(patients, return_inverse=True)
    counts = np.zeros((len(names), 3 * classes + 1), dtype=np.float32)
    np.add.at(counts, (rows, labels), labels == answers)
    np.add.at(counts, (rows, classes + labels), 1)
    np.add.at(counts, (rows, 2 * classes + answers), 1)
    np.add.at(counts[:, -1], rows, (labels - answers) ** 2)
    return Tally(names, counts)


def summarise(matrix: Array) -> dict[str, float]:
    """Every metric of a confusion matrix."""
    cost = (_squared_distances(len(matrix)) * matrix).sum()
    counts = np.r_[np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0), cost]
    return {name: float(metric.formula(counts)) for name, metric in IMAGE_METRICS.items()}


def per_class(matrix: Array) -> dict[str, Array]:
    """Precision tp/(tp+fp), recall tp/(tp+fn) and their harmonic mean; 0 where undefined."""
    return _per_class(np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0))


def ratio(part: Array, whole: Array) -> Array:
    """NaN where the whole is nothing."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


def _per_class(hits: Array, present: Array, answered: Array) -> dict[str, Array]:
    return {
        "precision": hits / np.maximum(answered, 1),
        "recall": hits / np.maximum(present, 1),
        "f1": 2 * hits / np.maximum(answered + present, 1),
    }


def _by_class(counts: Array) -> list[Array]:
    return np.split(counts[..., :-1], 3, axis=-1)


def _accuracy(counts: Array) -> Array:
    hits, present, _ = _by_class(counts)
    return ratio(hits.sum(axis=-1), present.sum(axis=-1))


def _class_mean(name: str) -> Callable[[Array], Array]:
    """Over the classes that occur."""

    def formula(counts: Array) -> Array:
        hits, present, answered = _by_class(counts)
        values = _per_class(hits, present, answered)[name]
        return ratio(values.sum(axis=-1), np.count_nonzero(present, axis=-1))

    return formula


def _quadratic_kappa(counts: Array) -> Array:
    """1 - observed / expected, of the squared distance between true and answered class."""
    _, present, answered = _by_class(counts)
    pairs = (present @ _squared_distances(present.shape[-1]) * answered).sum(axis=-1)
    return np.nan_to_num(1 - ratio(counts[..., -1] * present.sum(axis=-1), pairs))


def _squared_distances(classes: int) -> Array:
    return np.subtract.outer(np.arange(classes), np.arange(classes)) ** 2


def _any_class_of_one_patient(counts: Array) -> float:
    return 1 / np.count_nonzero(_by_class(counts)[1])


def _rarest_class_of_one_patient(counts: Array) -> float:
    patients = np.count_nonzero(_by_class(counts)[1], axis=0)
    return float(1 / (np.count_nonzero(patients) * patients[patients > 0].min()))


IMAGE_METRICS = {
    "accuracy": Metric(_accuracy, _any_class_of_one_patient),
    "balanced_accuracy": Metric(_class_mean("recall"), _rarest_class_of_one_patient),
    "precision": Metric(_class_mean("precision"), _rarest_class_of_one_patient),
    "recall": Metric(_class_mean("recall"), _rarest_class_of_one_patient),
    "f1": Metric(_class_mean("f1"), _rarest_class_of_one_patient),
    "kappa": Metric(_quadratic_kappa, _rarest_class_of_one_patient, least=-1),
}
