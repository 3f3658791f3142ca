import numpy as np
import pytest

from midslice.selection.offsets import Views, learn_gauge, read_heights
from tests.support.stacks import slabs


def disc(rng):
    """A slab through a dark disc in a bright column, anywhere near the middle of the picture."""
    middle, (y, x) = rng.uniform(1, 3), rng.integers(-12, 13, 2) + 80
    rows, columns = np.mgrid[:160, :160]
    column = np.hypot(rows - y, (columns - x) / 1.3) < 12
    levels = 200 - 140 * np.exp(-((np.arange(5) - middle) ** 2))
    pictures = column * levels[:, None, None] + rng.normal(20, 3, (5, 160, 160))
    composites = np.repeat(pictures[..., None], 3, axis=3).clip(0, 255).astype(np.uint8)
    return Views.of(composites, slabs([5])), middle


@pytest.fixture(scope="module")
def training():
    views, middles = zip(*(disc(np.random.default_rng(seed)) for seed in range(40)), strict=True)
    return views, [[round(middle)] for middle in middles]


def test_the_gauge_finds_the_planted_mid_height_of_new_studies(training):
    gauge, _ = learn_gauge(*training, np.arange(40))
    new = [disc(np.random.default_rng(seed)) for seed in range(100, 130)]

    found = [np.abs(read_heights(gauge, views)[:, 0]).argmin() for views, _ in new]

    assert np.abs(np.subtract(found, [middle for _, middle in new])).max() < 0.65


def test_a_training_patients_heights_do_not_depend_on_their_own_labels(training, monkeypatch):
    views, labelled = training
    gauge, held_out = learn_gauge(views, labelled, np.arange(40) // 2)
    monkeypatch.setattr("midslice.selection.offsets._template", lambda *_: gauge["template"])

    without, _ = learn_gauge(views[2:], labelled[2:], np.arange(38))

    assert held_out[1] == pytest.approx(read_heights(without, views[1]), abs=1e-3)
