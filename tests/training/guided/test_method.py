import json

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

from midslice.errors import InputError
from midslice.settings.guided import Guided
from midslice.training.guided.method import restore, run
from tests.support.picture_tasks import TINY_BACKBONE, picture_task, tinted_noise, tiny_weights

IMAGES, LABELS = tinted_noise()
SMALL = {"backbones": [TINY_BACKBONE], "input_size": 32, "epochs": 3, "batch_size": 8}


@pytest.fixture
def train(tmp_path):
    weights = tiny_weights(tmp_path)

    def train(learner, images=IMAGES, source=IMAGES[:4], repeat=0, **settings):
        scratch = tmp_path / str(len(list(tmp_path.iterdir())))
        task = picture_task(
            images, LABELS, scratch, repeat, weights_file=weights, source_images=source
        )
        [variant] = Guided(learners=[learner], **SMALL | settings).variants()
        return task, run(task, variant)

    return train


@pytest.mark.parametrize("learner", ["classifier", "both", "last-2", "plain"])
def test_a_learner_learns_and_its_saved_network_scores_alike(train, learner):
    task, trained = train(learner)
    test, scores = task.split.test, trained.predictions.scores
    assert (scores[test].argmax(axis=1) == LABELS[test]).mean() > 0.9
    scorer = restore(json.loads(json.dumps(trained.description)), trained.weights, "cpu")
    restored, embeddings = scorer([IMAGES[row] for row in test])
    np.testing.assert_allclose(restored, scores[test], atol=1e-5)
    assert embeddings.ndim == 2


@pytest.mark.parametrize(
    ("learner", "count"), [("classifier", 0), ("layers", 3), ("last-1", 1), ("random-layers", 3)]
)
def test_only_the_chosen_layers_change(train, learner, count):
    task, trained = train(learner)
    changed = {
        name.removesuffix(".weight")
        for name, before in load_file(task.weights_file).items()
        if not np.array_equal(before, trained.weights[f"1.backbone.{name}"])
    }
    assert changed == set(trained.predictions.details["tuned"])
    assert len(changed) == count


def test_layers_are_the_lowest_the_last_or_drawn_anew_each_repeat(train):
    details = train("layers", epochs=1)[1].predictions.details
    scores = dict(details["layer_divergences"])
    assert set(details["tuned"]) == set(sorted(scores, key=scores.get)[:3])
    assert train("last-2", epochs=1)[1].predictions.details["tuned"] == list(scores)[-2:]
    drawn = [train("random-layers", repeat=n, epochs=1)[1].predictions for n in (0, 1)]
    assert drawn[0].details["tuned"] != drawn[1].details["tuned"]


def test_selection_and_training_ignore_test_and_dropped_images(train):
    task, trained = train("images")
    found, fold = trained.predictions.arrays, task.split.folds[0]
    assert np.array_equal(found["rows"], fold.fit)
    assert np.isfinite(trained.predictions.scores[np.r_[fold.held_out, task.split.test]]).all()

    # Dropped images get another colour of the same grey, which leaves their texture as it was.
    dropped = found["rows"][~found["kept"]]
    assert 0 < len(dropped) < len(fold.fit)
    altered = list(IMAGES)
    for row in task.split.test:
        altered[row] = np.zeros_like(IMAGES[row])
    for row in dropped:
        altered[row] = np.array(Image.fromarray(IMAGES[row]).convert("L").convert("RGB"))
    _, again = train("images", images=altered)
    assert np.array_equal(again.predictions.arrays["kept"], found["kept"])
    for name, value in trained.weights.items():
        np.testing.assert_allclose(again.weights[name], value, atol=1e-6)


def test_the_random_control_keeps_as_many_of_each_class(train):
    chosen, drawn = (
        train(learner, epochs=1, threshold="source")[1].predictions.arrays
        for learner in ("images", "random-images")
    )
    counts = [np.bincount(found["labels"][found["kept"]]).tolist() for found in (chosen, drawn)]
    assert counts[0] == counts[1]
    assert not np.array_equal(chosen["kept"], drawn["kept"])
    assert np.array_equal(
        chosen["kept"], chosen["divergences"] < chosen["source_divergences"].mean()
    )


def test_with_several_folds_the_final_choice_is_among_all_training_images(train):
    task, trained = train("images", folds=2, epochs=1)
    assert np.array_equal(trained.predictions.arrays["rows"], task.split.train)


def test_what_cannot_be_done_is_refused(train):
    with pytest.raises(InputError, match="source_photos"):
        train("images", source=())
    with pytest.raises(InputError, match="500 layers"):
        train("layers", layers=500)
