"""One combination's result on one repeat's test patients, and its stored form."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.evaluation.metrics import confusion, image_tally, summarise
from midslice.evaluation.outcomes import Outcome, Strategy
from midslice.evaluation.predictions import Combination
from midslice.evaluation.splits import UNLABELLED, Split
from midslice.evaluation.statistics import Tally
from midslice.records import read_arrays, read_metadata, record_bytes


@dataclass(frozen=True)
class Result:
    """The images' answers and the discs' outcomes are read when asked for: a grid has many."""

    combination: Combination
    repeat: int
    failure: str = ""
    """With a failure, nothing below is filled."""
    validation: float = -1.0
    length: int | None = None
    """Of the frozen features that the learner saw."""
    capped: bool = False
    """Whether the data allowed fewer features than were asked for."""
    metrics: dict[str, float] = field(default_factory=dict)
    """Of the test images."""
    test_ratio: float | None = None
    """Test patients per training patient. None where the labels fix the test set."""
    class_sizes: list[int] = field(default_factory=list)
    """Training images, after balancing."""
    commonest: int = 0
    """The commonest class among the training patients."""
    strategies: list[Strategy] = field(default_factory=list)
    arrays: Callable[[], Arrays] = dict

    def tested(self, labels: Array, groups: Array, scores: Array, split: Split) -> "Result":
        """With the answers that `scores` give for the test images."""
        classes, answers = scores.shape[1], scores[split.test].argmax(axis=1)
        trained_on = np.concatenate([fold.held_out for fold in split.folds] + [split.train])
        known = labels[trained_on]
        sizes = [len(split.test), len(split.train)]
        if split.balanced:
            sizes = [len(np.unique(groups[rows])) for rows in (split.test, trained_on)]
        images = np.stack([groups[split.test], labels[split.test], answers]).astype(np.int32)
        return replace(
            self,
            metrics=summarise(confusion(labels[split.test], answers, classes)),
            test_ratio=None if split.fixed else sizes[0] / sizes[1],
            class_sizes=np.bincount(labels[split.train], minlength=classes).tolist(),
            commonest=int(np.bincount(known[known != UNLABELLED]).argmax()),
            arrays={"images": images}.copy,
        )

    def with_outcomes(self, outcomes: Mapping[Strategy, Sequence[Outcome]]) -> "Result":
        packed: Arrays = {
            strategy: np.frombuffer(zlib.compress(json.dumps(discs).encode()), np.uint8)
            for strategy, discs in outcomes.items()
        }
        return replace(self, strategies=list(outcomes), arrays=(self.arrays() | packed).copy)

    def outcomes(self, strategy: Strategy) -> list[Outcome]:
        packed = self.arrays()[strategy].tobytes()
        return [Outcome(*disc) for disc in json.loads(zlib.decompress(packed))]

    def confusion(self) -> Array:
        _, labels, answers = self.arrays()["images"]
        return confusion(labels, answers, len(self.class_sizes))

    def tally(self, guessing: bool = False) -> Tally:
        """Of the test images. With `guessing`, as if every answer were the commonest class."""
        patients, labels, answers = self.arrays()["images"]
        if guessing:
            answers = np.full_like(answers, self.commonest)
        return image_tally(patients, labels, answers, len(self.class_sizes))

    def to_bytes(self) -> bytes:
        metadata = {name: value for name, value in vars(self).items() if name != "arrays"}
        return record_bytes(metadata, self.arrays())


def read_result(path: Path) -> Result:
    metadata = read_metadata(path)
    combination = Combination(*metadata.pop("combination"))
    return Result(combination, **metadata, arrays=partial(read_arrays, path))
