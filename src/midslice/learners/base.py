"""What a learner must do. It imports no scikit-learn, so that a saved model loads quickly."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.learners.workspace import Cache, Workspace


class FitFailed(Exception):
    """A learner could not be fitted with these settings. The message says why."""


@dataclass(kw_only=True)
class Learner(ABC):
    """A dataclass of settings with `learn` and `apply`. That makes it a scikit-learn classifier."""

    seed: int = 0
    cache_bytes: ClassVar[int] = 1_200_000_000

    @abstractmethod
    def learn(self, data: Workspace) -> Arrays:
        """All that `apply` needs. Saved models hold these arrays under these names."""

    @abstractmethod
    def apply(self, state: Arrays, features: Array) -> Array:
        """One row per image and one column per class; higher is likelier."""

    def trial(self, data: Workspace, queries: Array) -> Array:
        """The scores of a fold's validation images, which are the same in every trial.

        Override it to share work on those images too.
        """
        return self.apply(self.learn(data), queries)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        weights = np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight)
        data = Workspace(as_features(X), labels, weights.astype(float), Cache(self.cache_bytes))
        self.state_ = self.learn(data)
        return self

    def decision_function(self, X: Any) -> Array:
        """One column per class, also when there are two."""
        return self.apply(self.state_, as_features(X))

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.decision_function(X).argmax(axis=1)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return float(np.average(self.predict(X) == y, weights=sample_weight))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return asdict(self)

    def set_params(self, **settings: Any) -> Self:
        vars(self).update(asdict(type(self)(**{**self.get_params(), **settings})))
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())


def as_features(matrix: Any) -> Array:
    return np.ascontiguousarray(matrix, dtype=np.float32)
