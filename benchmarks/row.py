"""One line of the benchmark's table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import TypeVar

from tests.support.projects import ENVIRONMENT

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


def used_by(*command: object, environment: Mapping[str, str] | None = None) -> Usage:
    """Run a command, which must succeed."""
    start = time.perf_counter()
    with TemporaryFile("w+") as output:
        child = subprocess.Popen(
            list(map(str, command)),
            env=ENVIRONMENT | dict(environment or {}),
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read()}")
    seconds = usage.ru_utime + usage.ru_stime
    return Usage(seconds, time.perf_counter() - start, usage.ru_maxrss / 1024)
