"""The one error that users see as a message, without a traceback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")

LINES_LISTED = 10


class InputError(Exception):
    """Something that the user can mend. The message names the file or setting, and the cause."""

    @property
    def cause(self) -> str:
        """Without the place that `located` added, which may name a patient."""
        return self.__cause__.cause if isinstance(self.__cause__, InputError) else str(self)


class TransientError(InputError):
    """The disk or the network failed, and not the file. Never store this as a result."""

    @classmethod
    def of(cls, error: OSError) -> "TransientError":
        if isinstance(error, PermissionError):
            return cls("no permission to read the file")
        return cls(f"the file could not be read ({error.strerror})")


def attempt(work: Callable[..., Result], *arguments: Any) -> Result | InputError:
    """The result, or the error as a value: one bad item must not stop the rest."""
    try:
        return work(*arguments)
    except InputError as error:
        return error


@contextmanager
def located(where: object) -> Iterator[None]:
    """Says where an InputError arose. Readers name no file, since their errors may be shared."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {str(error).removesuffix('.')}.") from error


def listed(heading: str, lines: list[str]) -> str:
    """A heading with its first lines below it, and a count of the rest."""
    if len(lines) > LINES_LISTED:
        lines = [*lines[:LINES_LISTED], f"and {len(lines) - LINES_LISTED} more"]
    return "\n  ".join([heading, *lines])
