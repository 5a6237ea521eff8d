"""The networks' losses against scikit-learn and statsmodels."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics
from statsmodels.duration.hazard_regression import PHReg

from aimarkerfinder.models.linear import create_loss
from aimarkerfinder.nn.devices import as_array, as_tensor
from aimarkerfinder.nn.losses import create_loss_function
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome

RNG = np.random.default_rng(0)
ROWS, WEIGHTS, SCORES = RNG.integers(12, size=30), RNG.integers(1, 4, 12), RNG.normal(size=(3, 30))
TIMES = RNG.integers(1, 6, 12).astype(float)


def compute_loss(outcome, scores, device):
    compute_losses = create_loss_function(create_loss(outcome, WEIGHTS.astype(float)), ROWS, device)
    return as_array(compute_losses(as_tensor(scores[None], device)))[0] * 30


def test_cross_entropy(device):
    outcome = CategoricalOutcome(list("abc") * 4)
    probabilities = softmax(SCORES.T, axis=1)
    expected = metrics.log_loss(outcome.labels[ROWS], probabilities, sample_weight=WEIGHTS[ROWS], normalize=False)
    assert compute_loss(outcome, SCORES, device) == pytest.approx(expected, rel=1e-5)


def test_squared_error_of_the_standardized_outcome(device):
    standardized = (TIMES - TIMES.mean()) / TIMES.std()
    error = metrics.mean_squared_error(standardized[ROWS], SCORES[0], sample_weight=WEIGHTS[ROWS])
    expected = error * WEIGHTS[ROWS].sum() / 2
    assert compute_loss(ContinuousOutcome(TIMES), SCORES[:1], device) == pytest.approx(expected, rel=1e-3)


def test_cox_loss_with_tied_times_and_weights(device):
    events, copies = np.arange(12) % 3 > 0, np.repeat(np.arange(30), WEIGHTS[ROWS])
    model = PHReg(TIMES[ROWS][copies], SCORES[0, copies, None], events[ROWS][copies], ties="breslow")
    expected = -model.loglike(np.ones(1))
    assert compute_loss(SurvivalOutcome(TIMES, events), SCORES[:1], device) == pytest.approx(expected, rel=1e-5)
