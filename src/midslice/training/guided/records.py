"""The JSON that the `guided` method takes and gives. The report reads it without PyTorch."""

from typing import NotRequired, TypedDict


class _ChoiceOptions(TypedDict, total=False):
    """Present only for a learner that chooses images or layers."""

    uses_source: bool
    texture: str
    keep: str
    divergence: str
    threshold: str
    fewest_kept: int
    grey_levels: int
    conflation: str
    sign: str
    layers: int
    fine_tuning_rate: float


class GuidedOptions(_ChoiceOptions):
    """The `guided:` settings that bear on one leaderboard row."""

    learner: str
    input_size: int
    folds: int
    epochs: int
    batch_size: int
    learning_rate: float
    dropout: float


class GuidedDetails(TypedDict):
    options: GuidedOptions
    tuned: list[str]
    """The names of the layers that were fine-tuned."""
    layer_divergences: list[tuple[str, float]]


class ClassifierShape(TypedDict):
    classes: int
    dropout: float
    pace: float


class PlainShape(TypedDict):
    classes: int
    dropout: float
    filters: list[int]
    neurons: list[int]


class GuidedNetwork(TypedDict):
    """Saved models hold these keys: `plain`, or else `backbone` and `classifier`."""

    size: int
    plain: NotRequired[PlainShape]
    backbone: NotRequired[str]
    classifier: NotRequired[ClassifierShape]
