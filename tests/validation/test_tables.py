import numpy as np
import pytest
from sklearn import metrics
from sksurv.metrics import concordance_index_censored

from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival


def average_folds(rows, compute_metric):
    return np.mean([compute_metric(fold) for _, fold in rows.groupby(["repeat", "fold"])])


def compute_class_metrics(rows):
    true, predicted = rows["class"], rows.predicted
    return {
        "auc": average_folds(rows, lambda fold: metrics.roc_auc_score(fold["class"] == "case", fold.p_case)),
        "accuracy": metrics.accuracy_score(true, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(true, predicted),
        "sensitivity": metrics.recall_score(true, predicted, pos_label="case"),
        "specificity": metrics.recall_score(true, predicted, pos_label="control"),
        "ppv": metrics.precision_score(true, predicted, pos_label="case"),
        "npv": metrics.precision_score(true, predicted, pos_label="control"),
        "brier": metrics.brier_score_loss(true == "case", rows.p_case),
    }


def compute_continuous_metrics(rows):
    expected = {
        "r2": metrics.r2_score(rows.outcome, rows.predicted),
        "rmse": metrics.root_mean_squared_error(rows.outcome, rows.predicted),
        "calibration_slope": np.polyfit(rows.predicted, rows.outcome, 1)[0],
    }
    if rows.low.notna().all():
        expected["interval_coverage"] = rows.outcome.between(rows.low, rows.high).mean()
    return expected


def compute_survival_metrics(rows):
    return {
        "concordance": average_folds(
            rows, lambda fold: concordance_index_censored(fold.event == 1, fold.time, fold.risk_score)[0]
        )
    }


@pytest.mark.parametrize(
    ("simulator", "compute_expected"),
    [
        (simulate, compute_class_metrics),
        (simulate_continuous, compute_continuous_metrics),
        (simulate_survival, compute_survival_metrics),
    ],
)
def test_every_metric_follows_from_the_held_out_table(validate, simulator, compute_expected):
    dataset = simulator(54, 30, 3, 1.5).to_dataset().take_samples(np.r_[:40, 40:54:2])
    results = validate(dataset, baselines="usual", repeats=2)
    reported, primary = results.performance.set_index(["model", "metric"]).value, results.primary_metric
    assert len(results.model_names) == 8
    for model, rows in results.held_out.groupby("model"):
        assert rows.groupby("sample").size().tolist() == [2] * 47
        expected = compute_expected(rows)
        if model != "formula":
            expected[f"{primary}_difference"] = expected[primary] - reported["formula", primary]
        assert reported[model][list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)
        if simulator is simulate:
            matrix = metrics.confusion_matrix(rows["class"], rows.predicted) / 2
            assert results.confusion.samples[results.confusion.model == model].tolist() == matrix.ravel().tolist()
    assert results.sizes["size"].max() >= 10
    assert not results.performance.note.any()


def test_the_rows_of_models_that_an_empty_panel_lacks_are_marked(validate):
    results = validate(simulate(30, 50, 0).to_dataset(), baselines="usual")
    marked = results.performance[results.performance.note.str.contains("the panel is empty")]
    assert not results.validation.markers
    assert set(marked.model) == {"formula", "kan", "forest", "tree", "logistic"}
