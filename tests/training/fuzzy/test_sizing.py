import numpy as np
import pytest

from midslice.settings.fuzzy import Fuzzy
from midslice.training.fuzzy.inference import System
from midslice.training.fuzzy.sizing import Layer, size_by_rules, sized_layers

SETTINGS = Fuzzy()
SYSTEM = System(SETTINGS.accuracy_terms, SETTINGS.size_terms, SETTINGS.rules)


@pytest.mark.parametrize(
    ("accuracy", "steps", "sizes", "ending"),
    [
        (0.95, 9, [130, 135], "settled"),
        (0.05, 9, [130, 189, 111], "cycled"),
        (0.05, 2, [130, 189], "budget spent"),
    ],
)
def test_the_three_endings(accuracy, steps, sizes, ending):
    layers = {"conv1": Layer(100, 130, 200)}
    trials, found = size_by_rules(lambda _: 1 - accuracy, layers, SYSTEM, steps)
    assert ([trial.hyperparameters["conv1"] for trial in trials], found) == (sizes, ending)


@pytest.mark.parametrize(("classes", "most"), [(2, [128, 256, 512]), (5, [512])])
def test_default_layers_keep_to_tables_2_and_3_and_do_move(classes, most):
    layers = sized_layers(SETTINGS.model_dump(), classes)
    assert [layer.most for layer in layers.values()] == [32, 64, 128, 256, 512, *most]
    rng = np.random.default_rng(0)
    trials, _ = size_by_rules(lambda _: rng.random(), layers, SYSTEM, 40)
    for name, layer in layers.items():
        sizes = {trial.hyperparameters[name] for trial in trials}
        assert layer.most // 2 <= min(sizes) < max(sizes) <= layer.most


def test_the_middle_of_a_range_is_never_left():
    assert {Layer(0, 50, 100).next_size(50, a, SYSTEM) for a in np.linspace(0, 1, 21)} == {50}
