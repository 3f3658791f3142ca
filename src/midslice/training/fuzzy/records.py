"""The JSON that the `fuzzy` method takes and gives. The report reads it without loading PyTorch."""

from typing import NotRequired, TypedDict


class Rules(TypedDict):
    accuracy_terms: dict[str, list[float]]
    size_terms: dict[str, list[float]]
    rules: list[list[str]]


class FuzzyOptions(Rules):
    """The `fuzzy:` settings. Only `sized` is given the rules, and `start` is given no steps."""

    steps: int
    filters: list[list[int]]
    binary_neurons: list[list[int]]
    multiclass_neurons: list[list[int]]
    input_size: int
    folds: int
    epochs: int
    batch_size: int
    learning_rate: float
    dropout: float


class FuzzyDetails(TypedDict):
    parameters: int
    ending: str
    """How the rules' sizing ended. Empty for the other learners."""
    system: NotRequired[Rules]


class FuzzyNetwork(TypedDict):
    """Saved models hold these keys."""

    filters: list[int]
    neurons: list[int]
    classes: int
    size: int
    dropout: float
