"""Run one planned job: `python -m midslice.stages DESCRIPTION WORKERS`."""

import contextlib
import sys
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module
from pathlib import Path

from midslice.errors import InputError
from midslice.files import file_digest, write_whole
from midslice.parallel import use_one_thread
from midslice.plan.code import PACKAGE
from midslice.plan.jobs import PlannedJob
from midslice.plan.layout import FAILURES
from midslice.stages.work import Work


def run(description: Path, workers: int) -> None:
    planned = PlannedJob.read(description)
    for name, digest in planned.sources.items():
        if file_digest(PACKAGE / name) != digest:
            raise InputError(f"{name} was edited after this run began. Start the run again.")
    job = planned.job()
    work = Work(f"[{job.stage}] {job.title}", planned.manifest, planned.shared_key, workers)
    import_module(job.target).run(job, work)
    work.finish()


def fail(description: Path, cause: object) -> None:
    # A full disk must not hide its own message.
    with contextlib.suppress(OSError):
        write_whole(FAILURES / description.name, str(cause).encode(errors="backslashreplace"))
    sys.exit(f"Error: {cause}")


if __name__ == "__main__":
    use_one_thread()
    path = Path(sys.argv[1])
    try:
        run(path, int(sys.argv[2]))
    except (InputError, OSError) as error:
        fail(path, error)
    except BrokenProcessPool:
        fail(path, "A worker was killed, probably for want of memory. Try again with fewer cores.")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The next run goes on from the finished parts.")
