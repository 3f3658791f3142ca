"""What every job after the image stages starts from: the image set, its splits, its features."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from midslice.arrays import Array
from midslice.datasets.image_set import ImageSet
from midslice.evaluation.splits import UNLABELLED, Protocol, Split, Splitter
from midslice.files import key_of
from midslice.plan.jobs import Results
from midslice.records import read_arrays
from midslice.stages.composite.jobs import ExperimentJob


@dataclass(frozen=True)
class Repeat:
    split: Split
    labels: Array
    """Without the test images' labels, which no method may see."""
    seed: int


class Experiment:
    def __init__(self, job: ExperimentJob) -> None:
        self.images = images = ImageSet.open(job.index.file())
        how, test = job.splitting.model_dump(), np.array(images.table.test)
        self.splitter = Splitter(images.labels, images.groups, **how, fixed_test=test)

    def repeat(self, protocol: Protocol, number: int) -> Repeat:
        return self._with(self.splitter.split(protocol, number), number)

    def everyone(self) -> Repeat:
        return self._with(self.splitter.everyone(), None)

    def _with(self, split: Split, number: int | None) -> Repeat:
        labels = self.images.labels.copy()
        labels[np.setdiff1d(split.test, split.train)] = UNLABELLED
        return Repeat(split, labels, int(key_of(self.splitter.seed, number), 16) % 2**31)


class FeatureSet:
    """A backbone's features of the whole image set, or those of several joined by `+`."""

    def __init__(self, images: ImageSet, features: dict[str, Results], backbone: str) -> None:
        self.files: dict[str, list[Path]] = {}
        for part in backbone.split("+"):
            stored = features[part].files()
            self.files[part] = [stored[name] for name in images.metadata.names]
        self.key = key_of([[path.name for path in paths] for paths in self.files.values()])

    @cached_property
    def matrix(self) -> Array:
        parts = [[read_arrays(path)["features"] for path in paths] for paths in self.files.values()]
        return np.hstack([np.concatenate(rows) for rows in parts])
