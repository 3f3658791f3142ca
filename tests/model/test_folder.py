import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from midslice import load_model
from midslice.errors import InputError
from midslice.model.card import EvidenceWeights
from midslice.model.folder import model_files, open_model
from midslice.model.out_of_distribution import learn_references, out_of_distribution_scores
from midslice.model.scorer import load_scorer

RELEASED = open_model(Path(__file__).parent / "format-1/slices")


def save(folder, selection=RELEASED.card.selection, **method):
    arrays = RELEASED.arrays | {"learner/weights": np.arange(6.0).reshape(2, 3).T}
    method = RELEASED.card.method.model_copy(update={"learner": "ld"} | method)
    card = RELEASED.card.model_copy(update={"method": method, "selection": selection})
    for name, content in model_files(card, arrays).items():
        (folder / name).write_bytes(content)
    return folder


def test_the_card_comes_back_equal(tmp_path):
    assert open_model(save(tmp_path, learner="lsvm")).card == RELEASED.card


def test_a_term_that_this_version_lacks_is_refused(tmp_path):
    weights = RELEASED.card.selection.axial | {"from_the_future": 1.0}
    save(tmp_path, EvidenceWeights(axial=weights, with_sagittal=None))
    with pytest.raises(InputError, match="lacks .from_the_future."):
        load_model(tmp_path).choosers  # noqa: B018


def test_arrays_come_back_equal(tmp_path):
    assert open_model(save(tmp_path)).arrays["learner/weights"].tolist() == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        (
            "model.json",
            lambda old: old.replace(b'"format": 2', b'"format": 3'),
            "format 3.*Upgrade",
        ),
        ("model.json", lambda old: old.replace(b'"ld"', b'"qd"'), "model.json is damaged or was"),
        ("model.json", lambda old: old[:20], "model.json is damaged"),
        ("model.json", lambda old: json.dumps([1]).encode(), "states no format"),
        ("arrays.safetensors", lambda old: old[:-1], "arrays.safetensors is damaged"),
        ("arrays.safetensors", pickle.dumps, "arrays.safetensors is damaged"),
        ("SHA256SUMS", lambda old: b"", "does not match"),
    ],
)
def test_a_newer_damaged_or_altered_model_is_refused(tmp_path, file, change, cause):
    path = save(tmp_path) / file
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=cause):
        open_model(tmp_path)


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="Give a whole model folder"):
        open_model(tmp_path)


@pytest.mark.parametrize("part", ["name", "learner"])
def test_a_model_cannot_name_code(tmp_path, part):
    with pytest.raises(InputError, match="uses os:system, which this midslice lacks"):
        load_scorer(open_model(save(tmp_path, **{part: "os:system"})), "cpu")


def test_other_weights_are_refused(tmp_path):
    model = open_model(save(tmp_path, weights_sha256={"resnet18": "ab" * 32}))
    with pytest.raises(InputError, match="not the weights of resnet18"):
        load_scorer(model, "cpu", [tmp_path / "arrays.safetensors"])


def test_new_patients_are_familiar_although_a_patients_own_images_are_near_copies():
    rng = np.random.default_rng(0)
    training = np.repeat(rng.normal(size=(60, 30)), 8, axis=0) + rng.normal(0, 0.01, (480, 30))
    state = learn_references(training, np.arange(480) // 8)

    assert (out_of_distribution_scores(state, rng.normal(size=(200, 30))) > 1).mean() <= 0.01
    assert (out_of_distribution_scores(state, rng.normal(3, 1, (200, 30))) > 1).all()
