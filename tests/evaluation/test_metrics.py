import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from midslice.evaluation.leaderboard import leaderboards
from midslice.evaluation.metrics import confusion, summarise
from midslice.evaluation.outcomes import DISC_METRICS, MISSING_FOUND, Outcome, disc_sample
from midslice.evaluation.predictions import Combination
from midslice.evaluation.results import Result, read_result
from midslice.evaluation.splits import Splitter
from midslice.evaluation.statistics import (
    Difference,
    Estimate,
    _wilson_ends,
    allowing_for_their_number,
)

EXACT = DISC_METRICS["exact"]


def test_metrics_agree_with_scikit_learn_and_pass_over_unlabelled_images():
    rng = np.random.default_rng(0)
    labels = rng.choice(5, size=500, p=[0.5, 0.2, 0.1, 0.1, 0.1])
    answers = np.where(rng.random(500) < 0.6, labels, rng.integers(4, size=500))

    ours = summarise(confusion(np.r_[labels, -1], np.r_[answers, 2], 5))

    macro = metrics.precision_recall_fscore_support(labels, answers, average="macro")
    assert ours == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, answers),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, answers),
            **dict(zip(("precision", "recall", "f1"), macro, strict=False)),
            "kappa": metrics.cohen_kappa_score(labels, answers, weights="quadratic"),
        }
    )


def discs(hits, per_patient=1):
    return [
        Outcome("", n // per_patient, "", "selected", None, 0, int(not hit), True, 4.0 * (not hit))
        for n, hit in enumerate(hits)
    ]


def test_disc_metrics_count_no_pick_as_a_miss_and_leave_out_what_was_not_scanned():
    odd = [
        Outcome("", 0, "", "uncertain", None, 0, 8, False, 35.0),
        Outcome("", 1, "", "failed", None, 0),
        Outcome("", 2, "", "not_covered", None, None),
        Outcome("", 3, "", "selected", None, None, 2),
    ]
    sample = disc_sample([discs([True, True, False]) + odd])
    means = {name: sample.mean(metric) for name, metric in DISC_METRICS.items()}
    assert means == pytest.approx(
        {"exact": 0.4, "within_one": 0.6, "error_mm": 39 / 4, "wrong_level": 0.2, "undecided": 0.2}
    )
    assert sample.mean(MISSING_FOUND) == 0.5


def test_fresh_test_sets_get_the_t_test_widened_for_shared_patients():
    rng = np.random.default_rng(1)
    first, second = (rng.random((20, 400)) < rng.uniform(0.4, 0.9, (20, 1)) for _ in range(2))
    low, high = stats.ttest_rel(first.mean(axis=1), second.mean(axis=1)).confidence_interval()

    ours, theirs = (disc_sample(map(discs, hits), 0.25) for hits in (first, second))
    gap = ours.minus(theirs, EXACT).estimate

    assert gap.value == pytest.approx((low + high) / 2)
    assert gap.high - gap.low == pytest.approx((high - low) * np.sqrt(1 + 20 * 0.25))


@pytest.mark.parametrize("hits", [140, 190, 200])
def test_independent_discs_get_wilsons_interval_however_often_the_test_is_repeated(hits):
    expected = stats.binomtest(hits, 200).proportion_ci(method="wilson")
    for repeats in (1, 20):
        found = disc_sample([discs(np.arange(200) < hits)] * repeats).estimate(EXACT)
        assert found[1:] == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("trials", [1, 2, 5, 9, 60])
def test_wilsons_ends_are_scipys_with_a_correction_for_few_events(trials):
    for count in range(trials + 1):
        method = "wilsoncc" if min(count, trials - count) in (1, 2, 3) else "wilson"
        expected = stats.binomtest(count, trials).proportion_ci(method=method)
        assert _wilson_ends(count, trials) == pytest.approx(expected, abs=1e-12)


def test_misses_that_cluster_in_patients_widen_the_interval():
    hits = np.arange(300) >= 60
    apart, together = (disc_sample([discs(hits, size)]).estimate(EXACT) for size in (1, 10))
    assert together.high - together.low > 2.5 * (apart.high - apart.low)


def test_a_difference_is_paired_and_equal_results_claim_no_certainty():
    first, second = (disc_sample([discs(np.arange(200) < hits)]) for hits in (110, 100))
    assert first.minus(second, EXACT).verdict == "better"
    same = first.minus(first, EXACT)
    assert same.estimate.low < 0 < same.estimate.high
    assert same.p_value == 1


def test_holms_p_values():
    given = [Difference(Estimate(0, 0, 0), p) for p in (0.04, 0.01, 0.03, 0.6)]
    adjusted = [one.p_value for one in allowing_for_their_number(given)]
    assert adjusted == pytest.approx([0.09, 0.04, 0.09, 0.6])


def result(learner, repeat, validation=-1, accuracy=0, failure=""):
    row = Combination("patient", "features", "net", "full", learner)
    return Result(row, repeat, failure, validation, metrics={"accuracy": accuracy})


def test_a_stored_result_knows_that_the_labels_fix_its_test_set(tmp_path):
    labels, groups = np.arange(40) % 2, np.arange(40)
    for fixed, ratio in ((None, 0.25), (groups < 10, None)):
        split = Splitter(labels, groups, fixed_test=fixed).split("patient", 0)
        made = result("a", 0).tested(labels, groups, np.eye(2)[labels], split)
        (tmp_path / "result").write_bytes(made.with_outcomes({"model": discs([0, 1])}).to_bytes())
        read = read_result(tmp_path / "result")
        assert (read.test_ratio, read.outcomes("model")) == (ratio, discs([0, 1]))
        assert np.trace(read.confusion()) == len(split.test)


def test_winners_go_by_validation_and_the_headline_by_each_repeats_choice():
    board = leaderboards(
        [
            *(result("a", 0, 0.9, 0.5), result("a", 1, 0.7, 0.6)),
            *(result("b", 0, 0.6, 1.0), result("b", 1, 0.8, 0.9)),
            *(result("c", 0, 0.1, 0.1), result("c", 1, failure="why")),
        ]
    )["patient"]

    assert [row.learner for row in board.ranked] == ["a", "b"]
    assert board.choices.values("accuracy") == [0.5, 0.9]
    assert list(board.failed.values()) == ["why"]
