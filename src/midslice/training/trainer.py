"""From a way of building a network to predictions over a split.

    trainer = Trainer(task, View(224), folds=1)
    tried = trainer.validate("trial-0", build, Recipe(epochs=20, patience=5))
    network, predictions = trainer.finish(tried)

A name stands for one network and recipe within a task. Whatever was trained under it before a
kill is read back from the task's scratch folder, not trained again.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from midslice.arrays import Array
from midslice.errors import InputError
from midslice.evaluation.predictions import History, Predictions
from midslice.evaluation.splits import Fold
from midslice.training.checkpoints import read_group, read_record, write_checkpoint
from midslice.training.frozen import FrozenOutputs, changing_state
from midslice.training.inputs import View, keep_near
from midslice.training.loop import Hopeless, Recipe, train
from midslice.training.running import Hardware, probabilities
from midslice.training.task import Task

Build: TypeAlias = Callable[[], nn.Module]
"""Gives a fresh network, with its frozen layers set. Its random weights are seeded for it.

Where that is an `nn.Sequential` and the recipe has no augmentation, the output of its leading
frozen children is computed once.
"""
Choose: TypeAlias = Callable[[Array], Array]
"""From the rows that a network may be fitted on to those that it shall be."""

NO_ROWS = np.empty(0, dtype=int)


@dataclass(frozen=True)
class Candidate:
    name: str
    build: Build
    recipe: Recipe
    choose: Choose | None = None
    seed: int = 0


@dataclass(frozen=True)
class Validated:
    candidate: Candidate
    error: float
    """The mean validation error of the folds that were run; 1 if one diverged."""
    histories: list[History]
    """One for each fold that was run."""
    scores: Array
    """One row per image: out-of-fold scores for those folds' held-out images, or else NaN."""

    @property
    def note(self) -> str:
        """Why the trial was given up. Empty if it was not."""
        last = self.histories[-1]
        return {
            "diverged": f"diverged in epoch {len(last.curve) + 1}",
            "hopeless": f"hopeless after epoch {len(last.curve)}",
        }.get(last.ending, "")


class Trainer:
    """Trains networks on one task's images, validating on the first `folds` of its folds."""

    def __init__(self, task: Task, view: View, folds: int = 1) -> None:
        if folds > len(task.split.folds):
            raise InputError(
                f"A network is to be validated on {folds} folds, but search.folds makes only "
                f"{len(task.split.folds)}. Lower the method's folds, or raise search.folds."
            )
        self.task = task
        self.folds = task.split.folds[:folds]
        self.hardware = Hardware(task.device, task.precision)
        self.images = keep_near(view.stack(task.images), task.device)
        self._frozen = FrozenOutputs(self.images, self.hardware)

    def validate(
        self,
        name: str,
        build: Build,
        recipe: Recipe,
        *,
        choose: Choose | None = None,
        seed: int = 0,
        hopeless: Hopeless | None = None,
    ) -> Validated:
        """Train a network on each fold. `hopeless` watches the first; `seed` adds to the task's."""
        candidate = Candidate(name, build, recipe, choose, seed)
        scores = self._no_scores()
        histories, errors = [], []
        for number, fold in enumerate(self.folds):
            path = self._fit(candidate, str(number), fold, None if number else hopeless)
            history = History.from_json(read_record(path))
            histories.append(history)
            if history.ending == "diverged":
                return Validated(candidate, 1.0, histories, scores)
            errors.append(history.curve[history.kept - 1].validation_error)
            if len(fold.held_out):
                scores[fold.held_out] = read_group(path, "scores")["held_out"].numpy()
            if history.ending == "hopeless":
                break
        return Validated(candidate, float(np.mean(np.array(errors))), histories, scores)

    def finish(self, chosen: Validated) -> tuple[nn.Module, Predictions]:
        """The final network and its predictions.

        With one fold, that fold's network is the final one. With more, a network is fitted on all
        training rows for the folds' median number of epochs.
        """
        candidate, test = chosen.candidate, self.task.split.test
        _refuse_diverged(chosen.histories[-1], candidate.recipe)
        epochs = round(np.median([history.kept for history in chosen.histories]))
        refit = replace(candidate, recipe=replace(candidate.recipe, epochs=epochs))
        if len(self.folds) == 1:
            path = self._path(candidate, "0")
        else:
            path = self._fit(refit, "all", Fold(self.task.split.train, NO_ROWS, NO_ROWS), None)
            _refuse_diverged(History.from_json(read_record(path)), candidate.recipe)
        network = self._build(candidate)
        network.load_state_dict(read_group(path, "network"), strict=False)
        error, scores = chosen.error, chosen.scores.copy()
        if self.task.cross_validate:
            error, scores = self._cross_validate(refit)
        if len(test):
            scores[test] = probabilities(*self._shorten(network, candidate), test, self.hardware)
        return network.eval(), Predictions(scores, 1 - error, curves=chosen.histories)

    def _cross_validate(self, candidate: Candidate) -> tuple[float, Array]:
        """The error over all folds, as the frozen-feature search takes it, and the scores.

        A new seed leaves behind the luck by which this candidate and its epoch were chosen.
        """
        split, fresh = self.task.split, replace(candidate, seed=candidate.seed + 1)
        scores, answers = self._no_scores(), []
        for number, fold in enumerate(split.folds):
            rows = np.union1d(fold.validate, fold.held_out)
            path = self._fit(fresh, f"check-{number}", Fold(fold.fit, NO_ROWS, rows), None)
            _refuse_diverged(History.from_json(read_record(path)), candidate.recipe)
            found = self._no_scores()
            found[rows] = read_group(path, "scores")["held_out"].numpy()
            scores[fold.held_out] = found[fold.held_out]
            answers.append(found[fold.validate])
        validated = np.concatenate([fold.validate for fold in split.folds])
        return split.error(self.task.labels[validated], np.concatenate(answers)), scores

    def _no_scores(self) -> Array:
        return np.full((len(self.images), len(self.task.classes)), np.nan, dtype=np.float32)

    def _fit(self, candidate: Candidate, part: str, fold: Fold, hopeless: Hopeless | None) -> Path:
        path = self._path(candidate, part)
        if path.exists():
            return path
        network = self._build(candidate)
        rest, inputs = self._shorten(network, candidate)
        checkpoint = path.with_suffix(".epoch")
        history = train(
            rest,
            inputs,
            self.task,
            candidate.choose(fold.fit) if candidate.choose else fold.fit,
            fold.validate,
            candidate.recipe,
            seed=candidate.seed,
            checkpoint=checkpoint,
            hopeless=hopeless,
        )
        groups = {}
        if len(fold.held_out):
            held_out = probabilities(rest, inputs, fold.held_out, self.hardware)
            groups["scores"] = {"held_out": torch.from_numpy(held_out)}
        if part == "all" or (part == "0" and len(self.folds) == 1):
            groups["network"] = changing_state(network)
        write_checkpoint(path, asdict(history), groups)
        checkpoint.unlink(missing_ok=True)
        return path

    def _build(self, candidate: Candidate) -> nn.Module:
        with self.hardware.seeded(self.task.seed, candidate.seed):
            return self.hardware.place(candidate.build())

    def _shorten(self, network: nn.Module, candidate: Candidate) -> tuple[nn.Module, Tensor]:
        if candidate.recipe.augment:
            return network, self.images
        return self._frozen.shorten(network)

    def _path(self, candidate: Candidate, part: str) -> Path:
        return self.task.scratch / f"{candidate.name}-fold-{part}.safetensors"


def _refuse_diverged(history: History, recipe: Recipe) -> None:
    if history.ending == "diverged":
        raise InputError(
            f"Training diverged with {recipe.optimiser} at a learning rate of "
            f"{recipe.learning_rate:g}. Lower the learning rate."
        )
