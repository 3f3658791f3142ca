"""Work spread over processes: forked on Linux, and started afresh elsewhere."""

import gc
import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
)
TASKS_AHEAD_OF_EACH_WORKER = 4

_work: Callable[[Any], Any]


def use_one_thread() -> None:
    """Call before importing a numerical library: sums then never depend on the number of cores."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))


def one_blas_thread() -> AbstractContextManager[object]:
    """For a caller in Python. A study's matrices are so small that more threads only spin."""
    return cast(AbstractContextManager[object], threadpool_limits(1, user_api="blas"))


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def forked_map(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int | None
) -> Iterator[Result]:
    """Like `map`. Items and results are pickled, but `work` may be any closure.

    With None, there is a worker for each core. A forked worker shares what its parent has loaded.
    One that is started afresh gets a copy of `work` by cloudpickle, so that must hold no open
    file, lock or ONNX session.
    """
    workers = min(workers or available_cores(), len(items))
    # A worker of a caller's own pool may have no children.
    if workers <= 1 or multiprocessing.current_process().daemon:
        yield from map(work, items)
        return
    pool = _pool(workers, work)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(_run, item))
            if len(pending) >= workers * TASKS_AHEAD_OF_EACH_WORKER:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
        pool.shutdown()


def can_fork() -> bool:
    """macOS has a fork too, but its system libraries do not survive one."""
    spawning = multiprocessing.get_start_method(allow_none=True) == "spawn"
    return sys.platform == "linux" and hasattr(os, "fork") and not spawning


def _pool(workers: int, work: Callable[[Any], Any]) -> Executor:
    if can_fork():
        return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (work,))
    # Unlike the standard library's, its workers do not run the caller's script again.
    import loky

    one_thread = dict.fromkeys(THREAD_VARIABLES, "1")
    pool = loky.ProcessPoolExecutor(workers, initializer=_start, initargs=(work,), env=one_thread)
    return cast(Executor, pool)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    _quieten_loaded_libraries()
    # Collecting would touch, and so copy, every object that the parent holds.
    gc.freeze()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _quieten_loaded_libraries() -> None:
    """A caller in Python has loaded them with a thread a core, and such threads survive no fork."""
    use_one_thread()
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    if itk := sys.modules.get("SimpleITK"):
        itk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)


def _exit_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for work for ever."""
    parent = multiprocessing.parent_process()
    if parent and parent.sentinel is not None:
        parent.join()
    else:
        while parent and os.getppid() == parent.pid:
            time.sleep(1)
    os._exit(1)


def _run(item: Any) -> Any:
    return _work(item)
