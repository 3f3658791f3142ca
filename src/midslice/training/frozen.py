"""The parts of a network that do not learn. A layer is frozen by `requires_grad_(False)`."""

import hashlib

import numpy as np
from torch import Tensor, nn

from midslice.training.inputs import keep_near
from midslice.training.running import Hardware, outputs

STORED_OUTPUT_LIMIT_BYTES = 2 * 2**30


def learns(module: nn.Module) -> bool:
    return any(weight.requires_grad for weight in module.parameters())


def is_frozen(module: nn.Module) -> bool:
    return any(True for _ in module.parameters()) and not learns(module)


def set_training_mode(network: nn.Module) -> None:
    """Frozen layers stay in evaluation mode, and so keep their batch-norm statistics."""
    network.train()
    for module in network.modules():
        if is_frozen(module):
            module.eval()


def changing_state(network: nn.Module) -> dict[str, Tensor]:
    """The weights and statistics that training can alter. They share the network's memory."""
    state: dict[str, Tensor] = {}
    for path, module in network.named_modules():
        if not is_frozen(module):
            state |= module.named_parameters(path, recurse=False)
            state |= module.named_buffers(path, recurse=False)
    return {name: value for name, value in network.state_dict().items() if name in state}


def frozen_length(network: nn.Module) -> int:
    """How many leading children of a Sequential give the same output in every epoch."""
    length = 0
    if type(network) is nn.Sequential:
        for position, child in enumerate(network, start=1):
            if is_frozen(child):
                length = position
            elif learns(child) or any("Dropout" in type(m).__name__ for m in child.modules()):
                break
    return length


class FrozenOutputs:
    """Computes a frozen prefix's output once, for all epochs, folds and trials that share it."""

    def __init__(self, images: Tensor, hardware: Hardware) -> None:
        self._images = images
        self._hardware = hardware
        self._stored: dict[bytes, Tensor] = {}

    def shorten(self, network: nn.Module) -> tuple[nn.Module, Tensor]:
        """What is left to run of the network, and its inputs, one row per image."""
        length = frozen_length(network)
        if not length:
            return network, self._images
        assert isinstance(network, nn.Sequential)
        prefix, key = network[:length], _digest(network[:length])
        if key not in self._stored:
            rows = np.arange(len(self._images))
            needed = outputs(prefix, self._images, rows[:1], self._hardware).nbytes * len(rows)
            if needed > STORED_OUTPUT_LIMIT_BYTES:
                return network, self._images
            if needed + sum(t.nbytes for t in self._stored.values()) > STORED_OUTPUT_LIMIT_BYTES:
                self._stored.clear()
            computed = outputs(prefix, self._images, rows, self._hardware)
            self._stored[key] = keep_near(computed, self._hardware.device)
        return network[length:], self._stored[key]


def _digest(module: nn.Module) -> bytes:
    digest = hashlib.sha256(repr(module).encode())
    for value in (*module.parameters(), *module.buffers()):
        digest.update(value.cpu().numpy().tobytes())
    return digest.digest()
