"""The workbook's calculator, recalculated by LibreOffice. Without LibreOffice these tests fail."""

import io
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from helpers import create_dataset

from aimarkerfinder.data import StudyDesign
from aimarkerfinder.outcome_types.survival.link import RISK_GROUP_NAMES
from aimarkerfinder.outcomes import ContinuousOutcome
from aimarkerfinder.report.sections import create_sections
from aimarkerfinder.report.workbook import build_workbook
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival

SAMPLE_COUNT = 8
CASE_NAMES = ["classes", "curves", "ratios", "logged ratios", "logged pqn", "continuous", "survival"]


def create_cases():
    """Return each case's dataset and settings. Every feature is a marker."""
    normal = np.random.default_rng(0).normal(size=(300, 3))
    curved = create_dataset(np.exp(normal), np.abs(normal[:, 0] - normal[:, 1]) + normal[:, 2] / 3 > 1.2)
    binary, continuous = simulate(40, 4, 2).to_dataset(), simulate_continuous(60, 3, 2).to_dataset()
    logged = replace(binary, values=np.log(binary.values) - 6)
    skewed = ContinuousOutcome(np.exp((continuous.outcome.values - 50) / 6))
    return {
        "classes": (simulate(36, 4, 4, 3, ("control", "=A1", "b")).to_dataset(), {}),
        "curves": (curved, {"normalise": "total", "prevalence": 0.2, "threshold": 0.4, "kan_restarts": 4}),
        "ratios": (binary, {"normalise": "ratios"}),
        "logged ratios": (logged, {"normalise": "ratios"}),
        "logged pqn": (logged, {"normalise": "pqn"}),
        "continuous": (replace(continuous, outcome=skewed), {}),
        "survival": (simulate_survival(60, 3, 2).to_dataset(), {}),
    }


def create_new_samples(dataset):
    new = dataset.take_samples(np.arange(SAMPLE_COUNT))
    values = 1.01 * new.values
    values[0, 0], values[1, 1], values[2, 2] = np.nan, 0, 1e4
    return replace(new, values=values, design=StudyDesign())


def find_rows(sheet):
    """Return the first row for each text in column A."""
    return {row[0].value: row for row in reversed(list(sheet))}


@pytest.fixture(scope="module")
def recalculated(create_report_data, tmp_path_factory):
    """For each case: its data, its new samples, and the rows of a recalculated calculator per sample."""
    directory, cases = tmp_path_factory.mktemp("calculator"), {}
    for name, (dataset, settings) in create_cases().items():
        data, new = create_report_data(dataset, is_listed=True, **settings), create_new_samples(dataset)
        content = build_workbook(data, ["Headline"], create_sections(data.fitted))
        book, size_factors = (
            openpyxl.load_workbook(io.BytesIO(content)),
            data.fitted.preprocessors[0].compute_size_factors(new),
        )
        for index, values in enumerate(new.values):
            (sheet := book.copy_worksheet(book["Calculator"])).title = f"sample {index}"
            rows = find_rows(sheet)
            for marker, value in zip(new.feature_ids, values, strict=True):
                rows[marker][1].value = None if np.isnan(value) else value
            if "Size factor s" in rows and settings["normalise"] != "ratios":
                rows["Size factor s"][1].value = size_factors[index]
        book.save(directory / f"{name}.xlsx")
        cases[name] = data, new
    profile = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", directory / "recalculated"]
    subprocess.run([*command, *directory.glob("*.xlsx")], check=True, capture_output=True, timeout=600)
    books = {name: openpyxl.load_workbook(directory / f"recalculated/{name}.xlsx", data_only=True) for name in cases}
    return {
        name: (*case, [find_rows(books[name][f"sample {index}"]) for index in range(SAMPLE_COUNT)], books[name])
        for name, case in cases.items()
    }


def read_column(sheets, label, column=1):
    return [rows[label][column].value for rows in sheets]


@pytest.mark.parametrize("name", CASE_NAMES[:5])
def test_classes_equal_those_of_predict(recalculated, name):
    data, new, sheets, _ = recalculated[name]
    class_names = data.fitted.model.link.class_names
    for predictor in ("formula", "tree"):
        labels = data.fitted.predict(new, predictor).labels
        assert read_column(sheets, f"Class by the {predictor}") == [class_names[label] for label in labels]
    for class_name, probabilities in zip(class_names, data.fitted.predict(new).values.T, strict=True):
        assert read_column(sheets, class_name, 2) == pytest.approx(probabilities)


def test_cases_cover_curves_and_additive_size_factors(recalculated):
    assert {term.shape for term in recalculated["curves"][0].fitted.model.predictors.formula.terms} != {"linear"}
    assert recalculated["logged ratios"][0].fitted.preprocessors[0].normalizer.is_additive
    assert recalculated["continuous"][0].fitted.model.link.transform.is_logged


def test_continuous_predictions_equal_those_of_predict(recalculated):
    data, new, sheets, _ = recalculated["continuous"]
    for predictor in ("formula", "tree"):
        expected = data.fitted.predict(new, predictor).values[:, 0]
        assert read_column(sheets, f"Prediction by the {predictor}") == pytest.approx(expected)
    for limit, expected in zip(("from", "to"), data.fitted.predict(new).intervals.T, strict=True):
        assert read_column(sheets, f"Prediction interval, {limit}") == pytest.approx(expected)


def test_survival_predictions_equal_those_of_predict(recalculated):
    data, new, sheets, _ = recalculated["survival"]
    for predictor in ("formula", "tree"):
        expected = data.fitted.predict(new, predictor).values[:, 0]
        assert read_column(sheets, f"Risk score by the {predictor}") == pytest.approx(expected)
    prediction = data.fitted.predict(new)
    assert read_column(sheets, "Risk group") == [RISK_GROUP_NAMES[label] for label in prediction.labels]
    label = f"Probability of no event until {data.fitted.model.link.horizon:g}"
    assert read_column(sheets, label) == pytest.approx(prediction.survival_probabilities)


@pytest.mark.parametrize(("name", "score_label"), [("curves", "True"), ("ratios", "case"), ("survival", "Risk score")])
def test_contributions_sum_to_the_score(recalculated, name, score_label):
    data, _, sheets, _ = recalculated[name]
    parts = [read_column(sheets, label, 4) for label in (*data.fitted.markers, "Intercept")]
    assert np.sum(parts, axis=0) == pytest.approx(read_column(sheets, score_label))


def test_contributions_sheet_has_the_scores_of_predict(recalculated):
    data, _, _, book = recalculated["survival"]
    dataset = create_cases()["survival"][0]
    scores = {row[0]: row[-1] for row in book["Contributions"].iter_rows(min_row=2, values_only=True)}
    expected = data.fitted.predict(dataset).values[:, 0]
    assert [scores[name] for name in dataset.sample_ids] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", CASE_NAMES)
def test_empty_calculator_predicts_nothing(recalculated, name):
    assert not recalculated[name][3]["Calculator"]["B3"].value
