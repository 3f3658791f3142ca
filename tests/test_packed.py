import gc
import pickle
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from midslice import packed
from midslice.errors import InputError
from midslice.packed import Packed, Spool
from midslice.parallel import forked_map


def value(number):
    return np.random.default_rng(number).bytes(100_000)


def spooled(count):
    spool, every = Spool(), []
    for number in range(count):
        every.append(Packed(value(number)))
        every[-1].move_to(spool)
    return every


def test_values_leave_the_memory_and_come_back_whole():
    tracemalloc.start()
    every = spooled(100)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2 * packed.BYTES_IN_MEMORY
    assert [one.load() for one in every] == list(map(value, range(100)))


def test_other_processes_load_them():
    every, expected = spooled(40), list(map(value, range(40)))
    assert list(forked_map(Packed.load, every, 2)) == expected
    assert list(forked_map(lambda number: every[number].load(), range(40), 2)) == expected
    assert pickle.loads(pickle.dumps(every[-1])).load() == expected[-1]


def test_only_a_large_run_needs_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    assert spooled(5)[-1].load() == value(4)
    with pytest.raises(InputError, match="Set TMPDIR"):
        spooled(20)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_full_disk_gives_one_message(monkeypatch):
    monkeypatch.setattr(packed, "BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(tempfile, "TemporaryFile", partial(Path("/dev/full").open, "r+b"))
    with pytest.raises(InputError, match="No space left"):
        Packed("a header").move_to(Spool())
    gc.collect()
