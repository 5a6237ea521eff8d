from dataclasses import replace

import numpy as np
import pytest
from helpers import create_dataset, create_training_set
from sklearn.metrics import roc_auc_score

from aimarkerfinder.config import DEFAULT_RESOURCES
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival
from aimarkerfinder.validation.baselines import Baselines
from aimarkerfinder.validation.folds import FoldEvaluator
from aimarkerfinder.validation.results import LAYER_PREFIX
from aimarkerfinder.validation.splits import plan_jobs


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_the_size_curve_agrees_with_newtons_method(classes):
    dataset = simulate(60, 30, 4, 1.5, classes).to_dataset()
    baselines = Baselines.from_training_set(create_training_set(dataset), dataset)
    curve = baselines.predict_size_curve(np.arange(25))
    assert list(curve) == [*range(1, 13), 15, 20, 25]
    for size in (1, 6, 25):
        expected = baselines.predict_linear(np.arange(size)).prediction.values
        assert curve[size].prediction.values == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("study", "linear_name"), [(simulate_continuous(90, 20, 2), "linear"), (simulate_survival(90, 20, 2), "cox")]
)
def test_every_outcome_type_has_the_usual_baselines(validate, study, linear_name):
    results = validate(study.to_dataset(), baselines="usual")
    for name in (linear_name, "lasso", "forest_all_features", "best_single_feature"):
        assert results.get_estimate(name, results.primary_metric).value > results.chance_value + 0.05
    assert results.get_estimate("best_single_feature", f"{results.primary_metric}_difference").value < -0.03
    with pytest.raises(InputError, match="this outcome has no classes"):
        validate(study.to_dataset(), baselines="paper")


def test_the_papers_comparators_find_a_strong_signal(validate, monkeypatch):
    monkeypatch.setattr("aimarkerfinder.validation.paper_baselines.RFE_TREE_COUNT", 10)
    monkeypatch.setattr("aimarkerfinder.validation.paper_baselines.BORUTA_ITERATIONS", 10)
    results = validate(simulate(24, 4, 2, 4).to_dataset(), baselines="all")
    for name in ("rfe", "boruta", "lasso_panel_size", "svm_all_features", "tree_all_features"):
        assert results.get_estimate(name, "auc").value > 0.85
    assert results.get_estimate("lasso_panel_size", "features")[0] <= results.get_estimate("formula", "features")[0]
    assert results.sizes.query("ranking == 'rfe'")["size"].unique().tolist() == [1, 2, 3, 4]


def test_with_a_users_list_the_embedding_is_trained_and_applied_on_one_scale(quick_settings, monkeypatch):
    from aimarkerfinder.validation import folds

    trained_values, encoded_values, train_autoencoders = [], [], folds.train_autoencoders

    def record_training(training_sets, *arguments):
        trained_values.append(training_sets[0].scaled.values)
        (trained,) = train_autoencoders(training_sets, *arguments)
        return [trained._replace(encode=lambda values: encoded_values.append(values) or trained.encode(values))]

    monkeypatch.setattr(folds, "train_autoencoders", record_training)
    dataset = simulate(30, 8, 2, 3).to_dataset().sort()
    settings = quick_settings.override(baselines="paper", scaling="minmax")
    FoldEvaluator(dataset, settings, ["M001"], DEFAULT_RESOURCES).run_job(plan_jobs(dataset, settings)[0])
    assert np.array_equal(trained_values[0], encoded_values[0])
    assert (trained_values[0].min(), trained_values[0].max()) == pytest.approx((0, 1), abs=0.01)


def test_covariates_are_compared_on_the_samples_that_have_them(validate):
    rng, labels, is_known = np.random.default_rng(0), np.arange(150) % 2, np.arange(150) % 5 < 3
    ages, values = rng.normal(1.5 * labels), rng.normal(size=(150, 10)) + 1.5 * np.outer(labels, np.eye(10)[0])
    results = validate(
        create_dataset(values, labels, covariates={"age": np.where(is_known, ages.astype(str), "")}), baselines="usual"
    )
    covariates, together, formula = (
        results.get_estimate(name, "auc").value
        for name in ("covariates_only", "markers_and_covariates", "formula_complete_cases")
    )
    assert covariates == pytest.approx(roc_auc_score(labels[is_known], ages[is_known]), abs=0.02)
    assert together > covariates
    assert results.get_estimate("covariates_only", "auc_difference").value == pytest.approx(covariates - formula)
    assert "the 90 samples" in results.performance.query("model == 'covariates_only'").note.iloc[0]
    assert results.held_out.model.value_counts()["covariates_only"] == 90


def test_a_covariate_that_one_class_lacks_fails_no_fold(validate):
    dataset = simulate(30, 8, 2, 3).to_dataset()
    cells = [str(row) if row % 2 else "" for row in range(30)]
    results = validate(replace(dataset, design=replace(dataset.design, covariates={"dose": cells})), baselines="usual")
    assert "lasso" in results.model_names
    assert "covariates_only" not in results.model_names


def test_a_layer_gains_only_if_it_adds_information(validate):
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    values = rng.normal(size=(400, 15)) + np.outer(labels, np.eye(15)[0] * 1.8 + np.eye(15)[5] * 1.6)
    dataset = create_dataset(values, labels, layers=["best"] * 5 + ["second"] * 5 + ["noise"] * 5)
    performance = validate(dataset, baselines="usual").performance.set_index(["metric", "model"])
    layers = [LAYER_PREFIX + name for name in ("best", "second", "noise")]
    aucs = performance.loc["auc"].loc[layers]
    assert aucs.value.is_monotonic_decreasing
    assert aucs.low.iloc[2] < 0.5 < aucs.low.iloc[1]
    assert (performance.loc["auc_difference"].high[layers] < 0).all()
    without_second = dataset.take_features(np.r_[:5, 10:15])
    differences = validate(without_second, baselines="usual").performance.query("metric == 'auc_difference'")
    assert differences.set_index("model").high[layers[0]] >= 0
