from itertools import pairwise

import numpy as np
import pytest
import torch

from midslice.evaluation.predictions import Epoch, History
from midslice.settings.bayes import Bayes
from midslice.training.bayes.augment import Augmentation
from midslice.training.bayes.search import is_hopeless, search, search_space, winner
from midslice.training.trainer import Validated


def curve(*errors):
    return [Epoch(0, 0, 0, error) for error in errors]


def result(error, ending="finished"):
    return Validated(None, error, [History(curve(error), 1, ending)], np.empty(0))


def options(learner, **settings):
    return Bayes(learners=[learner], **settings).variants()[0].options


def test_the_space_has_the_papers_eleven_hyperparameters():
    assert len(search_space(options("searched")["search"])) == 11


def test_a_search_starts_at_the_default_and_keeps_what_is_fixed():
    given, seen = options("searched-late", evaluations=5, epochs=(7, 7)), []

    def attempt(number, point, hopeless):
        seen.append((point, hopeless is not None))
        return result(1.0, "diverged") if number == 0 else result(point["dropout"])

    trials, _ = search(attempt, given["hyperparameters"], given["search"], seed=0)
    assert [trial.hyperparameters for trial in trials] == [point for point, _ in seen]
    assert trials[0].hyperparameters == given["hyperparameters"]
    assert (trials[0].error, trials[0].note) == (1, "diverged in epoch 2")
    assert all(a.hyperparameters != b.hyperparameters for a, b in pairwise(trials))
    assert {(p["train_early"], p["train_late"], p["epochs"]) for p, _ in seen} == {(False, True, 7)}
    assert [watched for _, watched in seen] == [False, False, True, True, True]


def test_a_trial_that_was_given_up_never_wins():
    assert winner([result(0.3), result(0.1, "hopeless"), result(0.2)]) == 2


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ((0.8, 0.8, 0.8), False),  # too soon to tell
        ((0.8, 0.8, 0.8, 0.8), True),
        ((0.8, 0.7, 0.6, 0.5), False),  # catching up
        ((0.35, 0.35, 0.35, 0.35), False),  # near where the leader was then
        ((0.35, 0.35, 0.35, 0.35, 0.35), True),
    ],
)
def test_hopeless_trials_are_far_behind_and_not_catching_up(errors, expected):
    assert is_hopeless(curve(0.6, 0.5, 0.4, 0.3, 0.1), 20, curve(*errors)) == expected


def test_a_quarter_turn_matches_torchs():
    torch.manual_seed(0)
    image = torch.rand(3, 8, 8)
    results = Augmentation(rotations=[90])(image.expand(20, -1, -1, -1))
    turned = [torch.allclose(r, image.rot90(1, (1, 2)), atol=1e-5) for r in results]
    unchanged = [torch.allclose(r, image, atol=1e-5) for r in results]
    assert any(turned) and any(unchanged) and sum(turned) + sum(unchanged) == 20


def test_crops_and_brightness_stay_within_their_limits():
    torch.manual_seed(0)
    ramp = torch.linspace(0, 1, 64).expand(100, 3, 64, 64)
    cropped = Augmentation(crop=0.3)(ramp)
    spans = cropped.amax((1, 2, 3)) - cropped.amin((1, 2, 3))
    assert 0.69 < spans.min() < 0.75 and spans.max() > 0.95
    lit = Augmentation(brightness=0.2)(torch.full((100, 3, 4, 4), 0.5))
    assert 0.4 <= lit.min() < 0.42 and 0.58 < lit.max() <= 0.6
