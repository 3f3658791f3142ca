"""The first release, as a baseline. It runs on the libraries of this environment."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.projects import run

COMMIT = "8f48ce6"


@contextmanager
def released() -> Iterator[dict[str, str]]:
    """The environment variables with which Python, and so each command, runs that commit."""
    with TemporaryDirectory() as name:
        archive = Path(name, "release.tar")
        run("git", "archive", "--output", archive, COMMIT, cwd=Path(__file__).parents[1])
        run("tar", "--extract", "--file", archive, cwd=name)
        yield {"PYTHONPATH": f"{name}/src"}
