"""One line of the benchmark's table."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tests.support.projects import run

Result = TypeVar("Result")


@dataclass(frozen=True)
class Row:
    work: str
    plain_seconds: float
    product_seconds: float
    target: float
    """The ratio aimed at."""
    agreement: str
    """What was compared, with the figures."""
    agrees: bool
    sampled: str = ""
    """More on the timing, such as the sample from which the baseline's time was estimated."""

    @property
    def ratio(self) -> float:
        return self.plain_seconds / self.product_seconds


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result and its processor seconds. Both sides of every row run on one thread."""
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


@dataclass(frozen=True)
class Usage:
    seconds: float
    """Of processor time, with that of the children that it waited for."""
    wall_seconds: float
    megabytes: float
    """The most memory that any one of those processes held."""


# A child starts with its parent's peak of memory, so the command gets a small parent.
_LAUNCHER = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(done.returncode)
"""


def used_by(*command: object, cwd: Path | None = None) -> Usage:
    """Run a command, which must succeed."""
    start = time.perf_counter()
    output = run(sys.executable, "-S", "-c", _LAUNCHER, *command, cwd=cwd)
    seconds, megabytes = output.split()[-2:]
    return Usage(float(seconds), time.perf_counter() - start, float(megabytes))
