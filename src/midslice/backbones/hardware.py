"""What this machine can run. Importing this module does not import torch."""

import ctypes
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Literal

from midslice.errors import InputError

CPU_DESCRIPTION = Path("/proc/cpuinfo")
BFLOAT16_FLAGS = frozenset({"avx512_bf16", "amx_bf16"})
NO_GPU = "PyTorch finds no GPU"
# An old driver or card is counted like any other, and fails only when it is used.
GPU_TRIAL = f"""
import sys, torch
try:
    if not torch.cuda.device_count():
        sys.exit({NO_GPU!r})
    ones = torch.ones(1, 1, 4, 4, device="cuda")
    torch.nn.functional.conv2d(ones, ones).add(1).item()
except Exception as error:
    sys.exit("PyTorch cannot use the GPU: " + str(error).strip().splitlines()[0].rstrip("."))
"""


def has_bfloat16() -> bool:
    """Whether the processor multiplies bfloat16 natively. Emulated, it is slower than float32."""
    if not CPU_DESCRIPTION.exists():
        return False
    return not BFLOAT16_FLAGS.isdisjoint(CPU_DESCRIPTION.read_text().split())


def resolve_device(requested: Literal["auto", "cpu", "cuda"]) -> str:
    """`cpu` or `cuda`. Only `auto` may settle for the processor."""
    if requested not in ("auto", "cpu", "cuda"):
        raise InputError(f"device is {requested!r}, and must be one of auto, cpu, cuda.")
    if requested == "cpu":
        return "cpu"
    problem = _gpu_problem()
    if not problem:
        return "cuda"
    if requested == "cuda":
        raise InputError(f"The device is set to cuda, but {problem}. Use cpu or auto.")
    if problem != NO_GPU:
        print(f"{problem}. The processor is used.", file=sys.stderr)
        # PyTorch's optimisers call on any GPU that they see, even for work on the processor.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    return "cpu"


@cache
def _gpu_problem() -> str:
    if not _has_driver():
        return NO_GPU
    # In another process, because one that has tried CUDA cannot fork workers that use torch.
    trial = subprocess.run([sys.executable, "-P", "-c", GPU_TRIAL], capture_output=True, text=True)
    said = trial.stderr.strip().splitlines() or ["PyTorch crashes on the GPU"]
    return said[-1] if trial.returncode else ""


def _has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
