"""A run's studies or pictures: those not yet in its journal, spread over the cores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from midslice.commands.output import Journal
from midslice.parallel import available_cores
from midslice.progress import shown_map

Item = TypeVar("Item")
Prepared = TypeVar("Prepared")
Result = dict[str, Any]

# More would only queue their images, in memory, for the one process that runs the network.
MOST_WORKERS_FEEDING_A_GPU = 16


@dataclass(frozen=True)
class Batch:
    journal: Journal
    workers: int | None
    on_gpu: bool = False

    def run(
        self,
        title: str,
        items: Sequence[Item],
        entries: Sequence[Path],
        prepare: Callable[[Item], Prepared],
        finish: Callable[[Item, Prepared], Result],
    ) -> list[Result]:
        """Each item's result. `entries` are their places in the journal.

        A forked process cannot use its parent's GPU, so with one, `finish` runs in the parent.
        """
        results = [self.journal.recall(entry) for entry in entries]
        due = [number for number, result in enumerate(results) if not result]

        def start(number: int) -> Prepared:
            return prepare(items[number])

        def end(number: int, prepared: Prepared) -> Result:
            result = finish(items[number], prepared)
            self.journal.keep(entries[number], result)
            return result

        done: Iterator[Result]
        if self.on_gpu:
            workers = min(self.workers or available_cores(), MOST_WORKERS_FEEDING_A_GPU)
            ready = shown_map(start, due, workers=workers, title=title)
            done = (end(number, prepared) for number, prepared in zip(due, ready, strict=True))
        else:
            done = shown_map(lambda n: end(n, start(n)), due, workers=self.workers, title=title)
        for number, result in zip(due, done, strict=True):
            results[number] = result
        return results
