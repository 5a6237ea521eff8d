"""The panel rules."""

import numpy as np
import pytest

from aimarkerfinder.config.select import SelectSettings
from aimarkerfinder.selection.size import choose_markers, choose_size, find_knee


def test_the_auto_rule_keeps_the_best_size_and_later_significant_candidates():
    p_values, correlations = np.array([0.001, 0.9, 0.9, 0.1, 0.9, 0.001]), np.array([0.5, 0.7, 0.6, 0.6, 0.5])
    is_marker = choose_markers(np.ones(6), p_values, choose_size(correlations, 100), SelectSettings(panel_size=5))
    assert np.flatnonzero(is_marker).tolist() == [0, 1, 3]


def test_a_tie_goes_to_the_longer_panel():
    assert choose_size(np.full(5, 0.5), 100) == 5


@pytest.mark.parametrize("knee", [2, 7, 20])
def test_the_knee_of_a_noisy_broken_line(knee):
    ranks = np.arange(1, 31)
    scores = np.maximum(knee - ranks, 0) + 0.02 * (30 - ranks) + np.random.default_rng(knee).normal(0, 0.01, 30)
    assert find_knee(scores) == find_knee(scores, refine=False) == knee


@pytest.mark.parametrize("scores", [[3.0, 1, 0], [1.0] * 9])
def test_few_or_equal_scores_are_all_before_the_knee(scores):
    assert find_knee(np.array(scores)) == len(scores)
