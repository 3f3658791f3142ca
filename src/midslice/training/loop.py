"""The training loop. A network takes RGB floats from 0 to 1, and gives one logit per class."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from midslice.arrays import Array
from midslice.evaluation.predictions import Ending, Epoch, History
from midslice.training.checkpoints import read_group, read_record, write_checkpoint
from midslice.training.frozen import changing_state, set_training_mode
from midslice.training.inputs import batch_of
from midslice.training.running import Hardware, outputs
from midslice.training.task import Task

OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "sgd": torch.optim.SGD,
    # The papers used Keras, whose decay rates and epsilons these are.
    "rmsprop": partial(torch.optim.RMSprop, alpha=0.9, eps=1e-7),
    "adadelta": partial(torch.optim.Adadelta, rho=0.95, eps=1e-7),
}
# Saving a large network takes longer than a quick epoch. Results do not depend on this.
SECONDS_BETWEEN_CHECKPOINTS = 5.0


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int = 32
    """The rows left over are spread among the batches, so that none is smaller."""
    optimiser: str = "adam"
    learning_rate: float = 1e-3
    patience: int | None = None
    """Stop after so many epochs with no new low in validation error or loss. None never stops."""
    keep_best: bool = True
    """End with the weights of the best validated epoch, not those of the last."""
    augment: Callable[[Tensor], Tensor] | None = None
    """Changes a training batch, drawing from torch's own generator."""


Hopeless: TypeAlias = Callable[[Sequence[Epoch]], bool]


def train(
    network: nn.Module,
    inputs: Tensor,
    task: Task,
    fit: Array,
    validate: Array,
    recipe: Recipe,
    *,
    seed: int = 0,
    checkpoint: Path | None = None,
    hopeless: Hopeless | None = None,
) -> History:
    """Train in place on the `fit` rows of `inputs`. `validate` may be empty.

    An existing checkpoint is resumed, with the result of an unbroken run: each epoch's random
    draws follow from the seeds and its number alone.
    """
    hardware = Hardware(task.device, task.precision)
    hardware.place(network)
    learning = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = OPTIMISERS[recipe.optimiser](learning, lr=recipe.learning_rate)
    curve: list[Epoch] = []
    best: dict[str, Tensor] = {}
    if checkpoint and checkpoint.exists():
        curve, best = _resume(checkpoint, network, optimiser)
    saved_at = time.monotonic()

    while not (ending := _ending(curve, recipe, hopeless)):
        with hardware.seeded(task.seed, seed, len(curve) + 1):
            metrics = _fit_epoch(network, inputs, task, fit, recipe, optimiser, hardware)
            if len(validate):
                metrics += _validate(network, inputs, task, validate, hardware)
        if not all(map(math.isfinite, metrics)):
            return History(curve, kept=0, ending="diverged")
        curve.append(Epoch(*metrics))
        if recipe.keep_best and len(validate) and _best_epoch(curve) == len(curve):
            best = {name: value.clone() for name, value in changing_state(network).items()}
        if checkpoint and time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            _save(checkpoint, network, optimiser, curve, best)
            saved_at = time.monotonic()

    optimiser.zero_grad()
    network.load_state_dict(best, strict=False)
    return History(curve, _best_epoch(curve) if best else len(curve), ending)


def _fit_epoch(
    network: nn.Module,
    inputs: Tensor,
    task: Task,
    rows: Array,
    recipe: Recipe,
    optimiser: torch.optim.Optimizer,
    hardware: Hardware,
) -> tuple[float, ...]:
    set_training_mode(network)
    order = rows[torch.randperm(len(rows)).numpy()]
    labels, weights = _targets(task, order, hardware.device)
    batches = max(1, len(rows) // recipe.batch_size)
    columns = (torch.as_tensor(order, device=inputs.device), labels, weights)
    seen = []
    for batch_rows, batch_labels, batch_weights in zip(
        *(column.tensor_split(batches) for column in columns), strict=True
    ):
        batch = batch_of(inputs, batch_rows, hardware.device)
        if recipe.augment:
            batch = recipe.augment(batch)
        with hardware.autocast():
            logits = network(batch).float()
        optimiser.zero_grad()
        _loss(logits, batch_labels, batch_weights).backward()
        optimiser.step()
        seen.append(logits.detach())
    return _loss_and_error(torch.cat(seen).cpu(), task, order)


def _validate(
    network: nn.Module, inputs: Tensor, task: Task, rows: Array, hardware: Hardware
) -> tuple[float, ...]:
    return _loss_and_error(outputs(network, inputs, rows, hardware).float(), task, rows)


def _targets(task: Task, rows: Array, device: str) -> tuple[Tensor, Tensor]:
    labels = task.labels[rows]
    return (
        torch.as_tensor(labels, dtype=torch.long, device=device),
        torch.as_tensor(task.split.weights(labels), dtype=torch.float32, device=device),
    )


def _loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return (cross_entropy(logits, labels, reduction="none") * weights).mean()


def _loss_and_error(logits: Tensor, task: Task, rows: Array) -> tuple[float, ...]:
    loss = _loss(logits, *_targets(task, rows, "cpu"))
    return float(loss), task.split.error(task.labels[rows], logits.numpy())


def _best_epoch(curve: Sequence[Epoch]) -> int:
    """Lowest validation error, and among equals the lowest loss."""
    ranks = [(epoch.validation_error, epoch.validation_loss) for epoch in curve]
    return ranks.index(min(ranks)) + 1


def _ending(curve: Sequence[Epoch], recipe: Recipe, hopeless: Hopeless | None) -> Ending | None:
    if len(curve) >= recipe.epochs:
        return "finished"
    losses = [epoch.validation_loss for epoch in curve if epoch.validation_loss is not None]
    if not losses:
        return None
    last_gain = max(_best_epoch(curve), losses.index(min(losses)) + 1)
    if recipe.patience is not None and len(curve) - last_gain >= recipe.patience:
        return "stopped early"
    return "hopeless" if hopeless and hopeless(curve) else None


def _save(
    path: Path,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    curve: Sequence[Epoch],
    best: dict[str, Tensor],
) -> None:
    moments = {
        f"{number}/{name}": value
        for number, state in optimiser.state_dict()["state"].items()
        for name, value in state.items()
    }
    groups = {"network": changing_state(network), "best": best, "optimiser": moments}
    write_checkpoint(path, [asdict(epoch) for epoch in curve], groups)


def _resume(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[list[Epoch], dict[str, Tensor]]:
    network.load_state_dict(read_group(path, "network"), strict=False)
    state = optimiser.state_dict()
    for key, value in read_group(path, "optimiser").items():
        number, name = key.split("/")
        # The fused optimiser walks a weight and its moments in memory order, so these must match.
        layout = torch.channels_last if value.ndim == 4 else torch.contiguous_format
        state["state"].setdefault(int(number), {})[name] = value.clone(memory_format=layout)
    optimiser.load_state_dict(state)
    return [Epoch(**epoch) for epoch in read_record(path)], read_group(path, "best")
