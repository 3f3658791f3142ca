"""What the pipeline hands to a method that trains a network, and what it gets back.

A method is a module with two functions:

    run(task: Task, variant: Variant) -> Trained
    restore(description, weights: Arrays, device: str) -> Scorer
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from midslice.arrays import Array, Arrays
from midslice.evaluation.predictions import Predictions
from midslice.evaluation.splits import Split

Scorer: TypeAlias = Callable[[Sequence[Array]], tuple[Array, Array]]
"""Images to their class scores and their embeddings, by which unfamiliar images are told."""


@dataclass(frozen=True)
class Task:
    images: Sequence[Array]
    """The whole image set: uint8 RGB, rows by columns by 3, of any sizes."""
    labels: Array
    """Class numbers. Test images are UNLABELLED here, so that no method can see their labels."""
    classes: list[str]
    split: Split
    seed: int
    device: str
    """`cpu` or `cuda`."""
    precision: str
    """`float32` or `bfloat16`."""
    scratch: Path
    """An existing folder for this task's checkpoints. It outlives a kill, not a success."""
    weights_file: Path | None = None
    """The user's own pretrained weights for the variant's backbone."""
    source_images: Sequence[Array] = ()
    """Photographs like those that the backbone was pretrained on."""
    cross_validate: bool = False
    """Whether the validation score must be comparable with other methods', and so come from every
    fold, with networks whose epoch the fold did not choose."""


@dataclass(frozen=True)
class Trained:
    predictions: Predictions
    description: Mapping[str, object] = field(default_factory=dict)
    """Plain JSON from which `restore` rebuilds the network, offline."""
    weights: Arrays = field(default_factory=dict)
    """The final network's. Needed only when the split has no test images."""
