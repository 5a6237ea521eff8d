import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sksurv.nonparametric import kaplan_meier_estimator

from aimarkerfinder.outcome_types.survival.kaplan_meier import compute_kaplan_meier


@given(st.integers(0, 10_000), st.integers(2, 40))
def test_the_curve_and_its_limits_are_scikit_survivals_with_tied_times(seed, sample_count):
    rng = np.random.default_rng(seed)
    times, events = rng.integers(0, 8, sample_count).astype(float), rng.random(sample_count) < 0.6
    curve = compute_kaplan_meier(times, events, np.ones(sample_count))
    expected_times, survival, (low, high) = kaplan_meier_estimator(events, times, conf_type="log-log")
    steps = curve.find_indices(expected_times)
    assert curve.survival[steps] == pytest.approx(survival)
    assert (curve.low[steps], curve.high[steps]) == (pytest.approx(low), pytest.approx(high))
    assert curve.censoring_survival[steps] == pytest.approx(kaplan_meier_estimator(events, times, reverse=True)[1])
    assert curve.at_risk[steps].tolist() == [(times >= time).sum() for time in expected_times]
