import numpy as np
import pytest
import statsmodels.api as sm
from helpers import create_dataset
from scipy import stats

from aimarkerfinder.analysis.regression import RegressionDesign
from aimarkerfinder.outcome_types.survival.cox import CoxRegression
from aimarkerfinder.outcomes import SurvivalOutcome

RNG = np.random.default_rng(0)
VALUES, EVENTS = RNG.normal(size=(60, 2)), RNG.random(60) < 0.8
TIMES = RNG.weibull(np.exp(1.2 * VALUES[:, 0])) * np.exp(-VALUES[:, 1] / 2)


def create_regression(subjects=None):
    dataset = create_dataset(VALUES, SurvivalOutcome(TIMES, EVENTS), subjects)
    return CoxRegression(RegressionDesign.from_structure(dataset.outcome, dataset.structure))


def test_proportional_hazards_are_tested_by_the_score_of_an_interaction_with_time():
    # A row per subject and event time at which it is at risk, with that time as its stratum.
    curve = sm.SurvfuncRight(TIMES, EVENTS)
    rows, steps = np.nonzero(TIMES[:, None] >= curve.surv_times)
    scale, is_event = np.r_[1, curve.surv_prob][steps], EVENTS[rows] & (TIMES[rows] == curve.surv_times[steps])
    parameters, expected = np.r_[sm.PHReg(TIMES, VALUES, EVENTS).fit().params, 0], []
    for column in VALUES.T:
        model = sm.PHReg(
            np.ones(len(rows)), np.column_stack([VALUES[rows], column[rows] * scale]), is_event, strata=steps
        )
        score = model.score(parameters)
        expected.append(stats.chi2.sf(score @ np.linalg.solve(-model.hessian(parameters), score), 1))
    p_values = create_regression().fit_terms(VALUES).assumption_p_values
    assert p_values == pytest.approx(expected, rel=1e-3)
    assert p_values[0] < 0.05 < p_values[1]


def test_a_subjects_samples_get_a_cluster_robust_variance():
    subjects = np.arange(60) // 2
    regression, fit = create_regression(subjects), sm.PHReg(TIMES, VALUES[:, :1], EVENTS).fit()
    # The infinitesimal jackknife: the derivative of the estimate in the weight of each subject.
    stacked = [np.r_[np.tile(np.arange(60), 50), np.flatnonzero(subjects == subject)] for subject in range(30)]
    scores = [sm.PHReg(TIMES[rows], VALUES[rows, :1], EVENTS[rows]).score(fit.params)[0] for rows in stacked]
    expected = 1.959964 * np.linalg.norm(scores) * fit.bse[0] ** 2 * np.sqrt(30 / 29)
    for estimates in (
        regression.fit_terms(VALUES[:, :1]).estimates,
        regression.fit_each(VALUES[:, :1]),
    ):
        assert estimates[0, 2] - estimates[0, 0] == pytest.approx(expected, rel=0.02)


def test_a_feature_whose_likelihood_has_no_maximum_gets_no_estimate():
    values = stats.zscore(np.column_stack([~EVENTS, VALUES[:, 1]]))
    assert np.isnan(create_regression().fit_each(values)[:, 0]).tolist() == [True, False]
