from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from depth_tables import draw_counts, draw_intensities
from helpers import create_dataset, evaluate_formula, fit_selected, read_tsv
from scipy.special import expit
from sklearn.metrics import r2_score, roc_auc_score

from aimarkerfinder.io.storage import dump_stored
from aimarkerfinder.pipeline.text import format_formula


def write_model(dataset, **settings):
    fitted = fit_selected(dataset, forest_trees=10, kan_steps=5, **settings)
    Path("model.json").write_bytes(dump_stored(fitted))
    return fitted


def write_table(dataset, path="new.tsv", has_outcome=True, **columns):
    head = {"sample": dataset.sample_ids} | (dataset.outcome.to_columns() if has_outcome else {}) | columns
    table = pd.concat([pd.DataFrame(head), pd.DataFrame(dataset.values, columns=dataset.feature_ids)], axis=1)
    table.to_csv(path, sep="\t", index=False)
    return table


def draw_cohorts(draw=draw_intensities, fold_change=1, **keywords):
    training, new = (draw(50, fold_change, 2.5, sample_count=count, **keywords) for count in (70, 40))
    return training, replace(new, sample_ids=[f"n{row}" for row in range(40)])


@pytest.fixture
def predict(cli):
    return lambda *options, **keywords: cli(
        "predict", "model.json", "new.tsv", "--out", "out.tsv", *options, **keywords
    )


def approx_rounded(expected):
    """Predictions have four decimals."""
    return pytest.approx(expected, abs=6e-5)


def read_metrics():
    return read_tsv("performance.tsv").set_index("metric").value


def test_table_with_classes_is_scored_and_contributions_sum_to_score(predict):
    training, new = draw_cohorts()
    fitted = write_model(training)
    new.values[0] = np.nan
    write_table(new)
    printed = predict("--performance", "performance.tsv", "--contributions", "parts.tsv", "--shift", "shift.tsv")
    assert "Performance on this table" in printed
    assert "Not scored, samples that can't be predicted (1): 'n0'" in printed
    predictions, parts = read_tsv("out.tsv"), read_tsv("parts.tsv")[1:]
    assert pd.isna(predictions.predicted[0])
    assert predictions.p_case[0] == pytest.approx(0.5)
    assert read_metrics().auc == pytest.approx(roc_auc_score(new.outcome.labels[1:] == 0, predictions.p_case[1:]))
    assert parts[["intercept", *fitted.markers]].sum(axis=1).tolist() == pytest.approx(parts.score.tolist(), abs=1e-5)
    assert expit(parts.score).tolist() == approx_rounded(predictions.p_case[1:].tolist())
    assert read_tsv("shift.tsv").missing.tolist() == [1 / 40] * len(fitted.markers)
    assert "only the formula" in predict("--contributions", "parts.tsv", "--classifier", "forest", fails=True)


def test_threshold_moves_classes_and_sensitivity(predict):
    training, new = draw_cohorts()
    probabilities = write_model(training).predict(new).values[:, 0]
    write_table(new)
    threshold = np.quantile(probabilities, 0.75)
    predict("--threshold", threshold, "--performance", "performance.tsv")
    predictions = read_tsv("out.tsv")
    assert (predictions.predicted == "case").tolist() == (probabilities >= threshold).tolist()
    assert read_metrics().sensitivity == 0.5
    predict("--threshold", 0.999, "--positive-class", "control")
    assert (read_tsv("out.tsv").predicted == "control").tolist() == (1 - probabilities >= 0.999).tolist()
    assert "only with --threshold" in predict("--positive-class", "case", fails=True)
    assert "between 0 and 1" in predict("--threshold", 50, fails=True)


def test_table_without_outcome_gets_empty_scores(predict):
    training, new = draw_cohorts()
    write_model(training)
    write_table(new, has_outcome=False)
    assert "no column holds" in predict("--performance", "performance.tsv", "--confusion", "confusion.tsv")
    assert read_tsv("performance.tsv").empty
    assert read_tsv("confusion.tsv").empty
    assert "'diagnosis'" in predict("--class-column", "diagnosis", fails=True)


def test_training_samples_and_later_visits_are_not_scored(predict):
    training, new = draw_cohorts()
    write_model(training)
    write_table(replace(training, values=training.values.round()))
    assert "--shared-names" in predict(fails=True)
    assert "Nothing is scored" in predict("--shared-names", "same")
    assert "Performance on this table" in predict("--shared-names", "different")
    write_table(new, patient=[f"S{row}" for row in range(60, 100)])
    predict("--confusion", "confusion.tsv", "--shared-names", "same")
    assert read_tsv("confusion.tsv").samples.sum() == 30
    predict("--confusion", "confusion.tsv", "--subject-column", "none")
    assert read_tsv("confusion.tsv").samples.sum() == 40


def test_continuous_prediction_has_interval(predict):
    training, new = draw_cohorts(kind="continuous")
    write_model(training)
    write_table(new)
    predict("--performance", "performance.tsv")
    predictions, expected = read_tsv("out.tsv"), new.outcome.values
    assert list(predictions) == ["sample", "predicted", "low", "high", "flag"]
    assert ((predictions.low < expected) & (expected < predictions.high)).mean() >= 0.85
    assert 0.7 < read_metrics().r2 == pytest.approx(r2_score(expected, predictions.predicted), abs=1e-3)
    assert "applies to classes" in predict("--threshold", 0.5, fails=True)


def test_survival_prediction_has_groups_and_probabilities(predict):
    training, new = draw_cohorts(kind="survival")
    write_model(training, horizon=2)
    write_table(new)
    predict("--performance", "performance.tsv", "--contributions", "parts.tsv")
    predictions = read_tsv("out.tsv")
    assert read_tsv("parts.tsv").score.tolist() == approx_rounded(predictions.risk_score.tolist())
    ordered = predictions.sort_values("risk_score")
    assert ordered.risk_group.unique().tolist() == ["low", "medium", "high"]
    assert ordered.survival_at_2.is_monotonic_decreasing
    assert read_metrics().concordance > 0.7


@pytest.mark.parametrize("measurement", ["counts", "intensities", "logarithms"])
def test_normalized_model_takes_profile_or_size_factor(predict, measurement):
    cohorts = draw_cohorts(draw_counts if measurement == "counts" else draw_intensities, fold_change=2)
    training, new = (replace(c, values=np.log2(c.values)) for c in cohorts) if measurement == "logarithms" else cohorts
    fitted, table = write_model(training), write_table(new)
    predict()
    expected, panel = read_tsv("out.tsv"), new.take_features(new.get_columns(fitted.markers))
    scores = evaluate_formula(format_formula(fitted), table.iloc[0], s=expected.size_factor[0])
    assert expit(scores["case"]) == approx_rounded(expected.p_case[0])
    write_table(panel)
    assert "Give the full profile" in predict(fails=True)
    columns = {"total": new.values.sum(axis=1)} if measurement == "counts" else {"size_factor": expected.size_factor}
    write_table(panel, **columns)
    predict()
    assert read_tsv("out.tsv").p_case.tolist() == pytest.approx(expected.p_case.tolist())


def test_layers_and_included_covariate_are_read_from_files(cli):
    sexes = np.where(np.arange(70) % 4 < 2, "female", "male")
    datasets = []
    for counts, intensities in zip(draw_cohorts(draw_counts), draw_cohorts(), strict=True):
        values, layers = np.hstack([counts.values, intensities.values[:, ::-1]]), ["rna"] * 150 + ["protein"] * 150
        names = [f"{layer}:f{column % 150}" for column, layer in enumerate(layers)]
        covariates = {"sex": sexes[: len(values)]}
        datasets.append(create_dataset(values, counts.outcome, None, names, covariates=covariates, layers=layers))
    fitted = write_model(datasets[0], include=("sex", "rna:f0", "protein:f149"))
    write_table(intensities.take_features(np.arange(0)), "sheet.tsv", sex=sexes[:40])
    write_table(counts, "rna.tsv", has_outcome=False)
    write_table(replace(intensities, values=intensities.values[:, ::-1]), "protein.tsv", has_outcome=False)
    command = ["predict", "model.json", "protein.tsv", "rna.tsv", "--out", "out.tsv"]
    assert "needs the covariate(s) 'sex'" in cli(*command, fails=True)
    cli(*command, "--samples", "sheet.tsv")
    predictions = read_tsv("out.tsv")
    assert predictions.p_case.tolist() == approx_rounded(fitted.predict(datasets[1]).values[:, 0])
    assert "rna:size_factor" in predictions
