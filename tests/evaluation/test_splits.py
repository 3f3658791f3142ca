import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from midslice.errors import InputError
from midslice.evaluation.noise import noise_metrics
from midslice.evaluation.splits import UNLABELLED, Splitter


def lumbar(patients, others=14):
    labels = np.tile([0, 1, 2, *[3] * others], patients)
    return labels, np.repeat(np.arange(patients), 3 + others)


def paper_sized():
    labels = np.repeat([0, 1, 2, 3], [513, 513, 513, 7371])
    return labels, np.r_[np.tile(np.arange(513), 3), np.arange(7371) % 513]


@given(st.integers(0, 10_000), st.integers(2, 5), st.integers(0, 19))
def test_no_patient_is_on_both_sides_of_any_split(seed, folds, repeat):
    rng = np.random.default_rng(seed)
    groups, labels = rng.integers(40, size=400), rng.choice([UNLABELLED, 0, 1, 2, 2, 2], size=400)
    split = Splitter(labels, groups, folds, seed=seed).split("patient", repeat)

    tested = set(groups[split.test])
    assert tested.isdisjoint(groups[split.train])
    assert len(set(split.train)) == len(split.train)
    assert UNLABELLED not in labels[split.train]
    for fold in split.folds:
        assert set(groups[fold.fit]).isdisjoint(groups[fold.held_out])
        assert tested.isdisjoint(groups[fold.held_out])
        assert set(fold.validate) <= set(fold.held_out)
        assert sorted([*fold.fit, *fold.validate]) == list(split.train)
    everyone = np.concatenate([split.test, *(fold.held_out for fold in split.folds)])
    assert sorted(everyone) == list(range(400))


def test_a_fifth_of_the_patients_test_with_all_their_slices():
    labels, groups = lumbar(50)
    splits = [Splitter(labels, groups).split("patient", repeat) for repeat in range(20)]

    assert {len(split.test) for split in splits} == {10 * 17}
    assert len({tuple(split.test) for split in splits}) == 20
    assert np.bincount(labels[splits[0].train]).tolist() == [40, 40, 40, 120]


def test_weights_make_the_classes_count_equally():
    labels, groups = lumbar(20)
    split = Splitter(labels, groups).split("patient", 0)
    known = labels[split.train]

    assert np.bincount(known, split.weights(known)) == pytest.approx([len(known) / 4] * 4)
    always_other = np.eye(4)[np.full(len(known), 3)]
    assert split.error(known, always_other) == pytest.approx(0.75)


def test_the_paper_protocol_gives_the_sizes_of_table_2():
    labels, groups = paper_sized()
    split = Splitter(labels, groups).split("paper", 0)

    assert np.bincount(labels[np.r_[split.train, split.test]]).tolist() == [1026, 1026, 1026, 1539]
    assert len(split.test) in (923, 924)
    rare = split.test[labels[split.test] < 3]
    assert np.isin(rare, split.train).mean() == pytest.approx(0.8, abs=0.05)


def test_a_fixed_test_set_withholds_its_patients():
    labels, groups = lumbar(20)
    fixed = np.arange(len(labels)) < 20
    split = Splitter(labels, groups, fixed_test=fixed).split("patient", 3)

    assert list(split.test) == list(range(20))
    assert min(groups[split.train]) == 2


def test_too_few_patients_is_refused_with_the_numbers():
    with pytest.raises(InputError, match="Too few patients.*4 in all.*5 folds"):
        Splitter(*lumbar(4)).split("patient", 0)


def test_noise_scores_chance_by_patient():
    labels, groups = lumbar(100)
    splitter = Splitter(labels, groups)
    scores = [noise_metrics(labels, splitter.split("patient", n), n) for n in range(3)]

    assert np.mean([one["balanced_accuracy"] for one in scores]) == pytest.approx(0.25, abs=0.04)


@pytest.mark.slow
def test_at_the_papers_size_noise_scores_087_only_in_the_papers_order():
    labels, groups = paper_sized()
    splitter = Splitter(labels, groups)

    leaky = noise_metrics(labels, splitter.split("paper", 0), 0)
    honest = noise_metrics(labels, splitter.split("patient", 0), 0)

    assert leaky["accuracy"] == pytest.approx(0.87, abs=0.03)
    assert honest["balanced_accuracy"] == pytest.approx(0.25, abs=0.02)


def test_few_patients_that_can_be_split_are_split_in_every_repeat():
    others = (22, 22, 29, 2, 2)
    labels = np.concatenate([[0, 1, 2, *[3] * count] for count in others])
    splitter = Splitter(labels, np.repeat(range(5), np.add(others, 3)), folds=2)
    for repeat in range(100):
        for fold in splitter.split("patient", repeat).folds:
            assert set(labels[fold.fit]) == {0, 1, 2, 3}
