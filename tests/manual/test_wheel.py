import sys

import pytest

from tests.support.projects import read_rows, run
from tests.support.wheel import install_wheel

NO_SOCKETS = """
import sys

def refuse(event, arguments):
    if event.startswith("socket."):
        raise OSError("There are no sockets here.")

sys.addaudithook(refuse)
"""
WHERE_AND_WHY = """
import socket, midslice
try:
    socket.socket()
except OSError as error:
    print(midslice.__file__, error)
"""


@pytest.mark.slow
def test_a_wheel_picks_with_no_network_and_no_torch(scans, tmp_path):
    site = install_wheel(tmp_path)
    (site / "sitecustomize.py").write_text(NO_SOCKETS)
    alone = {"PYTHONPATH": str(site), "HOME": str(tmp_path / "home")}
    said = run(sys.executable, "-c", WHERE_AND_WHY, cwd=tmp_path, environment=alone)
    assert said == f"{site}/midslice/__init__.py There are no sockets here.\n"

    command = (site / "bin/midslice", "predict", scans, "--out", "picks")
    imports = run(*command, cwd=tmp_path, environment=alone | {"PYTHONPROFILEIMPORTTIME": "1"})

    assert " onnxruntime\n" in imports and " torch\n" not in imports
    picked = {row["file"] for row in read_rows(tmp_path / "picks/selections.csv")}
    labelled = [str(scans / row["slice"]) for row in read_rows(scans / "labels.csv")]
    assert sum(file in picked for file in labelled) >= 7, "of nine labelled discs"
    assert (tmp_path / "picks/review.html").stat().st_size > 10_000
