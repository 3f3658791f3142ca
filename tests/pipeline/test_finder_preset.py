import pytest

from midslice import __version__
from midslice.discs.weights import load_network
from tests.support.projects import Project, read_rows
from tests.support.toy_spines import write_toy_negatives, write_toy_spines


@pytest.mark.slow
def test_the_preset_trains_and_measures_weights_that_predict_can_load(tmp_path):
    settings = {
        "finder.data": [str(write_toy_spines(tmp_path / "spines"))],
        "finder.negatives": [str(write_toy_negatives(tmp_path / "other"))],
        "finder.steps": 3,
        "finder.batch_size": 2,
        "compute.device": "cpu",
    }
    project = Project.start(tmp_path / "project", settings, preset="finder")
    assert project.work("dvc", "repro", "finder").stages == {"finder"}
    load_network(project / "results/trained-finder/finder.onnx")
    rows = read_rows(project / "results/trained-finder/measurements.csv")
    assert {(row["data"], row["of"]) for row in rows} == {
        ("finder.data[0]", "1"),
        ("finder.negatives", "2"),
    }
    assert {row["midslice_version"] for row in rows} == {__version__}
    assert project.snakemake().stages == set()

    (tmp_path / "spines/images/5.png").unlink()
    output = project.snakemake(status=None).output
    assert "do not exist" in output and "5.png" in output and "step 1" not in output
