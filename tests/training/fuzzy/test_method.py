import json

import numpy as np
import pytest

from midslice.settings.fuzzy import Fuzzy
from midslice.training.fuzzy.inference import System
from midslice.training.fuzzy.method import restore, run
from tests.support.picture_tasks import picture_task, tinted_noise

SMALL = Fuzzy(
    filters=[(4, 6, 12), (8, 14, 16)], input_size=16, epochs=3, batch_size=8, steps=5
).model_dump()


def train(folder, learner, classes=2):
    images, labels = tinted_noise(classes=classes)
    task = picture_task(images, labels, folder)
    [variant] = Fuzzy(**SMALL | {"learners": [learner]}).variants()
    return task, labels, run(task, variant)


@pytest.mark.parametrize(("classes", "dense"), [(2, 3), (3, 1)])
def test_both_networks_learn_and_are_restored(tmp_path, classes, dense):
    task, labels, trained = train(tmp_path / "scratch", "start", classes)
    test, scores = task.split.test, trained.predictions.scores
    assert (scores[test].argmax(axis=1) == labels[test]).mean() > 0.9
    assert sum(weight.ndim == 2 for weight in trained.weights.values()) == dense + 1
    scorer = restore(json.loads(json.dumps(trained.description)), trained.weights, "cpu")
    restored, embeddings = scorer([task.images[row] for row in test])
    np.testing.assert_allclose(restored, scores[test], atol=1e-5)
    assert embeddings.shape == (len(test), 448)


@pytest.mark.parametrize("learner", ["sized", "random", "bayesian"])
def test_sizing_begins_at_the_start_and_tests_its_best_network(tmp_path, learner):
    start = train(tmp_path / "start", "start")[2].predictions
    task, labels, trained = train(tmp_path / learner, learner)
    found = trained.predictions
    assert found.trials[0] == start.trials[0]
    assert len(found.trials) in (range(2, 6) if learner == "sized" else [5])
    assert found.validation == 1 - min(trial.error for trial in found.trials)
    rows = task.split.folds[0].validate
    assert task.split.error(labels[rows], found.scores[rows]) == pytest.approx(1 - found.validation)
    filters = [len(weight) for weight in trained.weights.values() if weight.ndim == 4]
    assert filters == [found.hyperparameters["conv1"], found.hyperparameters["conv2"]]


def test_the_rules_are_fed_validation_accuracy(tmp_path):
    found = train(tmp_path / "scratch", "sized")[2].predictions
    first, second = found.trials[:2]
    share = System(**found.details["system"]).infer(1 - first.error, 0.75)
    assert second.hyperparameters["dense3"] == round(256 + 256 * share)
