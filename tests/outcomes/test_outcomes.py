import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.duration.survfunc import SurvfuncRight

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome


@given(st.integers(0, 1000))
def test_survival_scores_are_martingale_residuals_with_tied_times(seed):
    rng = np.random.default_rng(seed)
    times, events = rng.integers(1, 8, 30).astype(float), rng.random(30) < 0.7
    table = SurvfuncRight(times, events)
    residuals = events - (times[:, None] >= table.surv_times) @ (table.n_events / table.n_risk)
    assert SurvivalOutcome(times, events).scores[:, 0] == pytest.approx(residuals / residuals.std())


@pytest.mark.parametrize(
    ("convert", "is_logged"),
    [
        (lambda z: 50 + z, False),
        (np.exp, True),
        (lambda z: np.floor(5 * np.exp(z)), True),
        (lambda z: np.exp(z) - 3, False),
    ],
    ids=["symmetric", "skewed", "skewed with zeros", "skewed with negatives"],
)
def test_only_a_skewed_non_negative_outcome_is_logged_and_it_converts_back(convert, is_logged):
    outcome = ContinuousOutcome(convert(np.random.default_rng(0).normal(size=200)))
    transform = outcome.transform
    assert transform.is_logged == is_logged
    assert outcome.scores.std() == pytest.approx(1, abs=1e-3)
    assert transform.inverse_transform(transform.transform(outcome.values)) == pytest.approx(outcome.values, abs=1e-9)


def test_classes_weigh_the_same_and_replicates_count_once():
    weights = CategoricalOutcome(list("aaaabb")).compute_weights(np.array([0, 0, 1, 2, 3, 3]))
    assert weights == pytest.approx([1 / 3, 1 / 3, 2 / 3, 2 / 3, 1, 1])


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        (CategoricalOutcome(["a"] * 12), "only one class"),
        (CategoricalOutcome(["a"] * 10 + ["b"] * 2), "class 'b' has 2"),
        (ContinuousOutcome(np.ones(12)), "constant"),
        (ContinuousOutcome(np.r_[np.nan, np.arange(11.0)]), "NaN"),
        (SurvivalOutcome(np.arange(12.0), np.arange(12) < 4), "4 independent subject"),
        (SurvivalOutcome(np.minimum(np.arange(12.0), 5), np.arange(12) >= 5), "order nobody"),
        (SurvivalOutcome(np.arange(12.0) - 1, np.ones(12, dtype=bool)), "negative"),
    ],
)
def test_an_unusable_outcome_is_refused(outcome, message):
    with pytest.raises(InputError, match=message):
        outcome.require_enough_subjects(np.arange(12))
