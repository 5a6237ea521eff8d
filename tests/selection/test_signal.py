"""The signal test's error rate."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import create_dataset, create_training_set, select_panel
from scipy import stats

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.selection.signal import detect_signal
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival


@pytest.mark.parametrize("simulate_study", [simulate, simulate_continuous, simulate_survival])
def test_p_values_are_uniform_on_noise_whose_missing_values_were_filled_by_the_outcome(simulate_study):
    p_values = []
    for seed in range(60):
        dataset = simulate_study(samples=24, features=30, markers=0, seed=seed).to_dataset()
        is_missing = np.random.default_rng(seed).random(dataset.values.shape) < 0.2
        training_set = create_training_set(replace(dataset, values=np.where(is_missing, np.nan, dataset.values)))
        p_values.append(detect_signal(training_set.selection_data, DEFAULTS).result.p_value)
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def compute_p_value(dataset):
    return detect_signal(create_training_set(dataset).selection_data, DEFAULTS).result.p_value


def test_p_values_are_uniform_under_a_strong_drift_that_the_class_is_associated_with():
    p_values, positions = [], np.arange(60)
    for rng in map(np.random.default_rng, range(60)):
        values = rng.normal(size=(60, 30)) + np.outer(positions / 17, rng.normal(0, 6, 30))
        dataset = create_dataset(values, positions + rng.normal(0, 8, 60) > 30)
        design = replace(dataset.design, run_order=list(map(str, positions)))
        p_values.append(compute_p_value(replace(dataset, design=design)))
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


@pytest.mark.parametrize(("case_count", "control_count"), [(40, 4), (6, 6)])
def test_p_values_are_uniform_for_a_layer_that_all_cases_and_few_controls_have(case_count, control_count):
    p_values, rows = [], np.arange(80)
    for rng in map(np.random.default_rng, range(60)):
        values = rng.lognormal(size=(80, 30))
        values[case_count + control_count :, 5:] = np.nan
        p_values.append(compute_p_value(create_dataset(values, rows < case_count, layers=["a"] * 5 + ["b"] * 25)))
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_a_layer_that_only_the_cases_have_gives_no_marker_and_hides_none():
    is_case, values = np.arange(60) % 2 == 1, np.random.default_rng(0).normal(size=(60, 40))
    values[:, 3] += 2.5 * is_case
    values[~is_case, 20:] = np.nan
    panel = select_panel(create_dataset(values, is_case, layers=["a"] * 20 + ["b"] * 20))
    assert panel.confirmed_markers == ["f3"]
    assert all(int(marker[1:]) < 20 for marker in panel.markers)


def test_six_subjects_with_replicates_give_a_panel_only_for_an_overwhelming_effect():
    subjects = np.repeat(np.arange(6), 8)

    def allows_panel(seed, shift):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(6, 50))[subjects] + 0.7 * rng.normal(size=(48, 50))
        values[:, :5] += shift * (subjects[:, None] < 3)
        test = detect_signal(create_training_set(create_dataset(values, subjects < 3, subjects)).scaled, DEFAULTS)
        assert test.get_verdict(0.05) == "too few subjects to test"
        return test.allows_panel(0.05)

    assert sum(allows_panel(seed, 0) for seed in range(60)) <= 1
    assert allows_panel(0, 30)
