import numpy as np
import pytest

from midslice.selection.offsets import Thumbnails, learn_regressor, read_offsets
from tests.support.stacks import slabs


def disc(rng):
    """A slab through a dark disc in a bright column, anywhere near the middle of the picture."""
    middle, (y, x) = rng.uniform(1, 3), rng.integers(-12, 13, 2) + 80
    rows, columns = np.mgrid[:160, :160]
    column = np.hypot(rows - y, (columns - x) / 1.3) < 12
    levels = 200 - 140 * np.exp(-((np.arange(5) - middle) ** 2))
    pictures = column * levels[:, None, None] + rng.normal(20, 3, (5, 160, 160))
    composites = np.repeat(pictures[..., None], 3, axis=3).clip(0, 255).astype(np.uint8)
    return Thumbnails.of(composites, slabs([5])), middle


@pytest.fixture(scope="module")
def training():
    views, middles = zip(*(disc(np.random.default_rng(seed)) for seed in range(40)), strict=True)
    return views, [[round(middle)] for middle in middles]


def test_the_regressor_finds_the_planted_mid_height_of_new_studies(training):
    regressor, _ = learn_regressor(*training, np.arange(40))
    new = [disc(np.random.default_rng(seed)) for seed in range(100, 130)]

    found = [np.abs(read_offsets(regressor, views)[:, 0]).argmin() for views, _ in new]

    assert np.abs(np.subtract(found, [middle for _, middle in new])).max() < 0.65


def test_a_training_patients_offsets_do_not_depend_on_their_own_labels(training, monkeypatch):
    views, labelled = training
    regressor, held_out = learn_regressor(views, labelled, np.arange(40) // 2)
    monkeypatch.setattr("midslice.selection.offsets._template", lambda *_: regressor["template"])

    without, _ = learn_regressor(views[2:], labelled[2:], np.arange(38))

    assert held_out[1] == pytest.approx(read_offsets(without, views[1]), abs=1e-3)
