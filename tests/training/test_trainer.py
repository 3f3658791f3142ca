from functools import partial

import numpy as np
import pytest
from torch import nn

from midslice.errors import InputError
from midslice.training import frozen
from midslice.training import trainer as trainer_module
from midslice.training.inputs import View
from midslice.training.loop import Recipe
from midslice.training.running import load_weights, make_scorer, weights_of
from midslice.training.trainer import Trainer
from tests.support.toy_task import toy_network, toy_task

RECIPE = Recipe(8, 8, learning_rate=0.02)


def finished(task, folds=1, build=toy_network, **options):
    trainer = Trainer(task, View(8), folds)
    return trainer.finish(trainer.validate("toy", build, RECIPE, **options))


@pytest.mark.parametrize("folds", [1, 3])
def test_the_test_set_and_the_folds_that_ran_are_scored(tmp_path, folds):
    task, labels = toy_task(tmp_path)
    _, predictions = finished(task, folds)
    rows = np.concatenate([task.split.test, *(f.held_out for f in task.split.folds[:folds])])
    assert set(np.flatnonzero(~np.isnan(predictions.scores).any(axis=1))) == set(rows)
    assert np.mean(predictions.scores[rows].argmax(axis=1) == labels[rows]) > 0.9
    assert len(predictions.curves) == folds


def test_test_images_do_not_affect_the_network(tmp_path):
    task, _ = toy_task(tmp_path / "a")
    other, _ = toy_task(tmp_path / "b")
    for row in other.split.test:
        other.images[row][:] = 255
    build = partial(toy_network, frozen=True)
    np.testing.assert_equal(*(weights_of(finished(t, 2, build)[0]) for t in (task, other)))


@pytest.mark.parametrize("folds", [1, 2])
def test_finished_work_is_read_back(tmp_path, monkeypatch, folds):
    task, _ = toy_task(tmp_path)
    _, first = finished(task, folds)
    monkeypatch.delattr(trainer_module, "train")
    _, again = finished(task, folds)
    np.testing.assert_array_equal(again.scores, first.scores)
    assert again.curves == first.curves


def test_a_frozen_prefix_runs_once_for_all_trials_with_the_same_result(tmp_path, monkeypatch):
    seen = []

    def build():
        network = toy_network(frozen=True)
        network[0].register_forward_hook(lambda _, given, out: seen.append(len(out)))
        return network

    task, _ = toy_task(tmp_path / "a")
    trainer = Trainer(task, View(8), folds=2)
    stored = [trainer.validate(name, build, RECIPE) for name in ("one", "two")]
    assert sum(seen) == len(task.images) + 1  # and one image to learn the output's size

    monkeypatch.setattr(frozen, "STORED_OUTPUT_LIMIT_BYTES", 0)
    plain = Trainer(toy_task(tmp_path / "b")[0], View(8), folds=2).validate("one", build, RECIPE)
    assert sum(seen) > 5 * len(task.images)
    np.testing.assert_allclose(stored[0].scores, plain.scores, atol=0.01)


def test_a_different_prefix_is_not_mistaken_for_a_stored_one(tmp_path):
    build = partial(toy_network, frozen=True)
    used, fresh = (Trainer(toy_task(tmp_path / name)[0], View(8)) for name in "ab")
    used.validate("one", build, RECIPE, seed=1)
    np.testing.assert_equal(*(t.validate("two", build, RECIPE).scores for t in (used, fresh)))


def test_dropout_is_never_part_of_the_stored_prefix():
    still = nn.Linear(2, 2).requires_grad_(False)
    assert frozen.frozen_length(nn.Sequential(still, nn.Dropout(), still, nn.Linear(2, 2))) == 1


def test_a_hopeless_trial_skips_its_other_folds(tmp_path):
    trainer = Trainer(toy_task(tmp_path)[0], View(8), folds=3)
    tried = trainer.validate("toy", toy_network, RECIPE, hopeless=lambda curve: len(curve) == 2)
    assert (tried.note, len(tried.histories)) == ("hopeless after epoch 2", 1)


def test_a_diverged_trial_counts_as_bad_and_gives_no_model(tmp_path):
    trainer = Trainer(toy_task(tmp_path)[0], View(8))
    tried = trainer.validate("toy", toy_network, Recipe(5, 8, "sgd", 1e30))
    assert tried.error == 1
    with pytest.raises(InputError, match="Lower the learning rate"):
        trainer.finish(tried)


def test_more_folds_than_the_split_has_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"search\.folds makes only 3"):
        Trainer(toy_task(tmp_path)[0], View(8), folds=4)


def test_stored_weights_score_as_the_trained_network_did(tmp_path):
    task, _ = toy_task(tmp_path)
    network, predictions = finished(task)
    load_weights(copy := toy_network(), weights_of(network))
    scores, embeddings = make_scorer(copy, View(8), "cpu")(
        [task.images[r] for r in task.split.test]
    )
    np.testing.assert_allclose(scores, predictions.scores[task.split.test], atol=1e-6)
    assert embeddings.shape == (len(scores), 8)


def test_a_view_resizes_and_greys_images_of_any_shape():
    red = np.full((5, 9, 3), (255, 0, 0), dtype=np.uint8)
    assert View(4).stack([red, red[:2]])[1, :, 3, 3].tolist() == [255, 0, 0]
    assert View(4, greyscale=True).stack([red]).unique().tolist() == [76]  # ITU-R 601: 0.299 * 255


@pytest.mark.parametrize("cross_validate", [False, True])
def test_beside_other_methods_a_network_cannot_win_by_its_luck_on_one_fold(
    tmp_path, cross_validate
):
    task, labels = toy_task(tmp_path, cross_validate=cross_validate)
    for image in task.images:
        image[:] = np.random.default_rng(image.sum()).integers(255, size=image.shape)
    trainer = Trainer(task, View(8))
    tried = [trainer.validate(str(seed), toy_network, RECIPE, seed=2 * seed) for seed in range(6)]

    _, found = trainer.finish(min(tried, key=lambda one: one.error))

    train = task.split.train
    if cross_validate:
        assert found.validation == 1 - task.split.error(labels[train], found.scores[train])
        assert np.isfinite(found.scores).all()
    # The images are noise, so an honest score is near a third.
    assert (found.validation < 0.45) == cross_validate
