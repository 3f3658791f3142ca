"""Train the finder from random weights, and write it as ONNX."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from midslice.arrays import Array
from midslice.discs.finder import find_with
from midslice.discs.sightings import SIDE_MULTIPLE, STRIDE, cell_positions
from midslice.discs.training.crops import Cropper
from midslice.discs.training.dice import Dice
from midslice.discs.training.examples import Example
from midslice.discs.training.loss import finder_loss
from midslice.discs.training.network import FinderNetwork
from midslice.errors import InputError
from midslice.labels.levels import LEVELS

# Several shapes, so that the network does not come to rely on the distance to an edge.
CROP_SHAPES = ((224, 128), (256, 128), (160, 192))
FIRST_ROUND_SHARE = 0.3
WEIGHT_DECAY = 0.05


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch_size: int
    learning_rate: float
    seed: int


def train_finder(
    examples: Sequence[Example],
    negatives: Sequence[Path],
    recipe: Recipe,
    device: torch.device,
    bfloat16: bool,
    on_step: Callable[[int], None] = lambda step: None,
) -> FinderNetwork:
    """Test patients are never loaded.

    Slices without lines are labelled by the network after a first round, and join the second.
    """
    training = [example for example in examples if not example.test]
    labelled = [example for example in training if example.has_lines]
    unlabelled = [example for example in training if not example.has_lines]
    if not labelled:
        raise InputError("No training image has the lines of all five discs in a discs.csv.")
    torch.manual_seed(recipe.seed)
    network = FinderNetwork(bfloat16).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    dice = Dice(recipe.seed, device)
    first = round(recipe.steps * FIRST_ROUND_SHARE) if unlabelled else 0
    for steps in filter(None, (range(first), range(first, recipe.steps))):
        self_labelled = label_examples(network, unlabelled, device) if steps.start else []
        cropper = Cropper(labelled, self_labelled, negatives, dice)
        _train_round(network, cropper, recipe, steps, on_step)
    return network.cpu().eval()


def _train_round(
    network: FinderNetwork,
    cropper: Cropper,
    recipe: Recipe,
    steps: range,
    on_step: Callable[[int], None],
) -> None:
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [p for p in network.parameters() if p.ndim == 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, recipe.learning_rate, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda done: min((done + 1) / (0.04 * len(steps)), 1, 1.4 * (1 - done / len(steps))),
    )
    cells = {
        shape: cropper.dice.tensor(cell_positions(shape[0] // STRIDE, shape[1] // STRIDE))
        for shape in CROP_SHAPES
    }
    network.train()
    for step in steps:
        shape = CROP_SHAPES[step % len(CROP_SHAPES)]
        crops = cropper.draw(recipe.batch_size, *shape)
        loss = finder_loss(network(crops.images), crops, cells[shape].view(-1, 2))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        optimiser.step()
        schedule.step()
        on_step(step)


def label_examples(
    network: FinderNetwork, examples: Sequence[Example], device: torch.device
) -> list[Example]:
    """Those in which the network finds all five discs beyond doubt, with its lines."""
    network.eval()

    @torch.no_grad()
    def maps(pixels: Array) -> Array:
        return network(torch.from_numpy(pixels)[None, None].to(device))[0].cpu().numpy()

    found = []
    for example in examples:
        spine = find_with(maps, [[example.load]])
        if spine is None or spine.doubt or len(spine.discs) < len(LEVELS):
            continue
        centres = np.array([disc.centre for disc in spine.discs.values()])
        backs = np.array([disc.back for disc in spine.discs.values()])
        ends = np.stack([2 * centres - backs, backs], axis=1)[..., 1:] * (1, -1)
        found.append(replace(example, ends=ends, higher=np.empty((0, 2))))
    return found


def onnx_bytes(network: FinderNetwork) -> bytes:
    """The network for images of any size that is a multiple of SIDE_MULTIPLE."""
    written = io.BytesIO()
    # The newer exporter writes the paths of the source files into the weights.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.ones(1, 1, 3 * SIDE_MULTIPLE, 3 * SIDE_MULTIPLE),),
            written,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["maps"],
            dynamic_axes={"image": {2: "rows", 3: "columns"}, "maps": {2: "down", 3: "across"}},
            opset_version=17,
            dynamo=False,
        )
    return written.getvalue()
