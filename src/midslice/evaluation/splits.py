"""Which images train, validate and test, in each repeat of each protocol."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from midslice.arrays import Array
from midslice.errors import InputError

Protocol = Literal["patient", "paper"]

UNLABELLED = -1
# The slice paper's Table 2: 513 images of each rare class become 1,026, beside 1,539 others.
PAPER_COPIES = 2
PAPER_COMMON_CLASS_CAP = 3.0
DRAWS_BEFORE_GIVING_UP = 200


@dataclass(frozen=True)
class Fold:
    """Row numbers of the image set."""

    fit: Array
    validate: Array
    """The rest of `Split.train`. A trial's error is measured on these."""
    held_out: Array
    """All images of the validating patients, also the unlabelled and undersampled ones."""


@dataclass(frozen=True)
class Split:
    """Row numbers of the image set. Under `paper` a row may occur twice, and on both sides."""

    train: Array
    test: Array
    """Empty in the split that fits the saved model. May hold unlabelled images."""
    folds: list[Fold]
    balanced: bool
    """Whether classes count equally, in fitting and in the validation error."""
    fixed: bool = False
    """Whether the labels fix the test set, so that every repeat has the same one."""

    def weights(self, labels: Array) -> Array:
        """Weights with a mean of 1, for fitting images with these labels."""
        if not self.balanced:
            return np.ones(len(labels))
        counts = np.bincount(labels)
        return np.asarray(len(labels) / (np.count_nonzero(counts) * counts[labels]))

    def error(self, labels: Array, scores: Array) -> float:
        """What a search minimises: balanced error, or plain misclassification under `paper`."""
        return float(np.average(scores.argmax(axis=1) != labels, weights=self.weights(labels)))


@dataclass(frozen=True)
class Splitter:
    """Makes the splits of one image set. A repeat's split depends on no other repeat."""

    labels: Array
    """Class numbers, or UNLABELLED."""
    groups: Array
    folds: int = 5
    test_share: float = 0.2
    common_class_cap: float = 3.0
    seed: int = 0
    fixed_test: Array | None = None
    """A mask of the test images, where the user's table fixes any."""

    def split(self, protocol: Protocol, repeat: int) -> Split:
        rng = np.random.default_rng([self.seed, repeat])
        if protocol == "paper":
            return self._balance_then_split(rng)
        if self.fixed_test is not None and self.fixed_test.any():
            # A patient with any test image is withheld from training altogether.
            withheld = np.isin(self.groups, self.groups[self.fixed_test])
            return replace(self._by_patient(~withheld, self.fixed_test, rng), fixed=True)
        for _ in range(DRAWS_BEFORE_GIVING_UP):
            test = _draw_share(self.labels, self.groups, self.test_share, rng)
            if self._has_every_class(self.labels[test]):
                return self._by_patient(~test, test, rng)
        raise self._too_few()

    def everyone(self) -> Split:
        """The split with no test set, on which the saved model is searched and fitted."""
        everything = np.ones(len(self.labels), dtype=bool)
        return self._by_patient(everything, ~everything, np.random.default_rng(self.seed))

    def _by_patient(self, training: Array, test: Array, rng: np.random.Generator) -> Split:
        rows = np.flatnonzero(training)
        if len(np.unique(self.groups[rows])) < self.folds:
            raise self._too_few()
        # Among few patients, undersampling can by chance leave a fold without the common class.
        for _ in range(DRAWS_BEFORE_GIVING_UP):
            kept = _undersample(rows, self.labels, self.common_class_cap, rng)
            fold_of = np.full(len(self.labels), -1)
            fold_of[rows] = _deal(self.labels[rows], self.groups[rows], self.folds, rng)
            folds = [
                Fold(kept[~inside[kept]], kept[inside[kept]], np.flatnonzero(inside))
                for inside in (fold_of == k for k in range(self.folds))
            ]
            if all(self._has_every_class(self.labels[f.fit]) and f.validate.size for f in folds):
                return Split(kept, np.flatnonzero(test), folds, balanced=True)
        raise self._too_few()

    def _balance_then_split(self, rng: np.random.Generator) -> Split:
        """The slice paper's order, which lets copies of one image into training and test."""
        kept = _undersample(np.arange(len(self.labels)), self.labels, PAPER_COMMON_CLASS_CAP, rng)
        counts = np.bincount(self.labels[kept])
        has_common_class = np.count_nonzero(counts == counts.max()) == 1
        common = has_common_class & (self.labels[kept] == counts.argmax())
        rows = np.repeat(kept, np.where(common, 1, PAPER_COPIES))
        test = _draw_share(self.labels[rows], np.arange(len(rows)), self.test_share, rng)
        train = rows[~test]
        fold_of = _deal(self.labels[train], np.arange(len(train)), self.folds, rng)
        nothing = np.empty(0, dtype=int)
        folds = [Fold(train[fold_of != k], train[fold_of == k], nothing) for k in range(self.folds)]
        return Split(train, rows[test], folds, balanced=False)

    def _has_every_class(self, labels: Array) -> bool:
        return bool(np.isin(np.arange(self.labels.max() + 1), labels).all())

    def _too_few(self) -> InputError:
        rarest = min(
            len(np.unique(self.groups[self.labels == label]))
            for label in range(self.labels.max() + 1)
        )
        return InputError(
            f"Too few patients for the split: {len(np.unique(self.groups))} in all and {rarest} "
            f"in the rarest class, for a test share of {self.test_share:g} and {self.folds} folds. "
            "Every class must reach the test set and each fold's training set. "
            "Add labelled patients, or lower search.folds."
        )


def _stratified_order(labels: Array, groups: Array, rng: np.random.Generator) -> Array:
    """Each row's group's place in a shuffle that keeps groups of one rarest class together."""
    names, group_of = np.unique(groups, return_inverse=True)
    labelled = labels != UNLABELLED
    rarity = np.argsort(np.argsort(np.bincount(labels[labelled]), kind="stable"))
    stratum = np.full(len(names), len(rarity))
    np.minimum.at(stratum, group_of[labelled], rarity[labels[labelled]])
    return np.argsort(np.lexsort((rng.random(len(names)), stratum)))[group_of]


def _draw_share(labels: Array, groups: Array, share: float, rng: np.random.Generator) -> Array:
    place = _stratified_order(labels, groups, rng) + rng.random() / share
    return np.asarray(np.floor((place + 1) * share) > np.floor(place * share))


def _deal(labels: Array, groups: Array, folds: int, rng: np.random.Generator) -> Array:
    return _stratified_order(labels, groups, rng) % folds


def _undersample(rows: Array, labels: Array, cap: float, rng: np.random.Generator) -> Array:
    """The labelled rows, with the commonest class cut to `cap` times the next."""
    rows = rows[labels[rows] != UNLABELLED]
    counts = np.bincount(labels[rows], minlength=2)
    common = labels[rows] == counts.argmax()
    limit = round(cap * np.sort(counts)[-2])
    return np.sort(np.concatenate([rows[~common], rng.permutation(rows[common])[:limit]]))
