import numpy as np
from helpers import create_dataset
from hypothesis import given
from hypothesis import strategies as st


@given(st.integers(0, 1000), st.sampled_from(["raw", "centered", "discrete"]))
def test_sorting_is_independent_of_the_input_order(seed, value_kind):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(size=(12, 20))
    values = {"raw": values, "centered": values - values.mean(axis=0), "discrete": values.round() / 10}[value_kind]
    values[0, :3] = np.nan
    dataset = create_dataset(values, np.arange(12) % 2)
    shuffled = dataset.take_samples(rng.permutation(12)).take_features(rng.permutation(20))
    # Stored fingerprints depend on this exact order.
    sums = np.nansum(np.sort(values.T.copy(), axis=1), axis=1)
    assert shuffled.sort().feature_ids == [name for _, name in sorted(zip(sums, dataset.feature_ids, strict=True))]
    assert shuffled.sort().sample_ids == dataset.sort().sample_ids
    assert shuffled.fingerprint == dataset.fingerprint
    assert create_dataset(np.asfortranarray(values), np.arange(12) % 2).fingerprint == dataset.fingerprint


def test_the_fingerprint_depends_on_values_outcome_and_design():
    values, classes = np.random.default_rng(0).random((6, 3)), list("aaabbb")
    datasets = [
        create_dataset(values, classes),
        create_dataset(values + 1e-9, classes),
        create_dataset(values, classes[::-1]),
        create_dataset(values, classes, subjects=[1, 1, 2, 3, 4, 5]),
        create_dataset(values, classes, batches=[1, 2] * 3),
    ]
    assert len({dataset.fingerprint for dataset in datasets}) == len(datasets)


def test_identical_rows_share_a_subject_unless_chance_explains_them():
    values = np.random.default_rng(0).random((40, 10))
    values[7] = values[2]
    assert create_dataset(values, np.arange(40) % 2).structure.subject_count == 39
    assert create_dataset(values[:, :2].round(), np.arange(40) % 2).structure.subject_count == 40
