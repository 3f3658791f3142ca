"""Parallel work with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from midslice.parallel import forked_map

LINES_IN_A_LOG = 10


def shown_map(
    work: Callable[[Any], Any], items: Sequence[Any], *, workers: int | None, title: str
) -> Iterator[Any]:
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
