import json

import pytest
from pydantic import ValidationError

from midslice.settings.bayes import Bayes


def test_the_default_point_at_the_papers_ranges_is_table_4s_first_row():
    (variant,) = Bayes(learners=["default"], epochs=(10, 200), batch_size=(1, 32)).variants()
    expected = [64, 3, "relu", 2, 0.2, "adam", 0.001, 32, 200, False, False]
    assert list(variant.options["hyperparameters"].values()) == expected


def test_a_setting_changes_only_the_rows_that_it_affects():
    def changed(**settings):
        learners = ["baseline", "default", "searched"]
        before, after = (Bayes(learners=learners, **s).variants() for s in ({}, settings))
        assert all(json.loads(json.dumps(row.options)) == row.options for row in after)
        return [old.learner for old, new in zip(before, after, strict=True) if old != new]

    assert changed(evaluations=3) == ["searched"]
    assert changed(input_size=96) == ["default", "searched"]
    assert changed(baseline_epochs=3) == ["baseline-224"]
    assert changed(greyscale=True) == ["baseline-224", "default", "searched"]


@pytest.mark.parametrize(
    "settings", [{"epochs": (20, 10)}, {"learning_rate": (0, 1)}, {"input_size": 32}]
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Bayes(**settings)
