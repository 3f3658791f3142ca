"""The usual mistakes stop a run before its long work, with a message that names the cause."""

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"search.fold": 3}, "search.fold is not a setting. Did you mean folds?"),
        ({"data.root": "nowhere"}, "data.root is nowhere, which does not exist"),
        ({"search.folds": 5, "registration.method": "paper"}, "Too few patients for the split"),
        ({"features.weights": {"resnet18": "dvc.yaml"}}, "dvc.yaml"),
    ],
)
def test_a_bad_setting(project, settings, cause):
    work = project.set(settings).snakemake(status=None)
    assert cause in work.output
    assert "SystemExit" not in work.output
    assert "CalledProcessError" not in work.output
    assert "register" not in work.stages


def test_a_label_for_a_slice_that_does_not_exist(project, scans):
    table = scans / "Slices Numbers.csv"
    table.write_text("\n".join(["1,3,8,99", *table.read_text().splitlines()[1:]]))

    work = project.set({"data.root": scans}).snakemake(status=None)

    assert "Slices Numbers.csv, line 1" in work.output
    assert work.stages == {"ingest"}
    assert "1 left out" in project.set({"data.bad_labels": "skip"}).snakemake("ingest").output
