import json
import math

import numpy as np
import pytest
from scipy.stats import wilcoxon

from midslice.entries import Choice, Integer, Real
from midslice.evaluation.predictions import Trial
from midslice.search import bayes
from midslice.search.bayes import TrialFailed, TrialStopped, best_trial, minimise, random_search
from tests.support.objectives import STANDARD

MIXED = {
    "cost": Real(1e-3, 1e3, log=True),
    "neighbours": Integer(1, 100, log=True),
    "coding": Choice(("ovo", "ova", "dense")),
    "scaled": Choice((True, False)),
}
LINE = {"x": Real(0, 1)}
either_search = pytest.mark.parametrize("search", [minimise, random_search])


def bowl(point):
    distance = (math.log10(point["cost"]) + 2) ** 2 + (math.log10(point["neighbours"]) - 1) ** 2
    return distance / 40 + 0.1 * (point["coding"] != "ova") + 0.1 * point["scaled"]


@pytest.mark.parametrize("name", STANDARD)
@pytest.mark.slow
def test_it_beats_random_search_at_equal_budget(name):
    objective, space = STANDARD[name]
    guided, blind = (
        np.array([best_trial(search(objective, space, 30, seed)).error for seed in range(20)])
        for search in (minimise, random_search)
    )
    assert wilcoxon(guided, blind, alternative="less").pvalue < 0.001
    assert np.median(guided) < np.median(blind) / 3


def test_it_finds_the_best_of_a_mixed_space():
    errors = [best_trial(minimise(bowl, MIXED, 30, seed)).error for seed in range(5)]
    assert np.median(errors) < 0.002


@either_search
def test_points_are_plain_distinct_and_in_range(search):
    points = [trial.hyperparameters for trial in search(bowl, MIXED, 30, 0)]
    assert len({json.dumps(point) for point in points}) == 30
    for point in points:
        assert [type(value) for value in point.values()] == [float, int, str, bool]
        assert 1e-3 <= point["cost"] <= 1e3
        assert 1 <= point["neighbours"] <= 100


@either_search
def test_the_seed_decides_the_trials(search):
    assert search(bowl, MIXED, 8, 1) == search(bowl, MIXED, 8, 1) != search(bowl, MIXED, 8, 2)


def test_a_log_scale_gives_each_decade_its_share():
    costs = [trial.hyperparameters["cost"] for trial in random_search(bowl, MIXED, 300, 0)]
    assert np.histogram(np.log10(costs), range(-3, 4))[0].min() > 30


@either_search
def test_a_discrete_space_ends_when_it_is_exhausted(search):
    space = {"k": Integer(1, 4, log=True), "on": Choice((True, False)), "fixed": Real(2.0, 2.0)}
    trials = search(lambda point: 0.5, space, 30, 0)
    assert sorted(tuple(trial.hyperparameters.values()) for trial in trials) == [
        (k, on, 2.0) for k in range(1, 5) for on in (False, True)
    ]
    assert search(lambda point: 0.5, {}, 30, 0) == [Trial({}, 0.5)]


def test_rarely_drawn_points_are_reached_too():
    assert len(random_search(lambda point: 0.5, {"k": Integer(1, 300, log=True)}, 999, 0)) == 300


@either_search
def test_the_first_point_is_tried_as_given_even_outside_a_range(search):
    first = {"cost": 1.0, "neighbours": 500, "coding": "ovo", "scaled": True}
    trials = search(bowl, MIXED, 6, 0, first)
    assert len(trials) == 6
    assert trials[0] == Trial(first, bowl(first))


@pytest.mark.parametrize(
    ("outcome", "error", "note"),
    [
        (TrialFailed("singular"), 1, "singular"),
        (TrialStopped(0.4, "no progress"), 0.4, "no progress"),
        (math.nan, 1, "the error was nan"),
        (-math.inf, 1, "the error was -inf"),
    ],
)
def test_unfinished_trials_are_recorded(outcome, error, note):
    def objective(point):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    assert [(t.error, t.note) for t in minimise(objective, LINE, 7, 0)] == [(error, note)] * 7


def test_a_bug_in_the_objective_is_not_hidden():
    with pytest.raises(KeyError):
        minimise(lambda point: point["y"], LINE, 3, 0)


@pytest.mark.slow
def test_failures_are_avoided_and_do_not_blur_the_good_region():
    def objective(point):
        if point["x"] > 0.5:
            raise TrialFailed("diverged")
        return 0.05 + 0.01 * ((point["x"] - 0.3) ** 2 + (point["y"] - 0.6) ** 2)

    runs = [minimise(objective, {**LINE, "y": Real(0, 1)}, 30, seed) for seed in range(8)]
    assert np.mean([bool(trial.note) for run in runs for trial in run]) < 0.25
    assert np.median([best_trial(run).error for run in runs]) < 0.05 + 0.01 * 0.02**2


def test_the_plus_rule_spreads_the_trials_of_a_noisy_objective(monkeypatch):
    def spread(seed):
        rng = np.random.default_rng(seed)
        trials = minimise(lambda p: (p["x"] - 0.5) ** 2 + rng.normal(0, 0.005), LINE, 25, seed)
        return np.mean([abs(trial.hyperparameters["x"] - 0.5) for trial in trials[-10:]])

    with_rule = np.mean([spread(seed) for seed in range(5)])
    monkeypatch.setattr(bayes, "PLUS_RETRIES", 0)
    assert with_rule > 1.5 * np.mean([spread(seed) for seed in range(5)])


def test_the_earliest_of_equal_trials_is_best():
    trials = [Trial({"x": x}, error) for x, error in enumerate([0.3, 0.1, 0.1])]
    assert best_trial(trials).hyperparameters == {"x": 1}


def test_ordered_choices_are_searched_as_a_line():
    """Ten trials among 200 unrelated values would come within 3 of the best one time in three."""
    space = {"step": Choice(tuple(range(200)), ordered=True)}
    for seed in range(5):
        trials = minimise(lambda point: (point["step"] - 137) ** 2, space, 10, seed)
        assert abs(best_trial(trials).hyperparameters["step"] - 137) <= 3
