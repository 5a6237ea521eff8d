"""Fitting and prediction for samples that lack a layer."""

import re

import numpy as np
import pytest
from helpers import create_dataset, fit_all_features
from sklearn.metrics import roc_auc_score

from aimarkerfinder.config.classify import PREDICTOR_NAMES
from aimarkerfinder.pipeline.text import format_formula


def simulate_layers(sample_count, seed, absent_rates):
    """Both layers have a linear marker, and the second a U-shaped one too. `absent_rates` is the second's, by class."""
    rng, labels = np.random.default_rng(seed), np.arange(sample_count) % 2
    values = rng.normal(size=(sample_count, 4))
    values[:, [0, 2]] += 0.6 * labels[:, None]
    values[:, 3] *= 0.5 + labels
    values[rng.random(sample_count) < np.take(absent_rates, labels), 2:] = np.nan
    return create_dataset(values, labels, layers=["rna", "rna", "protein", "protein"])


@pytest.fixture(scope="module")
def fitted():
    return fit_all_features(simulate_layers(400, 0, [0.3, 0.3]), forest_trees=50)


@pytest.mark.parametrize("predictor", PREDICTOR_NAMES)
def test_a_layer_that_mostly_the_cases_have_does_not_predict(predictor):
    rng, labels = np.random.default_rng(0), np.arange(2300) % 2
    values = rng.normal(size=(2300, 6))
    values[rng.random(2300) < np.where(labels, 0.1, 0.8), 3:] = np.nan
    dataset = create_dataset(values, labels, layers=["rna"] * 3 + ["protein"] * 3)
    model = fit_all_features(dataset.take_samples(np.arange(300)), forest_trees=50)
    probabilities = model.predict(dataset.take_samples(np.arange(300, 2300)), predictor).values[:, 1]
    is_absent = np.isnan(values[300:, 3])
    assert probabilities[is_absent].mean() == pytest.approx(probabilities[~is_absent].mean(), abs=0.02)


def test_a_sample_is_predicted_from_the_layers_that_it_has(fitted):
    dataset = simulate_layers(2000, 1, [1, 1])
    result = fitted.predict_with_flags(dataset, shared_names="different")
    assert result.is_predicted.all()
    assert all(flag.startswith("lacks the layer 'protein'") and "missing" not in flag for flag in result.flags)
    assert not (result.shift.is_significant | result.shift.is_missing_more).any()
    assert roc_auc_score(dataset.outcome.labels, result.prediction.values[:, 1]) > 0.62
    # At its mean, the U-shaped marker would say "control".
    assert result.prediction.values[:, 1].mean() == pytest.approx(0.5, abs=0.06)


def test_the_printed_formula_states_the_terms_of_an_absent_layer(fitted):
    text, dataset = format_formula(fitted), simulate_layers(1, 1, [1, 1])
    result = fitted.predict_with_flags(dataset, shared_names="different")
    expression = re.search(r'score\("1"\) = (.*)', text)[1]
    terms = [part.split(" = ") for part in re.search(r'lacks the layer "protein": (.*)', text)[1].split(", ")]
    for term, value in sorted(terms, key=lambda pair: -len(pair[0])):
        expression = expression.replace(term, value)
    score = eval(expression, {"z1": result.scaled[0, 0], "z2": result.scaled[0, 1]})
    assert score == pytest.approx(np.diff(np.log(result.prediction.values[0]))[0])
