"""Included covariates in the formula, against unpenalized fits by statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import create_dataset, evaluate_formula, fit_selected

from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.pipeline.text import format_formula

SAMPLE_COUNT = 300
LEVELS = np.array(["I", "II", "III"])


def simulate_study(kind):
    """Return a dataset whose outcome depends on age, grade and f0, and the reference fit's slopes of age and grade."""
    rng = np.random.default_rng(0)
    values, ages = rng.normal(size=(SAMPLE_COUNT, 30)), rng.integers(40, 80, SAMPLE_COUNT)
    grades = rng.integers(3, size=SAMPLE_COUNT)
    design = np.column_stack([ages, grades == 1, grades == 2, values[:, 0]])
    scores = (design - design.mean(axis=0)) @ [0.06, 0.8, 1.6, 0.7]
    if kind == "survival":
        outcome = SurvivalOutcome(np.minimum(times := rng.exponential(np.exp(-scores)), 1.5), times < 1.5)
        slopes = sm.PHReg(outcome.times, design, outcome.events).fit().params
    elif kind == "continuous":
        outcome = ContinuousOutcome(scores + rng.normal(size=SAMPLE_COUNT))
        slopes = sm.OLS(outcome.values, sm.add_constant(design)).fit().params[1:]
    else:
        outcome = CategoricalOutcome(list(np.where(scores > rng.logistic(size=SAMPLE_COUNT), "1", "0")))
        slopes = sm.Logit(outcome.labels, sm.add_constant(design)).fit(disp=0).params[1:]
    return create_dataset(values, outcome, covariates={"age": ages, "grade": LEVELS[grades]}), slopes


@pytest.mark.parametrize(("kind", "output"), [("survival", "risk_score"), ("continuous", "predicted"), ("class", "1")])
def test_included_covariates_have_their_unpenalized_coefficients(kind, output):
    dataset, expected = simulate_study(kind)
    text = format_formula(fit_selected(dataset, include=["age", "grade"], forest_trees=10))
    baseline = dict.fromkeys([*dataset.feature_ids, "grade=II", "grade=III"], 0) | {"age": 60}
    slopes = [
        evaluate_formula(text, baseline | {name: baseline[name] + 1})[output] - evaluate_formula(text, baseline)[output]
        for name in ("age", "grade=II", "grade=III", "f0")
    ]
    assert slopes[:3] == pytest.approx(expected[:3], rel=0.2)
    assert slopes[3] == pytest.approx(expected[3], rel=0.5)
    assert 'is 1 if "grade" is "II", and 0 if it is "I" or "III".' in text


def test_a_formula_of_only_included_covariates_is_the_cox_fit():
    dataset, _ = simulate_study("survival")
    noise = dataset.take_features(np.arange(1, 30))
    fitted, ages = (
        fit_selected(noise, include=["age"], forest_trees=10),
        np.array(dataset.design.covariates["age"], float),
    )
    assert fitted.markers == ["age"]
    expected = sm.PHReg(dataset.outcome.times, ages[:, None], dataset.outcome.events).fit().params[0]
    assert fitted.predict(noise).values[:, 0] == pytest.approx(expected * (ages - ages.mean()), abs=0.005)
