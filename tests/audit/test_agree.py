import json

import pytest
from typer.testing import CliRunner

from midslice import InputError, agree
from midslice.cli.arguments import app

FIRST = {1: (2, 5, 8), 2: ("none", 2, 5), 3: ("none", 5, 8), 9: (2, 5, 8)}
SECOND = {1: (2, 5, 9), 2: (2, 5, 8), 3: ("none", 5, "")}


def test_two_readers_are_compared_on_the_discs_that_both_labelled(scans, label):
    first, second = label(FIRST, "a.csv"), label(SECOND, "b.csv")
    found = agree(str(first), str(second), str(scans), workers=1)

    every = found.to_frame().set_index("level").loc["all"]
    counts = every[["discs", "patients", "exact", "within_one", "same_level"]].tolist()
    assert counts == pytest.approx([7, 3, 3 / 7, 4 / 7, 4 / 6])
    assert [
        (d["study"], d["first_slice"], d["second_slice"]) for d in found.disagreements[::3]
    ] == [*(("0002", None, 2), ("0001", 8, 9))]
    distances = [one["distance_mm"] for one in found.disagreements[1:]]
    assert (distances[2], every["distance_mm"]) == pytest.approx(
        (4.4, sum(distances) / 6), abs=0.01
    )
    for name in ("exact", "within_one", "same_level", "distance_mm"):
        assert every[f"{name}_low"] < every[name] < every[f"{name}_high"]
    assert found.both_not_scanned == 1
    assert [line.split(":")[0].split(",")[0] for line in found.left_out] == ["0003", "9"]
    for ours, swapped in zip(found.rows, agree(second, first, scans, workers=1).rows, strict=True):
        assert ours == pytest.approx(swapped)

    command = ["agree", str(first), str(second), "--scans", str(scans), "--cores", "1"]
    assert json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout) == vars(found)
    assert "0002, L3/L4: not scanned against slice 2" in CliRunner().invoke(app, command).stdout


def test_tables_that_cannot_be_compared_are_refused(scans, label):
    first, second = label({1: (2, 5, 8)}, "a.csv"), label({2: (2, 5, 8)}, "b.csv")
    with pytest.raises(InputError, match="no scanned disc in common"):
        agree(first, second, scans, workers=1)
    with pytest.raises(InputError, match="given twice"):
        agree(first, first, scans, workers=1)
