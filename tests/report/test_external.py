from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import create_dataset, read_tsv
from scipy import stats
from sksurv.metrics import concordance_index_censored
from statsmodels.duration.hazard_regression import PHReg

from aimarkerfinder.data import StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.io.cohort_table import format_cohort_table
from aimarkerfinder.io.storage import dump_stored
from aimarkerfinder.report.collection import collect_external_data
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival
from aimarkerfinder.validation.external import score_cohort


@pytest.fixture
def write_files(cli, create_report_data):
    def split_study(study):
        """Fit to the first 40 samples. In the others, the first marker is shifted and the second often missing."""
        dataset = study.to_dataset()
        fitted = create_report_data(dataset.take_samples(np.arange(40)), is_listed=True).fitted
        new = dataset.take_samples(np.arange(40, 80))
        values = new.values * [4, 1, 1]
        values[::4, 1] = np.nan
        Path("model.json").write_bytes(content.encode() if isinstance(content := dump_stored(fitted), str) else content)
        Path("new.tsv").write_text(format_cohort_table(replace(new, values=values)))

    return split_study


@pytest.mark.parametrize(
    ("study", "metric", "phrase", "plot_title"),
    [
        (simulate(80, 3, 2), "auc", "an AUC of", "ROC curve"),
        (simulate_continuous(80, 3, 2), "r2", "an R² of", "Predicted against observed"),
        (simulate_survival(80, 3, 2), "concordance", "a concordance of", "Kaplan-Meier curves"),
    ],
)
def test_report_has_the_performance_the_shift_and_the_methods(
    cli, write_files, read_pdf_pages, study, metric, phrase, plot_title
):
    write_files(study)
    cli("predict", "model.json", "new.tsv", "--out", "out", "--performance", "performance", "--report", "report.pdf")
    first, *_ = pages = read_pdf_pages("report.pdf")
    assert f"{phrase} {read_tsv('performance').set_index('metric').value[metric]:.2f}" in first
    for expected in ("External validation", "new.tsv", "Shifted against the training cohort: 'M001'", plot_title):
        assert expected in first
    assert "25% 0%" in " ".join(pages)
    assert "nothing was refitted" in " ".join(pages)


def test_markers_and_simpler_models_are_compared_with_training(create_report_data):
    dataset = simulate_survival(240, 4, 2, 1.0).to_dataset()
    ages = (60 - 3 * np.log(dataset.outcome.times) + np.random.default_rng(0).normal(0, 5, 240)).round(-1)
    dataset = replace(dataset, design=StudyDesign(covariates={"age": list(map(str, ages))}))
    training, new = (dataset.take_samples(np.arange(start, 240, 2)) for start in (0, 1))
    trained = create_report_data(training, include=("age",), panel_rule="fixed", panel_size=3)
    fitted = trained.fitted
    result = fitted.predict_with_flags(new)
    data = collect_external_data(fitted, new, DecisionLog(), result, score_cohort(fitted, new, "formula", result), [])
    best, times, events = fitted.reference.best_marker, new.outcome.times, new.outcome.events
    row, index = trained.features.iloc[0], fitted.markers.index(best)
    assert (best, fitted.reference.effects[index, 0]) == (row.feature, pytest.approx(row.effect))
    logs = np.log(new.values[:, new.feature_ids.index(best)])
    expected = PHReg(times, np.column_stack([stats.zscore(logs, ddof=1), ages[1::2]]), events).fit().params[0]
    assert data.effects[index, 0] == pytest.approx(expected, abs=0.002)
    for model, risks in (("best_single_marker", row.effect * logs), ("included_only", ages[1::2])):
        expected = concordance_index_censored(events, times, risks)[0]
        assert data.evaluation.get_estimate("concordance", model).value == pytest.approx(expected, abs=0.002)


def test_of_several_classes_each_marker_compares_the_two_that_differed_most(create_report_data):
    labels = np.arange(120) % 3
    values = np.random.default_rng(0).normal(size=(120, 2)) + 2 * np.array([[1, 0], [0, -1], [-1, 1]])[labels]
    dataset = create_dataset(values, np.array(["a", "b", "c"])[labels])
    fitted, new = (
        create_report_data(dataset.take_samples(np.arange(60)), is_listed=True).fitted,
        dataset.take_samples(np.arange(60, 120)),
    )
    result = fitted.predict_with_flags(new)
    data = collect_external_data(fitted, new, DecisionLog(), result, score_cohort(fitted, new, "formula", result), [])
    assert fitted.reference.comparisons == [["a", "c"], ["c", "b"]]
    for effects, rows in ((fitted.reference.effects, values[:60]), (data.effects, values[60:])):
        assert effects[:, 0] == pytest.approx(
            [(rows[::3] - rows[2::3])[:, 0].mean(), (rows[2::3] - rows[1::3])[:, 1].mean()]
        )


def test_predictions_are_rounded_and_state_their_cut_off(cli, write_files):
    write_files(simulate(80, 3, 2))
    cli("predict", "model.json", "new.tsv", "--out", "out", "--threshold", 0.625)
    table = read_tsv("out")
    assert set(table.cutoff_case) == {0.625}
    assert (table.predicted == "case").tolist() == (table.p_case >= 0.625).tolist()
    assert table.p_case.tolist() == table.p_case.round(4).tolist()


@pytest.mark.parametrize(
    ("edit_table", "expected"),
    [
        (lambda table: table.drop(columns="class"), "nothing here says how well it did"),
        (lambda table: table[table["class"] == "case"], "no AUC, since"),
    ],
)
def test_report_without_two_classes_gives_no_auc(cli, write_files, read_pdf_pages, edit_table, expected):
    write_files(simulate(80, 3, 2))
    edit_table(pd.read_csv("new.tsv", sep="\t")).to_csv("new.tsv", sep="\t", index=False)
    cli("predict", "model.json", "new.tsv", "--out", "out", "--report", "report.pdf")
    text = " ".join(read_pdf_pages("report.pdf"))
    assert expected in text
    assert "an AUC of" not in text
