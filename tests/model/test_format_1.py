"""Models saved by the first release, which every later one must open. Never make them anew."""

import json
import sys
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image
from safetensors.numpy import load_file

from midslice.commands.predict import predict
from midslice.model.card import ModelCard
from midslice.model.folder import SavedModel, open_model
from midslice.model.migration import from_format_1
from midslice.model.scorer import load_scorer
from midslice.phantom.cohort import write_cohort
from tests.support.projects import run

MODELS = Path(__file__).parent / "format-1"


def ramps():
    steps = np.add.outer(np.arange(96), np.arange(96))[..., None] * [1, 2, 3]
    return [(steps * speed % 256).astype(np.uint8) for speed in (1, 5)]


@pytest.mark.parametrize("name", ["slices", "pictures"])
def test_it_gives_the_scores_that_it_gave_when_saved(name):
    scores, _ = load_scorer(open_model(MODELS / name), "cpu")(ramps())
    expected = json.loads((MODELS / "scores.json").read_text())[name]
    np.testing.assert_allclose(scores, expected, atol=1e-3)


def test_alexnet_keeps_the_input_size_that_it_was_trained_with(monkeypatch):
    card = json.loads((MODELS / "slices/model.json").read_text())
    card["method"] |= {"weights_sha256": {"alexnet": ""}, "view": {"size": None, "mirror": False}}
    card, arrays = from_format_1(card, load_file(MODELS / "slices/arrays.safetensors"))
    sizes = []
    monkeypatch.setattr("midslice.model.scorer._weights", lambda *_: None)
    monkeypatch.setattr("midslice.model.scorer.Extractor", lambda *_, **k: sizes.append(k["size"]))
    load_scorer(SavedModel(ModelCard.model_validate(card), arrays, ""), "cpu")
    assert sizes == [224]


def test_it_picks_the_slices_of_a_patient_that_it_was_trained_on(tmp_path):
    (truth,) = write_cohort(tmp_path / "scans", 1, seed=0)
    rows = predict(tmp_path / "scans", tmp_path / "out", MODELS / "slices").rows
    assert {row["level"]: row["instance_number"] for row in rows} == truth.slice_numbers


def test_a_synthetic_model_is_never_sure_of_scans_that_are_not_marked_synthetic(tmp_path):
    write_cohort(tmp_path / "scans", 1, seed=0)
    for path in tmp_path.rglob("*.ima"):
        dataset = pydicom.dcmread(path)
        dataset.Manufacturer = dataset.ImageComments = ""
        dataset.save_as(path)
    assert predict(tmp_path / "scans", tmp_path / "out", MODELS / "slices").statuses == {
        "uncertain": 3
    }


@pytest.mark.parametrize("name", ["slices", "pictures"])
def test_with_a_gpu_only_the_parent_runs_the_network(name, tmp_path, monkeypatch):
    write_cohort(tmp_path / "input", 2, seed=1)
    (tmp_path / "input/broken.png").touch()
    for number, pixels in enumerate(ramps() * 10):
        Image.fromarray(np.roll(pixels, number, 0)).save(tmp_path / f"input/{number}.png")
    expected = predict(tmp_path / "input", tmp_path / "cpu", MODELS / name, device="cpu").rows
    scorer, calls_in_the_parent = load_scorer(open_model(MODELS / name), "cpu"), []

    def watched(images):
        calls_in_the_parent.append(len(images))
        return scorer(images)

    monkeypatch.setattr("midslice.model.trained.resolve_device", lambda device: "cuda")
    monkeypatch.setattr("midslice.model.scorer.load_scorer", lambda *given: watched)
    rows = predict(tmp_path / "input", tmp_path / "gpu", MODELS / name, workers=2).rows

    assert len(calls_in_the_parent) == 2
    assert rows == [pytest.approx(row, abs=1e-3) for row in expected]


def test_python_callers_get_workers_whatever_they_have_run_before(tmp_path):
    for number, pixels in enumerate(ramps() * 20):
        Image.fromarray(np.roll(pixels, number, 0)).save(tmp_path / f"{number}.png")
    script = f"""
import torch
from midslice.commands.predict import predict

torch.ones(2000, 2000).sum()  # Starts threads, on which a forked process would wait for ever.
for workers in (2, 1, 2):
    done = predict({str(tmp_path)!r}, "{tmp_path}-out", {str(MODELS / "pictures")!r},
                   device="cpu", workers=workers, overwrite=True)
    print([(row["status"], row.get("label"), row.get("candidate")) for row in done.rows])
"""
    output = run("timeout", 120, sys.executable, "-c", script, environment={"OMP_NUM_THREADS": "2"})
    first, *others = output.splitlines()
    assert others == [first] * 2
    assert first.count("(") == 40 and "failed" not in first
