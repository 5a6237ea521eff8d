import random

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from aimarkerfinder import MarkerClassifier, MarkerRegressor, MarkerSelector, MarkerSurvivalModel
from aimarkerfinder.pipeline.text import format_formula
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival

FAST_SETTINGS = {"members": 8, "steps": 10, "forest_trees": 10, "kan_restarts": 1, "kan_steps": 3}


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks(
    [
        MarkerSelector(settings=FAST_SETTINGS),
        MarkerClassifier(settings=FAST_SETTINGS),
        MarkerRegressor(settings=FAST_SETTINGS),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("later_steps", [[StandardScaler(), LogisticRegression()], [MarkerClassifier(select=False)]])
def test_in_a_pipeline(study, later_steps):
    pipeline = make_pipeline(MarkerSelector(), *later_steps)
    assert cross_val_score(pipeline, study.values, study.classes, cv=3, scoring="roc_auc").mean() > 0.95


def test_a_frame_with_missing_values_and_text_labels(study):
    frame = pd.DataFrame(study.values, columns=study.features).mask(np.eye(60, 40, dtype=bool))
    selector = MarkerSelector().fit(frame, pd.Series(study.classes), groups=pd.Series(range(60)))
    assert sorted(selector.confirmed_markers_) == [study.features[column] for column in study.planted]
    assert selector.get_feature_names_out().tolist() == sorted(selector.markers_)


def test_the_estimator_gives_the_pipelines_formula(study, fitted):
    frame = pd.DataFrame(study.values, columns=study.features)
    assert MarkerClassifier().fit(frame, study.classes).formula_ == format_formula(fitted)


def test_numeric_classes_keep_their_order(study):
    labels = np.where(np.array(study.classes) == "case", 10, 2)
    assert MarkerClassifier(settings=FAST_SETTINGS).fit(study.values, labels).score(study.values, labels) > 0.9


def test_fitting_leaves_the_callers_generators_and_directory_unchanged(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def get_rng_states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before = get_rng_states()
    MarkerClassifier(select=False, settings=FAST_SETTINGS).fit(study.values[:, :17], study.classes)
    assert get_rng_states() == before
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("settings", [{"stepz": 1}, {"steps": 0}, {"steps": 1.5}, {"log": "maybe"}])
def test_bad_settings_are_refused_by_name(study, settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        MarkerSelector(settings=settings).fit(study.values, study.classes)


def get_planted_names(study):
    return {f"x{column}" for column in study.planted}


def test_the_regressor_and_the_selector_find_the_markers_of_a_continuous_outcome():
    study = simulate_continuous(samples=400, features=40, markers=2)
    values, outcome = study.values[:100], study.outcome.values[:100]
    regressor = MarkerRegressor().fit(values, outcome)
    assert get_planted_names(study) <= set(regressor.confirmed_markers_)
    assert MarkerSelector().fit(values, outcome).markers_ == regressor.markers_
    assert get_planted_names(study) <= set(MarkerSelector().fit(values, (10 * outcome).round()).markers_)
    assert regressor.score(study.values[100:], study.outcome.values[100:]) > 0.5
    low, high = regressor.predict_interval(values).T
    assert ((low < regressor.predict(values)) & (regressor.predict(values) < high)).all()


def test_the_survival_model_takes_a_structured_array():
    study = simulate_survival(features=40, markers=2)
    y = np.rec.fromarrays([study.outcome.events, study.outcome.times], names="status,months")
    model = MarkerSurvivalModel().fit(study.values, y)
    assert get_planted_names(study) <= set(model.markers_)
    assert MarkerSelector().fit(study.values, y).markers_ == model.markers_
    assert np.corrcoef(model.predict(study.values), model.predict_survival(study.values))[0, 1] < -0.9
    with pytest.raises(ValueError, match="structured array"):
        MarkerSurvivalModel().fit(study.values, study.outcome.times)


@pytest.mark.parametrize("argument", ["batches", "covariates"])
def test_a_confounder_gives_no_markers_once_it_is_named(argument):
    study = simulate(samples=80, features=60, markers=0)
    is_second_site = (np.array(study.classes) == "case") ^ (np.arange(80) % 10 < 2)
    values = study.values * np.exp(np.outer(is_second_site, np.random.default_rng(0).normal(0, 1, 60)))
    sites = np.where(is_second_site, "north", "south")
    assert MarkerSelector().fit(values, study.classes).markers_
    confounder = sites if argument == "batches" else pd.DataFrame({"site": sites})
    assert MarkerSelector().fit(values, study.classes, **{argument: confounder}).markers_ == []


def test_each_layer_is_scaled_on_its_own(study):
    values = np.hstack([np.log2(study.values[:, :20]) - 10, study.values[:, 20:]])
    model = MarkerClassifier(layers=["logged"] * 20 + ["raw"] * 20, select=False, settings=FAST_SETTINGS).fit(
        values, study.classes
    )
    assert model.model_.scaler.is_logged.tolist() == [False] * 20 + [True] * 20


def test_python_users_get_flags_and_the_shift(study):
    classifier = MarkerClassifier(settings=FAST_SETTINGS).fit(study.values, study.classes)
    values, column = simulate(samples=120, features=40, markers=3).values[60:], int(classifier.markers_[0][1:])
    values[:, column] *= 8
    values[0, column] = np.nan
    result = classifier.predict_with_flags(values)
    assert f"missing: x{column}" in result.flags[0]
    assert np.flatnonzero(result.shift.is_significant).tolist() == [0]
