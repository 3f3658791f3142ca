import json

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from midslice.settings.bayes import Bayes
from midslice.training.bayes.method import restore, run
from tests.support.toy_task import toy_task

SETTINGS = Bayes(
    backbones=["timm:test_resnet"],
    learners=["baseline", "searched"],
    input_size=64,
    baseline_sizes=[64],
    baseline_epochs=2,
    evaluations=3,
    epochs=(2, 3),
    brightness=0.1,
)


@pytest.fixture(scope="module")
def weights_file(tmp_path_factory):
    """Untrained, so that these tests need no download."""
    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("weights") / "tiny.safetensors"
    save_file(timm.create_model("test_resnet").state_dict(), path)
    return path


@pytest.fixture(scope="module")
def results(tmp_path_factory, weights_file):
    found = {}
    for variant in SETTINGS.variants():
        scratch = tmp_path_factory.mktemp("task")
        task, _ = toy_task(scratch, count=24, everyone=True, weights_file=weights_file)
        found[variant.learner] = task, run(task, variant)
    return found


@pytest.mark.parametrize("learner", ["baseline-64", "searched"])
def test_a_restored_model_gives_the_trained_ones_scores(results, learner):
    task, trained = results[learner]
    score = restore(json.loads(json.dumps(trained.description)), trained.weights, "cpu")
    rows = task.split.folds[0].held_out
    scores, embeddings = score([task.images[row] for row in rows])
    np.testing.assert_allclose(scores, trained.predictions.scores[rows], atol=1e-5)
    assert embeddings.shape == (len(rows), 96)


def test_a_search_killed_between_trials_ends_the_same(results):
    task, first = results["searched"]
    (task.scratch / "trial-2-fold-0.safetensors").unlink()
    again = run(task, SETTINGS.variants()[1])
    assert again.predictions.trials == first.predictions.trials
    np.testing.assert_equal(again.weights, first.weights)


def test_the_best_trial_is_the_one_reported(results):
    predictions = results["searched"][1].predictions
    best = min(predictions.trials, key=lambda trial: trial.error)
    assert (predictions.hyperparameters, predictions.validation) == (
        best.hyperparameters,
        1 - best.error,
    )
    assert json.loads(json.dumps(predictions.details)) == predictions.details
