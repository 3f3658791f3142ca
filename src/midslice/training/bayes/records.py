"""The JSON that the `bayes` method takes and gives. The report reads it without loading PyTorch."""

from typing import NotRequired, TypedDict

from midslice.entries import Hyperparameters


class SearchOptions(TypedDict):
    evaluations: int
    stop_hopeless: bool
    epochs: list[int]
    batch_size: list[int]
    learning_rate: list[float]
    """Each of these three is a lowest and a highest value."""
    fixed: Hyperparameters


class BayesOptions(TypedDict):
    """The `bayes:` settings that bear on one leaderboard row."""

    input_size: int
    greyscale: bool
    rotations: list[float]
    crop: float
    brightness: float
    folds: int
    patience: int | None
    hyperparameters: Hyperparameters
    """Those of the only trial, or of a search's first."""
    search: NotRequired[SearchOptions]


class BayesDetails(TypedDict):
    input_size: int
    parameters: dict[str, int]
    """Of the `backbone`, the `whole` network, and the part that is `trained`."""
    chosen_trial: int
    epochs_run: list[int]
    """By trial, summed over the folds."""
    shown_row: int
    """The image whose feature maps are kept."""


class BayesNetwork(TypedDict):
    """Saved models hold these keys."""

    backbone: str
    input_size: int
    greyscale: bool
    classes: int
    point: Hyperparameters
