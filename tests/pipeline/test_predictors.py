import json
import re

import numpy as np
import pytest
from helpers import AWKWARD_NAMES, QUOTED, create_dataset, evaluate_formula, fit_all_features, fit_selected
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from statsmodels.duration.hazard_regression import PHReg

from aimarkerfinder.config.classify import PREDICTOR_NAMES
from aimarkerfinder.io.storage import dump_stored
from aimarkerfinder.outcomes import ContinuousOutcome
from aimarkerfinder.pipeline.text import format_formula, format_rules
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival

LABELING_RULES = {
    "linear": lambda z: z[:, 0] - z[:, 1] > 0,
    "u-shape": lambda z: np.abs(z[:, 0]) > 0.7,
    "interaction": lambda z: z[:, 0] * z[:, 1] > 0,
    "three bands": lambda z: np.digitize(z[:, 0], [-0.5, 0.5]),
}


def simulate_rule(rule, sample_count, seed):
    rng = np.random.default_rng(seed)
    latent = rng.standard_normal((sample_count, 3))
    values = np.exp(5 + latent + 0.15 * rng.standard_normal(latent.shape))
    values[rng.random(sample_count) < 0.05, 2] = np.nan
    return create_dataset(values, LABELING_RULES[rule](latent))


def split_dataset(dataset, training_count):
    rows = np.arange(len(dataset.sample_ids))
    return dataset.take_samples(rows[:training_count]), dataset.take_samples(rows[training_count:])


def evaluate_rows(fitted, dataset, names):
    rows = (dict(zip(dataset.feature_ids, row, strict=True)) for row in dataset.values)
    return np.array([[evaluate_formula(format_formula(fitted), row)[name] for name in names] for row in rows])


@pytest.fixture(scope="module", params=LABELING_RULES)
def rule_fit(request):
    return fit_all_features(simulate_rule(request.param, 200, 0)), simulate_rule(request.param, 2000, 1)


@pytest.fixture(scope="module", params=["symmetric", "skewed"])
def continuous_fit(request):
    study = simulate_continuous(samples=2100, features=30, markers=3)
    outcome = study.outcome if request.param == "symmetric" else ContinuousOutcome(np.exp(study.outcome.values / 12))
    train, test = split_dataset(create_dataset(study.values, outcome), 100)
    return fit_selected(train), test


@pytest.fixture(scope="module")
def survival_fit():
    train, test = split_dataset(simulate_survival(samples=3200, features=30, markers=3).to_dataset(), 200)
    return fit_selected(train, horizon=12), test


@pytest.mark.parametrize("predictor", ["formula", "kan", "forest"])
def test_each_shape_is_learned(rule_fit, predictor):
    fitted, test = rule_fit
    assert (fitted.predict(test, predictor).values.argmax(axis=1) == test.outcome.labels).mean() > 0.75


def test_the_printed_formula_gives_the_predicted_probabilities(rule_fit):
    fitted, test = rule_fit
    dataset = create_dataset(np.vstack([test.values[:20], [0, -5, 1e30], [np.nan] * 3]), [""] * 22)
    scores, prediction = evaluate_rows(fitted, dataset, fitted.model.link.class_names), fitted.predict(dataset)
    prevalences = np.array(re.findall(r"prevalence\(.*\) = (.*)", format_formula(fitted)), dtype=float)
    assert (scores.argmax(axis=1) == prediction.labels).all()
    assert softmax(scores + np.log(prevalences), axis=1) == pytest.approx(prediction.values, abs=1e-12)


def test_the_printed_rules_give_the_trees_class(rule_fit):
    fitted, test = rule_fit
    rules = re.findall(rf"IF (.*) THEN ({QUOTED})", format_rules(fitted))
    complete = test.take_samples(np.flatnonzero(~np.isnan(test.values).any(axis=1))[:300])
    for row, label in zip(complete.values, fitted.predict(complete, "tree").labels, strict=True):
        values = dict(zip(fitted.markers, row, strict=True))
        matches = [name for condition, name in rules if eval(condition.replace('"', "").replace("AND", "and"), values)]
        assert matches == [json.dumps(fitted.model.link.class_names[label])]


def test_contributions_sum_to_the_score(rule_fit):
    fitted, test = rule_fit
    formula, dataset = fitted.model.predictors.formula, test.take_samples(np.arange(20))
    contributions = formula.compute_contributions(fitted.scaler.transform(dataset.values))
    expected = evaluate_rows(fitted, dataset, fitted.model.link.class_names)
    assert contributions.sum(axis=1) + formula.coefficients[0] == pytest.approx(expected)


def test_the_texts_give_the_cut_off_and_the_typed_numbers_exactly():
    fitted = fit_all_features(simulate(40, 2, 2).to_dataset(), prevalence=0.012345, forest_trees=10)
    assert 'prevalence("case") = 0.012345\n' in format_formula(fitted)
    assert re.search(r'"case" from a probability of 0.0123[45] on', format_formula(fitted))
    assert re.search(r'THEN "case" \(probability .*, cut-off 0.0123[45]\)', format_rules(fitted))
    survival = fit_all_features(simulate_survival(60, 2, 2).to_dataset(), horizon=18.2625, forest_trees=10)
    assert "until time 18.2625\n" in format_formula(survival)


def test_a_linear_effect_gets_a_linear_formula(fitted):
    assert {term.shape for term in fitted.model.predictors.formula.terms} == {"linear"}


@pytest.mark.parametrize("predictor", PREDICTOR_NAMES)
def test_new_samples_are_classified(fitted, predictor):
    _, test = split_dataset(simulate(samples=260, features=40, markers=3, shift=2.5).to_dataset(), 60)
    assert roc_auc_score(test.outcome.labels, fitted.predict(test, predictor).values[:, 1]) > 0.85


@given(st.data(), st.sampled_from(PREDICTOR_NAMES))
def test_probabilities_are_finite_for_any_input(fitted, data, predictor):
    row = [data.draw(st.floats(allow_infinity=False)) for _ in fitted.markers]
    assert fitted.model.predict(np.array([row]), fitted.scaler, predictor).values.sum() == pytest.approx(1)


def test_awkward_names_stay_text_in_the_formula():
    study = simulate(features=len(AWKWARD_NAMES))
    dataset = create_dataset(study.values, ['a "b"', "=c"] * 16, feature_ids=AWKWARD_NAMES)
    fitted = fit_all_features(dataset)
    assert softmax(evaluate_rows(fitted, dataset, ["=c", 'a "b"']), axis=1) == pytest.approx(
        fitted.predict(dataset).values
    )


@pytest.mark.parametrize("shift", [0.8, 1.5])
def test_probabilities_are_calibrated_on_new_samples(shift):
    slopes = []
    for seed in range(7):
        train, test = split_dataset(simulate(1080, 100, 4, shift, seed=seed).to_dataset(), 80)
        probabilities = fit_selected(train, significance=1, forest_trees=10).predict(test).values
        log_odds = np.log(probabilities[:, [1]] / probabilities[:, [0]])
        slopes.append(LogisticRegression(C=np.inf).fit(log_odds, test.outcome.labels).coef_[0, 0])
    assert 0.75 < np.median(slopes) < 1.3


def test_no_array_of_the_predictors_holds_a_samples_value_or_a_midpoint():
    dataset = simulate(33, 2, 2, 2).to_dataset()
    fitted, numbers = fit_all_features(dataset), []
    content = json.loads(dump_stored(fitted))["content"]
    json.loads(
        json.dumps([content["model"], content["partial_dependence"]]),
        parse_float=lambda text: numbers.append(float(text)),
    )
    scaled = fitted.scaler.transform(dataset.values)
    midpoints = fitted.scaler.inverse_transform((scaled[:, None] + scaled) / 2)
    assert len(numbers) > 1000
    assert not np.isclose(scaled.reshape(-1, 1), numbers, rtol=1e-7, atol=0).any()
    thresholds = np.unique(fitted.model.predictors.forest.threshold)
    assert np.isclose(thresholds[:, None], midpoints.ravel(), rtol=1e-6, atol=0).any(axis=1).mean() < 0.05


@pytest.mark.parametrize("predictor", PREDICTOR_NAMES)
def test_a_continuous_outcome_is_predicted_in_its_own_units(continuous_fit, predictor):
    fitted, test = continuous_fit
    assert r2_score(test.outcome.values, fitted.predict(test, predictor).values[:, 0]) > (
        {"tree": 0.05, "forest": 0.2}.get(predictor, 0.35)
    )


def test_prediction_intervals_cover_new_samples(continuous_fit):
    fitted, test = continuous_fit
    low, high = fitted.predict(test).intervals.T
    assert 0.9 < np.mean((low <= test.outcome.values) & (test.outcome.values <= high)) < 0.99


def test_the_printed_formula_gives_the_value_and_its_interval(continuous_fit):
    fitted, test = continuous_fit
    dataset = test.take_samples(np.arange(10))
    prediction = fitted.predict(dataset)
    expected = np.hstack([prediction.values, prediction.intervals])
    assert evaluate_rows(fitted, dataset, ["predicted", "low", "high"]) == pytest.approx(expected)


@pytest.mark.parametrize("predictor", PREDICTOR_NAMES)
def test_risk_scores_rank_and_survival_probabilities_match_new_samples(survival_fit, predictor):
    fitted, test = survival_fit
    prediction, outcome = fitted.predict(test, predictor), test.outcome
    assert spearmanr(prediction.values[outcome.events, 0], outcome.times[outcome.events]).statistic < -0.35
    # Censoring is uniform up to time 96, so 7 of 8 samples are still followed at time 12.
    assert prediction.survival_probabilities.mean() == pytest.approx(np.mean(outcome.times > 12) * 8 / 7, abs=0.08)


def test_risk_scores_are_calibrated_under_a_strong_signal(survival_fit):
    fitted, test = survival_fit
    slope = PHReg(test.outcome.times, fitted.predict(test).values, test.outcome.events).fit().params[0]
    assert 0.75 < slope < 1.3


def test_the_printed_formula_gives_the_risk_score_and_the_survival(survival_fit):
    fitted, test = survival_fit
    dataset = test.take_samples(np.arange(10))
    prediction = fitted.predict(dataset)
    expected = np.column_stack([prediction.values, prediction.survival_probabilities])
    assert evaluate_rows(fitted, dataset, ["risk_score", "survival"]) == pytest.approx(expected)


def test_a_marker_that_was_selected_as_u_shaped_is_not_only_linear():
    values = np.random.default_rng(3).standard_normal((120, 30))
    fitted = fit_selected(create_dataset(values, (np.abs(values[:, 4]) > 0.7) | (values[:, 9] > 1)), forest_trees=10)
    index = fitted.markers.index("f4")
    assert {term.shape for term in fitted.model.predictors.formula.terms if term.marker_indices == (index,)} - {
        "linear"
    }
