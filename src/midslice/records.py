"""The one stored form of anything numerical: JSON and named arrays, in a safetensors file."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python
from safetensors import safe_open
from safetensors.numpy import load_file, save

from midslice.arrays import Arrays


def record_bytes(metadata: object, arrays: Arrays | None = None) -> bytes:
    contiguous = {name: np.asarray(array, order="C") for name, array in (arrays or {}).items()}
    return save(contiguous, metadata={"json": json.dumps(metadata, default=to_jsonable_python)})


def read_metadata(path: Path) -> Any:
    with safe_open(path, "np") as record:
        return json.loads(record.metadata()["json"])


def read_arrays(path: Path) -> Arrays:
    return load_file(path)


def prefixed(prefix: object, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: object, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
