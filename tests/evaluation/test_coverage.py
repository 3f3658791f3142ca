"""Seeded simulations with a known truth: intervals cover it, and verdicts are rarely false."""

import os

import numpy as np
import pytest
from scipy import stats

from midslice.evaluation.metrics import IMAGE_METRICS, image_tally, summarise
from midslice.evaluation.outcomes import DISC_METRICS, Outcome, disc_sample
from midslice.evaluation.statistics import Sample, allowing_for_their_number

RUNS = int(os.environ.get("MIDSLICE_SIMULATIONS", "100"))
# What a true 95% interval falls short of once in a thousand such tests.
ENOUGH = stats.binom.ppf(0.001, RUNS, 0.95) / RUNS
REPEATS = 8
SHARES = np.array([0.6, 0.25, 0.15])


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def check_coverage(held):
    print(f"Coverage: {np.mean(held, axis=0).min():.3f} to {np.mean(held, axis=0).max():.3f}")
    assert np.mean(held, axis=0).min() >= ENOUGH


class Pictures:
    """Two images per patient, on a line. They share the patient's own offset from the class."""

    def __init__(self, rng, gap, patients):
        self.labels = np.repeat(rng.choice(3, patients, p=SHARES), 2)
        self.labels[:12] = np.repeat([0, 1, 2], 4)
        self.patients = np.arange(2 * patients) // 2
        noise = 0.8 * rng.normal(size=patients)[self.patients] + 0.6 * rng.normal(size=2 * patients)
        self.places = gap * self.labels + noise

    def tally(self, rows, cuts):
        answers = np.searchsorted(cuts, self.places[rows])
        return image_tally(self.patients[rows], self.labels[rows], answers, 3)

    def learned_cuts(self, rows):
        means = [self.places[rows & (self.labels == label)].mean() for label in range(3)]
        return np.convolve(means, [0.5, 0.5], "valid")


def true_metrics(gap, cuts):
    below = stats.norm.cdf(np.r_[-np.inf, cuts, np.inf] - gap * np.arange(3)[:, None])
    return summarise(1e6 * SHARES[:, None] * np.diff(below))


def experiment(rng, gap, fixed):
    """Two learners on the same splits, one with shifted cuts, and their true mean metrics."""
    data = Pictures(rng, gap, 150)
    tallies, truths = ([], []), ([], [])
    for _ in range(REPEATS):
        test = data.patients < 60 if fixed else rng.permutation(150)[data.patients] < 30
        cuts = data.learned_cuts(~test) + rng.normal(0, 0.1)
        for own, truth, shift in zip(tallies, truths, (0, 0.5), strict=True):
            own.append(data.tally(test, cuts + shift))
            truth.append(list(true_metrics(gap, cuts + shift).values()))
    return [Sample(own, None if fixed else 0.25) for own in tallies], np.mean(truths, axis=1)


@pytest.mark.parametrize(("fixed", "gap"), [(True, 1.5), (True, 4), (False, 1.5), (False, 4)])
def test_intervals_of_image_metrics_and_their_differences_cover_the_truth(fixed, gap):
    rng, held = np.random.default_rng(0), []
    for _ in range(RUNS):
        (first, second), truths = experiment(rng, gap, fixed)
        held.append(
            [
                [
                    covers(first.estimate(metric), ours),
                    covers(first.minus(second, metric).estimate, ours - theirs),
                ]
                for metric, ours, theirs in zip(IMAGE_METRICS.values(), *truths, strict=True)
            ]
        )
    check_coverage(held)


def picks(rng, patients, slipped, miscounted, declined=0.02):
    """A disc slips by a slice on its own. A miscount or a refusal takes all five with it."""
    outcomes = []
    for patient, fate in enumerate(rng.random(patients)):
        for slip in rng.random(5) < slipped:
            off = 8 if fate < miscounted else int(slip)
            picked = (None, False, None) if fate > 1 - declined else (off, off < 2, 4.4 * off)
            outcomes.append(Outcome("", patient, "", "selected", None, 0, *picked))
    return outcomes


@pytest.mark.parametrize(
    ("patients", "slipped", "miscounted"), [(10, 0.1, 0.05), (30, 0.01, 0.04), (60, 0.3, 0)]
)
def test_intervals_of_disc_metrics_cover_the_truth(patients, slipped, miscounted):
    counted = 0.98 - miscounted
    error = (8 * miscounted + counted * slipped) * 4.4 / 0.98
    truths = [counted * (1 - slipped), counted, error, miscounted, 0.02]
    rng, held = np.random.default_rng(0), []
    for _ in range(RUNS):
        sample = disc_sample([picks(rng, patients, slipped, miscounted)])
        found = map(sample.estimate, DISC_METRICS.values())
        held.append(list(map(covers, found, truths)))
    check_coverage(held)


@pytest.mark.parametrize("splits", [1, REPEATS])
def test_intervals_of_exact_slices_and_of_a_gain_cover_the_truth_over_splits(splits):
    """Two strategies on one cohort: an audit of all of it, or test sets drawn from it."""
    rng, held, exact = np.random.default_rng(0), [], DISC_METRICS["exact"]
    truth, gain = 0.95 * 0.92, 0.95 * 0.92 - 0.68 * 0.8
    for _ in range(RUNS):
        cohorts = picks(rng, 40, 0.08, 0.03), picks(rng, 40, 0.2, 0.02, declined=0.3)
        tests = [set(rng.permutation(40)[: 40 if splits == 1 else 8]) for _ in range(splits)]
        first, second = (
            disc_sample(([d for d in discs if d.patient in test] for test in tests), 0.25)
            for discs in cohorts
        )
        found = first.estimate(exact), first.minus(second, exact).estimate
        held.append(list(map(covers, found, (truth, gain))))
    check_coverage(held)


def test_one_patient_gives_no_lower_bound_on_the_distance():
    disc = Outcome("", 0, "", "selected", None, 0, 1, True, 4.4)
    assert disc_sample([[disc]]).estimate(DISC_METRICS["error_mm"])[:2] == (4.4, 0)


@pytest.mark.parametrize("fixed", [True, False])
def test_equal_methods_rarely_get_a_verdict_and_a_poor_one_does(fixed):
    rng, false, found = np.random.default_rng(0), [], []
    labels, metric = np.arange(200) % 2, IMAGE_METRICS["balanced_accuracy"]
    for _ in range(RUNS):
        tests = [np.arange(100) if fixed else rng.permutation(200)[:40] for _ in range(REPEATS)]
        samples = []
        for skill in [0.85] * 7 + [0.5]:
            # A method is wrong on much the same images in every repeat.
            answers = labels ^ (rng.random(200) > skill)
            answers = [answers[rows] ^ (rng.random(len(rows)) < 0.02) for rows in tests]
            tallies = [image_tally(r, labels[r], a, 2) for r, a in zip(tests, answers, strict=True)]
            samples.append(Sample(tallies, None if fixed else 0.25))
        *equals, poor = allowing_for_their_number(
            [s.minus(samples[0], metric) for s in samples[1:]]
        )
        false.append(any(one.verdict != "no clear difference" for one in equals))
        found.append(poor.verdict == "worse")
    print(f"False verdicts: {np.mean(false):.3f}. The poor method found: {np.mean(found):.3f}")
    assert np.mean(false) <= 1 - ENOUGH
    assert np.mean(found) > 0.75
