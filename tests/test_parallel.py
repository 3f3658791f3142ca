import subprocess
import sys

SCRIPT = """
import os
from midslice.parallel import forked_map
del os.fork
print("started")
offset = 10
results = list(forked_map(lambda n: (n + offset, os.getpid()), range(9), 2))
assert [n for n, _ in results] == list(range(10, 19))
assert os.getpid() not in {pid for _, pid in results}
"""


def test_closures_run_without_fork_and_the_callers_script_runs_once(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "started\n", "")
