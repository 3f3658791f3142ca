"""The finder's weights: shipped or a site's own, checked, and run by ONNX Runtime."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

import numpy as np

from midslice.arrays import Array
from midslice.discs.sightings import MAP_COUNT, Network
from midslice.errors import InputError, located

SHIPPED_WEIGHTS = Path(__file__).parent / "shipped" / "finder.onnx"
MAX_WEIGHTS_BYTES = 200 * 2**20


def checksum_path(weights: Path) -> Path:
    return weights.with_name(weights.name + ".sha256")


def checksum_line(content: bytes, name: str) -> bytes:
    """In the form that `sha256sum --check` reads."""
    return f"{hashlib.sha256(content).hexdigest()}  {name}\n".encode()


def load_network(weights: Path | None = None) -> Network:
    """The shipped network, or the one in this file. It is read once in each process."""
    path = weights or SHIPPED_WEIGHTS
    try:
        if path.stat().st_size > MAX_WEIGHTS_BYTES:
            raise InputError(f"{path}: past the limit of {MAX_WEIGHTS_BYTES >> 20} MB for weights.")
        return _load(path, checksum_path(path).read_bytes()[:64].lower())
    except OSError as error:
        raise InputError(
            f"{error.filename}: {error.strerror}. The finder needs its weights, {path.name}, "
            f"with {checksum_path(path).name} beside them."
        ) from error


@lru_cache(maxsize=4)
def _load(path: Path, checksum: bytes) -> Network:
    content = path.read_bytes()
    with located(path):
        if hashlib.sha256(content).hexdigest().encode() != checksum:
            raise InputError(
                "the weights do not match their checksum, so one of the two files is damaged. "
                "Copy or install them again"
            )
        return onnx_network(content)


def onnx_network(content: bytes) -> Network:
    # By default ONNX Runtime reports its use to its makers, from a thread of its own.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    # With one thread there is no thread pool, so a session survives a fork.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no common class
        raise InputError(f"not an ONNX network ({error})") from error
    inputs = [given.name for given in session.get_inputs()]
    if inputs != ["image"] or session.get_outputs()[0].shape[1:2] != [MAP_COUNT]:
        raise InputError("this network is not one that the preset finder trained")

    def maps(pixels: Array) -> Array:
        return np.asarray(session.run(None, {"image": pixels[None, None]})[0][0])

    return maps
