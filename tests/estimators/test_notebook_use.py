"""The estimators with DataFrames, AnnData, grid searches, pipelines and model files."""

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sksurv.metrics import concordance_index_censored

from aimarkerfinder import MarkerClassifier, MarkerRegressor, MarkerSelector, MarkerSurvivalModel
from aimarkerfinder.simulation import simulate, simulate_survival

FAST_SETTINGS = {"members": 8, "steps": 10, "forest_trees": 10, "kan_restarts": 1, "kan_steps": 3}


@pytest.fixture(scope="module")
def frame(study):
    return pd.DataFrame(study.values, [f"s{row}" for row in range(len(study.values))], study.features)


@pytest.fixture(scope="module")
def labels(study):
    return np.where(np.array(study.classes) == "case", 10, 2)


@pytest.fixture(scope="module")
def classifier(frame, labels):
    return MarkerClassifier(settings=FAST_SETTINGS, random_state=3).fit(frame, labels)


def test_the_survival_score_is_harrells_concordance():
    study = simulate_survival(features=20, markers=2)
    y = np.rec.fromarrays([study.outcome.events, np.ceil(study.outcome.times * 4)], names="status,months")
    model = MarkerSurvivalModel(settings=FAST_SETTINGS).fit(study.values, y)
    expected = concordance_index_censored(y.status, y.months, model.predict(study.values))[0]
    assert model.score(study.values, y) == pytest.approx(expected)
    assert cross_val_score(model, study.values, y, cv=2).min() > 0.6


def test_a_grid_search_sets_single_settings(frame, labels):
    search = GridSearchCV(MarkerClassifier(settings=FAST_SETTINGS), {"settings__log": ["no"]}, cv=2).fit(frame, labels)
    assert search.best_estimator_.get_params()["settings__log"] == "no"
    assert not search.best_estimator_.model_.scaler.is_logged.any()
    selector = MarkerSelector(settings=FAST_SETTINGS).set_params(settings__normalise="pqn")
    assert clone(selector).settings == FAST_SETTINGS | {"normalise": "pqn"}
    assert "normalise" not in FAST_SETTINGS
    with pytest.raises(ValueError, match="Did you mean 'normalise'"):
        MarkerSelector().set_params(settings__normalize="pqn")


@pytest.mark.parametrize("convert_matrix", [np.asarray, sparse.csr_matrix])
def test_an_anndata_gives_what_its_frame_gives(frame, labels, classifier, convert_matrix):
    data = anndata.AnnData(convert_matrix(frame.to_numpy()), var=pd.DataFrame(index=frame.columns))
    assert clone(classifier).fit(data, labels).formula_ == classifier.formula_
    assert np.array_equal(classifier.predict_proba(data), classifier.predict_proba(frame))


def test_new_samples_are_matched_by_name(frame, labels, classifier):
    pipeline = make_pipeline(MarkerSelector(settings=FAST_SETTINGS), LogisticRegression()).fit(frame, labels)
    for model, markers in ((classifier, classifier.markers_), (pipeline, pipeline[0].markers_)):
        for new_samples in (frame[markers], frame.iloc[:, ::-1].assign(note="text")):
            assert model.predict_proba(new_samples) == pytest.approx(model.predict_proba(frame))
        with pytest.raises(ValueError, match=f"lacks the marker.s. '{markers[0]}'"):
            model.predict(frame.drop(columns=markers[0]))


@pytest.mark.parametrize("last_step", [LogisticRegression(), MarkerClassifier(select=False)])
def test_a_pipeline_without_markers_warns_and_scores_at_chance(last_step):
    noise = simulate(samples=40, features=30, markers=0)
    pipeline = make_pipeline(MarkerSelector(significance=0.001, settings=FAST_SETTINGS), last_step)
    with pytest.warns(UserWarning, match="found no markers"):
        scores = cross_val_score(pipeline, noise.values, noise.classes, cv=2, scoring="roc_auc", error_score="raise")
    assert scores.tolist() == [0.5, 0.5]


def test_the_coefficients_give_the_log_odds(frame, classifier):
    result = classifier.predict_with_flags(frame)
    variables = dict(zip(classifier.markers_, result.scaled.T, strict=True)) | {"intercept": np.ones(len(frame))}
    terms = [eval(term.replace("^", "**"), vars(np), variables) for term in classifier.coefficients_.index]
    scores = np.column_stack(terms) @ classifier.coefficients_[["2", "10"]].to_numpy()
    probabilities = classifier.predict_proba(frame)
    assert scores[:, 1] - scores[:, 0] == pytest.approx(np.log(probabilities[:, 1] / probabilities[:, 0]))


def test_a_saved_model_predicts_the_same_in_python_and_on_the_command_line(cli, frame, classifier):
    classifier.save_model("model.json")
    loaded = MarkerClassifier.load_model("model.json")
    assert (loaded.settings, loaded.random_state, loaded.markers_) == (FAST_SETTINGS, 3, classifier.markers_)
    assert loaded.predict(frame).tolist() == classifier.predict(frame).tolist()
    frame.to_csv("new.csv", index_label="sample")
    cli("predict", "model.json", "new.csv", "--out", "predicted")
    assert read_tsv("predicted")[["p_2", "p_10"]].to_numpy() == pytest.approx(loaded.predict_proba(frame), abs=1e-3)
    with pytest.raises(ValueError, match="lacks the marker"):
        loaded.predict(frame.to_numpy())
    with pytest.raises(ValueError, match="outcome is categorical"):
        MarkerRegressor.load_model("model.json")


def test_drift_gives_no_markers_once_the_run_order_is_named():
    study, rng = simulate(samples=80, features=60, markers=0), np.random.default_rng(0)
    run_order = np.argsort(np.argsort(rng.normal(size=80) + 1.5 * (np.array(study.classes) == "case")))
    values = study.values * np.exp(np.outer(run_order / 40, rng.normal(size=60)))
    selector = MarkerSelector(settings=FAST_SETTINGS)
    assert selector.fit(values, study.classes).markers_
    assert selector.fit(values, study.classes, run_order=run_order).markers_ == []


def test_samples_that_lack_a_layer_are_fitted_and_predicted(study, frame):
    values = frame.copy()
    layers = np.where(np.arange(40) == study.planted[0], "rna", np.resize(["rna", "protein"], 40))
    values.loc[values.index[::3], layers == "protein"] = np.nan
    model = MarkerClassifier(layers=layers, settings=FAST_SETTINGS).fit(values, study.classes)
    assert model.score(values[::3], study.classes[::3]) > 0.8


@pytest.mark.parametrize("wrap", [np.asarray, lambda values: pd.DataFrame(values, copy=False), anndata.AnnData])
def test_float32_values_reach_the_pipeline_without_a_copy(study, monkeypatch, wrap):
    values = study.values.astype(np.float32)

    def raise_dataset(dataset, *arguments, **options):
        raise StopIteration(dataset)

    monkeypatch.setattr("aimarkerfinder.estimators.base.fit_pipeline", raise_dataset)
    with pytest.raises(StopIteration) as stop:
        MarkerSelector().fit(wrap(values), study.classes)
    assert np.shares_memory(stop.value.value.values, values)
