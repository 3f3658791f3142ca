"""Parallel work with a progress bar."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from midslice.parallel import forked_map

LINES_IN_A_LOG = 10
COUNT_EVERY = 20_000

Item = TypeVar("Item")


def counted(items: Iterable[Item], title: str) -> Iterator[Item]:
    """Shows how many have passed, where their number is not known beforehand and proves large."""
    count, terminal = 0, sys.stderr.isatty()
    for count, item in enumerate(items, 1):
        if count % COUNT_EVERY == 0:
            print(f"{title}: {count:,}", end="\r" if terminal else "\n", file=sys.stderr)
        yield item
    if count >= COUNT_EVERY:
        print(f"{title}: {count:,} in all", file=sys.stderr)


def shown_map(
    work: Callable[[Any], Any], items: Sequence[Any], *, workers: int | None, title: str
) -> Iterator[Any]:
    # One item needs no bar, and rich takes as long to import as a study does to read.
    if len(items) < 2:
        yield from map(work, items)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    shown = console.is_terminal
    # No refreshing thread: a worker could be forked while it holds a lock.
    with Progress(*columns, console=console, auto_refresh=False, disable=not shown) as progress:
        task = progress.add_task(title, total=len(items))
        step = max(len(items) // LINES_IN_A_LOG, LINES_IN_A_LOG)
        for done, result in enumerate(forked_map(work, items, workers), 1):
            progress.update(task, completed=done, refresh=True)
            if not shown and done % step == 0:
                console.print(f"{title}: {done} of {len(items)}", highlight=False)
            yield result
