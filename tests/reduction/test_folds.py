import numpy as np
import pytest

from midslice.reduction.catalogue import REDUCERS, SUPERVISED
from midslice.reduction.folds import fit_reduction
from midslice.reduction.recipe import ReductionRecipe
from tests.support.cnn_like import cnn_like, split_of


def fitted(name, features, labels, split, lengths):
    recipe = ReductionRecipe(reducer=REDUCERS[name], lengths=lengths, supervised=name in SUPERVISED)
    return fit_reduction(recipe, features, labels, split, 0)


@pytest.mark.parametrize("name", ["pca", "fa", "ica", "chi2"])
def test_no_reducer_is_fitted_on_the_rows_that_validate_it(name):
    features, labels = cnn_like(100, 30, 0)
    split = split_of(labels)
    changed = features.copy()
    changed[np.r_[split.folds[1].validate, split.test]] *= np.linspace(0, 3, 30)

    first, second = (fitted(name, own, labels, split, [4, 0.2]) for own in (features, changed))

    assert first.lengths == [4, 6]
    for length in first.lengths:
        np.testing.assert_equal(first.state(1, length), second.state(1, length))
        assert first.view(features)(1, length).shape == (100, length)


def test_a_fold_that_allows_fewer_features_than_the_training_set_gives_what_it_can():
    features, labels = cnn_like(100, 300, 0)
    split = split_of(labels)
    reduction = fitted("ica", features, labels, split, [200])

    assert (reduction.lengths, reduction.capped) == ([len(split.train) - 1], True)
    reduced = reduction.view(features)(0, reduction.lengths[0])
    assert reduced.shape[1] == len(split.folds[0].fit) - 1
