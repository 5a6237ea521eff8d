import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics
from sksurv.compare import compare_survival
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg

from aimarkerfinder.validation.diagnostics import compute_diagnostics
from aimarkerfinder.validation.metrics import get_metrics


@pytest.mark.parametrize("decimals", [1, 6])
def test_the_area_under_the_roc_curve_is_the_mean_of_the_folds_aucs(score_classes, decimals):
    # The folds' probabilities are on different scales, so that the pooled curve has a smaller area.
    labels, folds = np.arange(60) % 2, np.arange(60) // 20
    probabilities = expit(np.random.default_rng(0).normal(labels + 2 * folds - 3)).round(decimals)
    roc = compute_diagnostics(score_classes(probabilities, labels, folds=folds))["roc"]
    expected = np.mean(
        [metrics.roc_auc_score(labels[folds == fold], probabilities[folds == fold]) for fold in range(3)]
    )
    assert metrics.auc(roc.false_positive_rate, roc.true_positive_rate) == pytest.approx(expected, abs=1e-3)
    assert expected > metrics.roc_auc_score(labels, probabilities) + 0.05


def test_cutoffs_and_net_benefits_hold_at_the_given_prevalence(score_classes):
    labels = np.arange(200) % 2
    probabilities = expit(np.random.default_rng(0).normal(2 * labels - 1))
    diagnostics = compute_diagnostics(score_classes(probabilities, labels, prevalence=0.1), 0.04)
    sensitivity, specificity = np.mean(probabilities[1::2] >= 0.3), np.mean(probabilities[::2] < 0.3)
    true_rate, false_rate = 0.1 * sensitivity, 0.9 * (1 - specificity)
    cutoff = diagnostics["cutoffs"].set_index("threshold").loc[0.3]
    expected = [sensitivity, specificity, true_rate / (true_rate + false_rate)]
    assert cutoff[["sensitivity", "specificity", "ppv"]].tolist() == pytest.approx(expected)
    benefit = diagnostics["decision_curve"].set_index("threshold").loc[0.3]
    assert benefit.tolist() == pytest.approx([true_rate - false_rate * 3 / 7, 0.1 - 0.9 * 3 / 7])
    plan = diagnostics["sample_sizes"].set_index(["metric", "half_width"]).loc["sensitivity", 0.04]
    assert plan.samples == pytest.approx(1.96**2 * plan.expected * (1 - plan.expected) / 0.04**2 / 0.1, abs=1)


def test_samples_of_one_class_have_no_curves(score_classes):
    diagnostics = compute_diagnostics(score_classes(np.array([0.2, 0.7]), [1, 1]))
    assert diagnostics == {}


def test_each_sample_has_its_mean_prediction_over_the_repeats(score_values):
    samples = np.arange(8) % 4
    scored = score_values(np.arange(8.0), 10.0 * samples, subjects=samples, samples=samples)
    table = compute_diagnostics(scored)["predicted"]
    assert (table.observed.tolist(), table.predicted.tolist()) == ([0, 10, 20, 30], [2, 3, 4, 5])


def test_the_planned_size_for_r_squared_follows_its_large_sample_variance(score_values):
    rng = np.random.default_rng(0)
    predicted = rng.normal(size=20_000)
    plan = compute_diagnostics(score_values(predicted, rng.normal(predicted)))["sample_sizes"].set_index("half_width")
    assert plan.samples[0.05] == pytest.approx(4 * 0.5 * (1 - 0.5) ** 2 * (1.96 / 0.05) ** 2, rel=0.06)


def test_a_true_survival_model_is_calibrated_and_its_groups_have_their_own_curves(score_risks):
    rng = np.random.default_rng(0)
    risks, censoring_times = rng.normal(size=6000), rng.uniform(0, 3, 6000)
    event_times = rng.exponential(np.exp(-risks))
    times, events = np.minimum(event_times, censoring_times), event_times <= censoring_times
    diagnostics = compute_diagnostics(score_risks(risks, times, events))
    assert diagnostics["calibration"].observed.tolist() == pytest.approx(diagnostics["calibration"].predicted, abs=0.05)
    curve = diagnostics["kaplan_meier"].query("group == 'high' and time > 0")
    expected = kaplan_meier_estimator(events[risks > 0.43], times[risks > 0.43])
    assert np.array([curve.time, curve.survival]) == pytest.approx(np.array(expected))
    # The net benefit if no time were censored.
    is_treated = 1 - np.exp(-np.exp(risks)) >= 0.5
    expected = np.mean(np.where(event_times <= 1, 1, -1) * is_treated)
    assert diagnostics["decision_curve"].set_index("threshold").model[0.5] == pytest.approx(expected, abs=0.02)


def test_the_plan_promises_no_narrower_interval_than_the_study_gave(score_values):
    rng = np.random.default_rng(0)
    predicted = rng.normal(size=53)
    scored = score_values(predicted, rng.normal(predicted, 0.6), folds=np.arange(53) % 5)
    _, low, high = get_metrics(scored.outcome).compute_primary(scored).estimate
    sizes = compute_diagnostics(scored, (high - low) / 2)["sample_sizes"].samples
    assert sizes.tolist() == pytest.approx([53 / 4, 53, 53 * 4], abs=1)


def test_the_risk_groups_have_coxs_hazard_ratios_and_the_log_rank_test(score_risks):
    rng = np.random.default_rng(0)
    risks, events = rng.normal(size=90), rng.random(90) < 0.7
    times, groups = np.ceil(4 * rng.exponential(np.exp(-risks / 2))), np.digitize(risks, [-0.43, 0.43])
    # Each sample is predicted in two repeats, and counts once.
    rows = np.tile(np.arange(90), 2)
    diagnostics = compute_diagnostics(score_risks(risks[rows], times[rows], events[rows], subjects=rows, samples=rows))
    fit, table = PHReg(times, np.eye(3)[groups, 1:], events, ties="efron").fit(), diagnostics["risk_groups"]
    assert table.subjects.tolist() == np.bincount(groups).tolist()
    expected = np.exp(np.column_stack([fit.params, fit.conf_int()]))
    assert table[["hazard_ratio", "low", "high"]].to_numpy()[1:] == pytest.approx(expected, rel=1e-4)
    expected = compare_survival(Surv.from_arrays(events, times), groups)[1]
    assert diagnostics["tests"].set_index("test").p_value["log_rank"] == pytest.approx(expected)
