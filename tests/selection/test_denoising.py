"""The teacher of a survival outcome."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import create_dataset, create_training_set, select_panel

from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.selection import forward
from aimarkerfinder.selection.denoising import predict_teacher
from aimarkerfinder.stats.screening import adjust_features


def simulate_broad_signal(seed, sample_count=120):
    """Return a dataset whose hazard depends on a factor that a fifth of the features load on, and those loadings."""
    rng = np.random.default_rng(seed)
    factor, loadings = rng.normal(size=sample_count), np.r_[np.linspace(0.2, 1, 100), np.zeros(400)]
    outcome = SurvivalOutcome(rng.exponential(np.exp(-0.6 * factor)), rng.random(sample_count) < 0.6)
    return create_dataset(rng.normal(size=(sample_count, 500)) + np.outer(factor, loadings), outcome), loadings


def test_a_teacher_is_independent_of_the_outcome_of_its_test_samples():
    features = adjust_features(create_training_set(simulate_broad_signal(0)[0]).scaled, within_subjects=True)
    is_test = np.arange(120) < 20
    weights = (~is_test / 100).astype(np.float32)[None]
    changed = replace(features, scores=np.where(is_test[:, None], -3 * features.scores, features.scores))
    assert predict_teacher(changed, weights, 50) == pytest.approx(predict_teacher(features, weights, 50), abs=1e-5)


def test_denoising_selects_features_that_measure_a_broad_signal_better(monkeypatch):
    def compute_mean_loading():
        loadings_by_seed = []
        for dataset, loadings in map(simulate_broad_signal, range(6)):
            markers = select_panel(dataset, significance=1, panel_rule="fixed").markers
            loadings_by_seed.append(loadings[dataset.get_columns(markers)].mean())
        return np.mean(loadings_by_seed)

    denoised = compute_mean_loading()
    monkeypatch.setattr(forward, "is_signal_sparse", lambda *_: True)
    assert denoised > compute_mean_loading() + 0.1


def test_a_broad_signal_gets_a_full_panel():
    panel = select_panel(simulate_broad_signal(0, 200)[0], panel_size=7)
    assert (panel.is_denoised, len(panel.markers)) == (True, 7)


def test_a_lone_marker_keeps_the_outcome_as_the_target():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 200))
    outcome = SurvivalOutcome(rng.exponential(np.exp(-0.8 * values[:, 0])), rng.random(300) < 0.7)
    panel = select_panel(create_dataset(values, outcome))
    assert (panel.is_denoised, panel.markers) == (False, ["f0"])


def test_the_held_out_correlation_of_noise_is_low_despite_the_teacher():
    correlations = []
    for rng in map(np.random.default_rng, range(6)):
        outcome = SurvivalOutcome(rng.exponential(size=80), rng.random(80) < 0.7)
        panel = select_panel(create_dataset(rng.normal(size=(80, 1000)), outcome), significance=1)
        correlations.append(panel.held_out_correlation)
    assert np.mean(correlations) < 0.15
