import itertools

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, softmax
from sklearn import metrics
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import brier_score, concordance_index_censored, cumulative_dynamic_auc
from sksurv.util import Surv

from aimarkerfinder.analysis.intervals import Estimate
from aimarkerfinder.validation.metrics import estimate_difference, estimate_for_new_batch, get_metrics


def compute_primary(scored):
    return get_metrics(scored.outcome).compute_primary(scored)


def estimate_all(scored):
    metric_set, score = get_metrics(scored.outcome), compute_primary(scored)
    estimates = {metric_set.primary_name: score and score.estimate} | dict(metric_set.compute_secondary(scored))
    return {name: estimate for name, estimate in estimates.items() if estimate}


def draw_survival(rng, sample_count):
    risks = rng.normal(size=sample_count)
    event_times, censoring_times = rng.exponential(np.exp(-risks)), rng.uniform(0, 4, sample_count)
    return risks, np.minimum(event_times, censoring_times), event_times <= censoring_times


@given(st.integers(0, 10_000), st.integers(2, 5))
def test_aucs_are_scikit_learns_averaged_over_the_folds(score_classes, seed, class_count):
    rng, labels, folds = np.random.default_rng(seed), np.arange(45) % class_count, np.arange(45) // 15
    probabilities = softmax(rng.integers(0, 2, (45, class_count)).astype(float), axis=1).round(6)
    probabilities[:, 0] = 1 - probabilities[:, 1] if class_count == 2 else probabilities[:, 0]
    estimates = estimate_all(score_classes(probabilities, labels, folds=folds))

    def average_folds(label, risks, is_used):
        masks = [(folds == fold) & is_used for fold in range(3)]
        return np.mean([metrics.roc_auc_score(labels[mask] == label, risks[mask]) for mask in masks])

    expected = np.mean([average_folds(label, probabilities[:, label], True) for label in range(class_count)])
    assert estimates["auc"].value == pytest.approx(expected)
    for first, second in itertools.combinations(range(class_count), 2) if class_count > 2 else ():
        risks = probabilities[:, second] / (probabilities[:, first] + probabilities[:, second])
        expected = average_folds(second, risks, np.isin(labels, [first, second]))
        assert estimates[f"auc:{first} vs {second}"].value == pytest.approx(expected)


@given(st.integers(0, 10_000), st.integers(8, 70))
def test_the_concordance_is_scikit_survivals_with_tied_times_and_risks(score_risks, seed, sample_count):
    risks, times, events = draw_survival(np.random.default_rng(seed), sample_count)
    risks, times, events[0] = risks.round(), np.r_[0, np.ceil(4 * times[1:])], True
    expected = concordance_index_censored(events, times, risks)[0]
    assert compute_primary(score_risks(risks, times, events)).estimate.value == pytest.approx(expected)


def test_the_brier_score_and_the_slope_of_survival_are_scikit_survivals(score_risks):
    risks, times, events = draw_survival(np.random.default_rng(0), 200)
    scored, outcome = score_risks(1.5 * risks, times, events), Surv.from_arrays(events, times)
    estimates = estimate_all(scored)
    expected = brier_score(outcome, outcome, scored.prediction.survival_probabilities, 1.0)[1].item()
    assert estimates["brier"].value == pytest.approx(expected)
    expected = CoxPHSurvivalAnalysis().fit(1.5 * risks[:, None], outcome).coef_.item()
    assert estimates["calibration_slope"].value == pytest.approx(expected, rel=1e-4)


def test_a_skewed_outcome_also_gets_the_r_squared_of_its_logarithm(score_values):
    rng = np.random.default_rng(0)
    predicted = rng.normal(size=100)
    observed = rng.normal(predicted)
    estimate = estimate_all(score_values(np.exp(predicted), np.exp(observed)))["r2_log"]
    assert estimate.value == pytest.approx(metrics.r2_score(observed, predicted))
    assert "r2_log" not in estimate_all(score_values(predicted, observed))


def test_there_is_no_brier_score_beyond_the_follow_up(score_risks):
    scored = score_risks(np.arange(6.0), np.arange(1.0, 7), np.arange(6) < 3, horizon=10)
    assert "brier" not in estimate_all(scored)


def test_the_calibration_slope_and_intercept_are_those_of_statsmodels(score_classes):
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 2, 300)
    labels = (rng.random(300) < expit(log_odds / 2 - 0.5)).astype(int)
    estimates = estimate_all(score_classes(expit(log_odds), labels))
    for name, model in {
        "calibration_slope": sm.Logit(labels, sm.add_constant(log_odds)),
        "calibration_intercept": sm.Logit(labels, np.ones(300), offset=log_odds),
    }.items():
        fit = model.fit(disp=False)
        assert estimates[name] == pytest.approx((fit.params[-1], *fit.conf_int()[-1]), abs=1e-4)


@pytest.mark.parametrize(("sharpness", "low", "high"), [(1, 0.93, 1.07), (2, 0.4, 0.6)])
def test_the_slope_of_several_classes_shows_overconfidence(score_classes, sharpness, low, high):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(3000, 4))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert low < estimate_all(score_classes(softmax(sharpness * logits, axis=1), labels))["calibration_slope"][0] < high


def test_separated_or_constant_predictions_have_no_slope(score_classes):
    labels = np.arange(10) % 2
    for probabilities in (0.2 + 0.6 * labels, np.full(10, 0.5)):
        assert "calibration_slope" not in estimate_all(score_classes(probabilities, labels))


@given(st.integers(0, 20), st.integers(1, 4))
def test_the_interval_of_a_proportion_is_wilsons_on_the_subjects(score_classes, correct_count, replicate_count):
    subjects = np.repeat(np.arange(20), replicate_count)
    scored = score_classes(1.0 * (subjects < correct_count), np.ones_like(subjects), subjects=subjects)
    expected = stats.binomtest(correct_count, 20).proportion_ci(method="wilson")
    assert estimate_all(scored)["accuracy"] == pytest.approx((correct_count / 20, *expected), abs=1e-6)


@pytest.mark.parametrize("kind", ["categorical", "continuous", "survival"])
def test_the_intervals_of_a_test_set_cover_the_truth(score_classes, score_values, score_risks, kind):
    rng = np.random.default_rng(0)

    def draw_estimates(sample_count):
        if kind == "survival":
            return estimate_all(score_risks(*draw_survival(rng, sample_count)))
        if kind == "continuous":
            predicted = rng.normal(size=sample_count)
            return estimate_all(score_values(predicted, rng.normal(predicted)))
        labels = np.arange(sample_count) % 2
        return estimate_all(score_classes(expit(rng.normal(1.5 * labels - 0.75)), labels, prevalence=0.2))

    truth, samples = draw_estimates(50_000), [draw_estimates(50) for _ in range(300)]
    for metric, (value, _, _) in truth.items():
        coverage = np.mean([sample[metric].low <= value <= sample[metric].high for sample in samples])
        assert coverage >= 0.9, metric
        assert coverage < 1 or metric.startswith("calibration"), metric


def test_the_paired_difference_covers_the_truth_and_is_narrower_than_either_interval(score_classes):
    rng, labels, is_covered = np.random.default_rng(0), np.arange(80) % 2, []
    truth = stats.norm.cdf(1 / np.sqrt(2)) - stats.norm.cdf(1 / np.sqrt(2 * 1.16))
    for _ in range(300):
        risks = rng.normal(labels)
        scored = score_classes(expit(risks), labels)
        first, second = compute_primary(scored), compute_primary(score_classes(expit(rng.normal(risks, 0.4)), labels))
        _, low, high = estimate_difference(scored, first, second)
        assert high - low < first.estimate.high - first.estimate.low
        is_covered.append(low <= truth <= high)
    assert 0.92 < np.mean(is_covered) < 0.99


def test_repeats_of_the_same_samples_do_not_narrow_an_interval(score_classes, score_values, score_risks):
    risks, times, events = draw_survival(np.random.default_rng(0), 60)
    for score, arrays in (
        (score_classes, (expit(risks), events.astype(int))),
        (score_values, (risks, -times)),
        (score_risks, (risks, times, events)),
    ):
        once = estimate_all(score(*arrays, folds=np.arange(60) // 20))
        tiled = (np.tile(array, 3) for array in arrays)
        repeated = estimate_all(score(*tiled, subjects=np.arange(180) % 60, folds=np.arange(180) // 20))
        assert np.array(list(repeated.values())) == pytest.approx(np.array(list(once.values())), abs=1e-4)


def test_the_auc_at_the_horizon_is_scikit_survivals_averaged_over_the_folds(score_risks):
    risks, times, events = draw_survival(np.random.default_rng(0), 150)
    outcome, folds = Surv.from_arrays(events, times), np.arange(150) % 3
    aucs = [
        cumulative_dynamic_auc(outcome, outcome[rows], risks[rows].round(1), 1.0)[1]
        for rows in ((folds == fold) & (times < times.max()) for fold in range(3))
    ]
    keep = times < times.max()
    scored = score_risks(risks.round(1), times, events, folds=np.where(keep, folds, 3))
    assert estimate_all(scored)["auc_at_horizon"].value == pytest.approx(np.mean(aucs))


def test_the_auc_within_batches_compares_only_samples_of_one_batch(score_classes):
    rng, batches = np.random.default_rng(0), np.arange(200) // 100
    labels = (rng.random(200) < 0.2 + 0.6 * batches).astype(int)
    probabilities = expit(3 * batches + rng.normal(size=200))
    aucs, pair_counts = zip(
        *(
            (metrics.roc_auc_score(labels[rows], probabilities[rows]), labels[rows].var())
            for rows in (batches == 0, batches == 1)
        ),
        strict=True,
    )
    within = compute_primary(score_classes(probabilities, labels, strata=batches)).estimate.value
    assert within == pytest.approx(np.average(aucs, weights=pair_counts))
    assert within < 0.6 < 0.7 < compute_primary(score_classes(probabilities, labels)).estimate.value


@pytest.mark.parametrize("site_count", [3, 8])
def test_the_interval_for_a_new_site_covers_a_further_site(site_count):
    sites = expit(np.random.default_rng(0).normal(1, 0.5, (1000, site_count + 1)))
    intervals = np.array([estimate_for_new_batch(Estimate(*[row.mean()] * 3), row, True) for row in sites[:, 1:]])
    assert np.mean((intervals[:, 1] <= sites[:, 0]) & (sites[:, 0] <= intervals[:, 2])) == pytest.approx(0.95, abs=0.02)
