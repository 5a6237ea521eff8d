"""The signal test's error rate."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import create_training_set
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
