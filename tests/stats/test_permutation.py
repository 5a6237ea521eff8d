"""The permutation test against the enumeration of all labellings, and its restrictions."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from aimarkerfinder.data import SampleStructure
from aimarkerfinder.outcomes import CategoricalOutcome
from aimarkerfinder.stats import permutation
from aimarkerfinder.stats.adjustment import get_adjuster
from aimarkerfinder.stats.columns import standardize


def create_design(labels, subjects=None, batches=None):
    outcome, rows = CategoricalOutcome(list(map(str, labels))), np.arange(len(labels))
    subjects, batches = rows if subjects is None else subjects, 0 * rows if batches is None else batches
    return outcome, SampleStructure.from_outcome(outcome, subjects, batches, np.zeros((len(rows), 0)))


def run_test(values, labels, permutation_count):
    outcome, structure = create_design(labels)
    adjuster, feature_count = get_adjuster(outcome, structure, within_subjects=False), values.shape[1]
    views = [(standardize(values).astype(np.float32), 0)]
    block = permutation.FeatureBlock(np.arange(feature_count), views, np.zeros(feature_count), adjuster)
    return permutation.run_permutation_test(
        [block], feature_count, adjuster, permutation_count, np.random.default_rng(0)
    )


@pytest.mark.parametrize("class_count", [2, 3])
def test_the_p_values_are_those_of_the_exact_test(class_count, monkeypatch):
    monkeypatch.setattr(permutation, "MAX_EXCEEDANCE_COUNT", np.inf)
    labels = np.arange(8) % class_count
    values = np.random.default_rng(1).normal(size=(8, 8)) + np.outer(labels, np.linspace(0, 1.5, 8))

    def compute_sorted_r_squared(relabelled):
        f_values = stats.f_oneway(*(values[np.equal(relabelled, label)] for label in range(class_count))).statistic
        return np.sort(1 / (1 + (len(labels) - class_count) / (class_count - 1) / f_values))

    null = np.array([compute_sorted_r_squared(relabelled) for relabelled in set(permutations(labels.tolist()))])
    observed = compute_sorted_r_squared(labels) - 1e-9
    result, rank_weights = run_test(values, labels, 20_000), 1 / np.arange(8, 0, -1)
    assert result.p_value == pytest.approx(np.mean(null @ rank_weights >= observed @ rank_weights), abs=0.01)
    assert np.sort(result.adjusted_p_values)[::-1] == pytest.approx((null[:, -1:] >= observed).mean(axis=0), abs=0.015)


def test_three_against_three_cannot_reach_a_p_value_under_a_tenth():
    labels = np.arange(6) % 2
    result = run_test(np.random.default_rng(0).normal(size=(6, 20)) + 50 * labels[:, None], labels, 999)
    assert result.p_value == result.min_p_value == pytest.approx(0.1, abs=0.025)


def test_the_result_is_independent_of_the_chunk_size(monkeypatch):
    labels = np.arange(30) % 3
    values = np.random.default_rng(0).normal(size=(30, 50)) + 0.3 * labels[:, None]
    expected = run_test(values, labels, 400)
    monkeypatch.setattr(permutation, "MAX_STATISTIC_CELLS", 1)
    monkeypatch.setattr(permutation, "MAX_KEY_CELLS", 1000)
    monkeypatch.setattr(permutation, "MIN_CHUNK_SIZE", 7)
    actual = run_test(values, labels, 400)
    assert (actual.p_value, actual.adjusted_p_values.tolist()) == (
        expected.p_value,
        expected.adjusted_p_values.tolist(),
    )


def test_permutations_stay_within_pairs_and_batches():
    subjects, batches = np.r_[np.arange(8) // 2, 4:16], np.arange(20) // 14
    _, structure = create_design(np.arange(20) % 2, subjects, batches)
    drawn = permutation.draw_permutations(structure, 200, np.random.default_rng(0))
    blocks = np.r_[np.arange(8) // 2, 4 + batches[8:]]
    assert (np.sort(drawn) == np.arange(20)).all()
    assert [set(column) for column in drawn.T] == [set(np.flatnonzero(blocks == block)) for block in blocks]
