from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from midslice.discs.movement import Movement
from midslice.selection.baselines import by_sagittal
from midslice.selection.calibration import calibrate, log_probabilities
from midslice.selection.chain import level_pairs, marginals
from midslice.selection.evidence import Evidence
from midslice.selection.learning import Example, learn_choosers
from tests.support.stacks import discs_at, seen, slabs

LEVELS = ["L3/L4", "L4/L5", "L5/S1"]


@pytest.mark.parametrize("levels", [1, 2, 4])
def test_marginals_equal_a_sum_over_every_assignment(levels):
    rng, slices, links = np.random.default_rng(levels), 4, level_pairs(levels)
    choices = rng.random((levels, slices + 1))
    pairs = np.triu(rng.random((len(links), slices, slices)), 1)
    single, joint, total = np.zeros_like(choices), np.zeros_like(pairs), 0
    for rows in product(range(slices + 1), repeat=levels):
        present = [level for level, row in enumerate(rows) if row < slices]
        used = [(links.index((a, b)), rows[a], rows[b]) for a, b in pairwise(present)]
        weight = choices[range(levels), rows].prod() * np.prod([pairs[link] for link in used])
        total += weight
        single[range(levels), rows] += weight
        for link in used:
            joint[link] += weight

    found = marginals(choices[None], pairs[None])

    assert found.log_total[0] == pytest.approx(np.log(total))
    assert found.choices[0] == pytest.approx(single / total)
    assert found.pairs[0] == pytest.approx(joint / total)


def study(rng, noise=0.6):
    """Four slabs whose scores peak at the mid-height. The top one is not among the levels."""
    rows = 5 * np.arange(1, 4) + rng.choice([1, 2, 2, 3], size=3)
    scores = rng.normal(0, noise, (20, 4))
    scores[:, 3] += 1.5
    for level, row in enumerate(rows):
        scores[:, level] += 3 * np.exp(-((np.arange(20) - row) ** 2) / 1.5)
    nearest = rows[np.abs(np.arange(20)[:, None] - rows).argmin(axis=1)]
    offsets = np.clip(np.arange(20) - nearest, -3, 3)
    read = np.c_[offsets, offsets == 0] + rng.normal(0, noise, (20, 2))
    stack = slabs([5] * 4)
    sagittal = seen(discs_at(stack, rows, above=rng.normal(0, 2.5 * noise)))
    return Example(Evidence(stack, scores, read, sagittal), dict(enumerate(map(int, rows))))


def axial_part(evidence, kept=slice(None)):
    return Evidence(evidence.stack.take(kept), evidence.scores[kept], evidence.offsets[kept])


@pytest.fixture(scope="module")
def choosers():
    examples = [study(np.random.default_rng(seed)) for seed in range(60)]
    labels = np.full((60, 20), 3)
    for number, example in enumerate(examples):
        labels[number, list(example.truth.values())] = range(3)
    calibration = calibrate(np.vstack([e.evidence.scores for e in examples]), labels.ravel())
    return learn_choosers(examples, LEVELS, calibration, 0)


def test_confidence_is_about_the_share_of_exact_picks_on_new_studies(choosers):
    exact, confidence = [], []
    for seed in range(100, 200):
        new = study(np.random.default_rng(seed))
        for level, pick in enumerate(choosers.choose(axial_part(new.evidence))):
            exact.append(pick.slice == new.truth[level])
            confidence.append(pick.confidence)
            assert pick.confidence >= 0.8 or (pick.doubt and pick.candidate is not None)
    assert np.mean(exact) > 0.9
    assert np.mean(confidence) == pytest.approx(np.mean(exact), abs=0.04)


def test_both_kinds_of_evidence_are_no_worse_than_either(choosers):
    exact = {"axial": 0, "sagittal": 0, "both": 0}
    for seed in range(200, 280):
        new = study(np.random.default_rng(seed), noise=0.8)
        evidence = new.evidence
        for name, picks in {
            "axial": choosers.choose(axial_part(evidence)),
            "sagittal": by_sagittal(evidence.stack, evidence.sagittal, LEVELS),
            "both": choosers.choose(evidence),
        }.items():
            exact[name] += sum(pick.slice == new.truth[n] for n, pick in enumerate(picks))
    assert exact["both"] > max(exact["axial"], exact["sagittal"])


def test_slices_far_from_every_disc_need_no_scores(choosers):
    evidence = study(np.random.default_rng(300)).evidence
    stack = evidence.stack
    needed = stack.with_neighbours(choosers.candidates(stack, evidence.sagittal))[:, None]
    scores, offsets = (np.where(needed, a, np.nan) for a in (evidence.scores, evidence.offsets))

    assert not needed.all()
    assert choosers.choose(replace(evidence, scores=scores, offsets=offsets)) == choosers.choose(
        evidence
    )


def test_a_classifier_that_names_other_levels_than_the_finder_raises_a_doubt(choosers):
    new = study(np.random.default_rng(301), noise=0.1)
    too_high = discs_at(new.evidence.stack, [2, new.truth[0], new.truth[1]])
    picks = choosers.choose(replace(new.evidence, sagittal=seen(too_high)))
    assert {(pick.status, pick.doubt) for pick in picks} == {("uncertain", "level")}


def test_a_classifier_settles_which_numbering_comes_first(choosers):
    new = study(np.random.default_rng(302), noise=0.1)
    too_high = discs_at(new.evidence.stack, [2, new.truth[0], new.truth[1]])
    sagittal = seen(too_high, other=new.evidence.sagittal.spine.discs, doubt="Transitional.")
    picks = choosers.choose(replace(new.evidence, sagittal=sagittal))
    assert [(p.slice, p.status) for p in picks] == [
        (row, "uncertain") for row in new.truth.values()
    ]


def test_a_hesitant_classifier_does_not_overrule_a_finder_that_is_almost_sure(choosers):
    new = study(np.random.default_rng(302), noise=0.1)
    too_high = discs_at(new.evidence.stack, [2, new.truth[0], new.truth[1]])

    def first_pick(odds):
        other = {
            k: replace(d, confidence=odds) for k, d in new.evidence.sagittal.spine.discs.items()
        }
        sagittal = seen(too_high, other=other, doubt="Transitional.")
        faint = new.evidence.scores / 10
        return choosers.choose(replace(new.evidence, scores=faint, sagittal=sagittal))[0].slice

    assert (first_pick(1.0), first_pick(0.01)) == (new.truth[0], 2)


def test_sagittal_images_that_do_not_agree_are_set_aside_and_nothing_is_selected(choosers):
    new = study(np.random.default_rng(303), noise=0.1)
    sagittal = replace(new.evidence.sagittal, movement=Movement(measured=True))
    picks = choosers.choose(replace(new.evidence, sagittal=sagittal))
    assert {(p.status, p.doubt, p.method) for p in picks} == {("uncertain", "movement", "model")}


@pytest.mark.parametrize("level", range(3))
def test_a_disc_that_was_not_scanned_is_not_covered(choosers, level):
    new = study(np.random.default_rng(500), noise=0.1)
    kept = np.flatnonzero(new.evidence.stack.slabs != level + 1)

    picks = choosers.choose(axial_part(new.evidence, kept))

    found = [None if pick.slice is None else kept[pick.slice] for pick in picks]
    assert found == list((new.truth | {level: None}).values())
    assert picks[level].status == "not_covered"


def test_a_lost_mid_height_slice_gives_no_confident_neighbour(choosers):
    new = study(np.random.default_rng(501), noise=0.1)
    kept = np.delete(np.arange(20), new.truth[1])
    assert choosers.choose(axial_part(new.evidence, kept))[1].status != "selected"


@given(st.integers(0, 10_000), st.lists(st.integers(1, 12), min_size=1, max_size=5))
def test_picks_are_in_anatomical_order_whatever_the_scores(choosers, seed, sizes):
    scores = np.random.default_rng(seed).normal(0, 5, (sum(sizes), 4))
    picks = choosers.choose(Evidence(slabs(sizes), scores, scores[:, :2]))

    rows = [pick.slice for pick in picks if pick.slice is not None]
    assert rows == sorted(set(rows))
    assert [pick.level for pick in picks] == LEVELS


def test_calibration_recovers_known_probabilities():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 2, 5000)
    truth = 1 / (1 + np.exp(-odds))
    scores = np.c_[-odds, odds] * 7 + 3

    probabilities = np.exp(
        log_probabilities(calibrate(scores, (rng.random(5000) < truth) * 1), scores)
    )

    assert np.abs(probabilities[:, 1] - truth).max() < 0.03
