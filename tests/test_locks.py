import errno
import fcntl
import os

import pytest

from midslice.errors import InputError
from midslice.locks import acquire, locked


@pytest.fixture(params=["with locks", "NFS without locks"])
def path(request, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    if request.param != "with locks":
        monkeypatch.setattr(fcntl, "flock", refuse)
    return tmp_path / "out/lock"


def test_a_second_run_is_refused_until_the_first_ends(path):
    with locked(path, "Busy."), pytest.raises(InputError, match="Busy."):
        acquire(path, "Busy.")
    with locked(path, "Busy."):
        assert path.parent.is_dir()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_run_blocks_nothing(path):
    if not (child := os.fork()):
        os._exit(0 if (held := acquire(path)) and held.is_locked else 1)
    assert os.waitpid(child, 0)[1] == 0
    assert acquire(path, "Busy.").is_locked
