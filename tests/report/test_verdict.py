import json
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from aimarkerfinder.analysis.adjustment import ColumnAdjustment
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.data.decisions import Decision, DecisionLog
from aimarkerfinder.report.cautions import list_cautions
from aimarkerfinder.report.evaluation import Evaluation
from aimarkerfinder.report.methods import write_methods
from aimarkerfinder.report.sections import create_sections
from aimarkerfinder.report.summary_json import format_summary_json
from aimarkerfinder.report.verdict import build_verdict, format_verdict_text
from aimarkerfinder.simulation import simulate


def write_verdict(data):
    return " ".join(format_verdict_text(build_verdict(data), data).split())


def list_topics(data):
    return [caution.topic for caution in list_cautions(data)]


def replace_cached(data, **values):
    changed = replace(data)
    vars(changed).update(values)
    return changed


def replace_estimates(data, estimates):
    """Return `data` with other (value, low, high) for the keys (model, metric) of `estimates`."""
    performance = data.evaluation.performance.set_index(["model", "metric"]).sort_index()
    for key, estimate in estimates.items():
        performance.loc[key, ["value", "low", "high"]] = estimate
    return replace_cached(data, evaluation=Evaluation("formula", performance.reset_index(), data.results))


@pytest.fixture(scope="module")
def data(create_report_data):
    dataset = simulate(40, 20, 2, 3).to_dataset()
    return create_report_data(dataset, is_validated=True, panel_rule="fixed", panel_size=4)


def test_tiers_are_counted_and_listed(data):
    assert "2 markers are confirmed" in write_verdict(data)
    assert list_topics(data) == []
    header, rows = data.marker_table.list_rows()
    confirmed = {row[1] for row in rows if row[header.index("confirmed")] == "yes"}
    assert confirmed == {f"M{column + 1:03}" for column in simulate(40, 20, 2, 3).planted}


def test_baselines_are_judged_by_their_paired_intervals(data):
    differences = {
        ("lasso", "auc_difference"): (0.05, 0.01, 0.09),
        ("forest_all_features", "auc_difference"): (-0.1, -0.2, -0.01),
        ("best_single_feature", "auc_difference"): (-0.02, -0.1, 0.06),
    }
    changed = replace_estimates(data, differences)
    assert re.search(r"The best alternative, lasso, reached [\d.]+, which is better", write_verdict(changed))
    assert list_topics(changed) == ["baseline"]


@pytest.mark.parametrize(
    ("metric", "estimate", "topic"),
    [("auc", (0.6, 0.45, 0.75), "chance"), ("calibration_slope", (0.5, 0.3, 0.7), "calibration")],
)
def test_weak_performance_gives_a_caution(data, metric, estimate, topic):
    assert list_topics(replace_estimates(data, {("formula", metric): estimate})) == [topic]


@pytest.mark.parametrize(
    ("is_inseparable", "has_signal", "lost_index", "expected", "topics"),
    [
        (False, True, -1, "The signal survives adjusting for 'age'", []),
        (False, True, 0, "is no longer significant", ["confounding"]),
        (False, False, 0, "The signal does not survive adjusting for 'age'", ["confounding"]),
        (True, False, 0, "can't be told apart", ["confounding"]),
    ],
)
def test_an_associated_column_is_a_caution_if_it_may_explain_a_finding(
    data, is_inseparable, has_signal, lost_index, expected, topics
):
    adjustment = ColumnAdjustment("age", 0.001, is_inseparable, has_signal, [], [data.fitted.markers[lost_index]])
    changed = replace_cached(data, column_adjustments=[adjustment])
    assert expected in write_verdict(changed)
    assert list_topics(changed) == topics


def test_a_solver_that_did_not_converge_is_a_caution(data):
    fitted = replace(data.fitted, model=replace(data.fitted.model, cautions=["Newton's method did not converge."]))
    assert list_topics(replace(data, fitted=fitted)) == ["solver"]


def test_the_verdict_keeps_to_its_words_and_always_counts_the_samples_and_names_the_filter(data, describe):
    log = DecisionLog([Decision("batches", f"column {number} " + "of many words " * 5) for number in range(8)])
    log.decide("layout", "a minor decision")
    log.decide("feature filter", "removed 12 features with a CV over 30% in the QC samples")
    log.leave_out_samples("samples without a class", ["a"])
    log.leave_out_samples("QC samples", ["b", "c"])
    changed = replace(data, description=describe(data.training_set.dataset, log))
    verdict = build_verdict(changed)
    text = " ".join([verdict.headline, *verdict.paragraphs])
    assert len(text.split()) <= 120
    for expected in ("1 sample without a class; 2 QC samples", "a CV over 30%", "an AUC of", "At the cut-off 0.5,"):
        assert expected in text
    assert all(f"column {number}" in " ".join([text, *verdict.notes]) for number in range(8))
    assert "minor" not in " ".join([text, *verdict.notes])
    assert "a CV over 30%" in write_methods(changed, create_sections(data.fitted))[0]


def test_annotations_a_confounder_and_the_decisions_reach_the_summary(create_report_data, describe):
    study = simulate(40, 20, 1, 4)
    dataset, marker = study.to_dataset(), study.features[study.planted[0]]
    ages = [str(value) for value in np.log(dataset.values[:, study.planted[0]]).round(2)]
    log = DecisionLog([Decision("batches", "none", "no column fits", "batch_column", is_certain=False)], ["Mind this."])
    data = create_report_data(
        dataset, description=describe(dataset, log, {"age": ages}, {marker: "APOE"}), threshold=0.12345
    )
    assert f"APOE ({marker})" in write_verdict(data)
    assert "Cut-off: 0.12345." in write_verdict(data)
    assert data.features.iloc[0][["feature", "gene"]].tolist() == [marker, "APOE"]
    summary = json.loads(format_summary_json(dataset, data))
    assert [Decision(**entry) for entry in summary["decisions"]] == [
        *log.decisions,
        Decision("cut-off", "0.12345", setting="threshold"),
    ]
    assert [entry["topic"] for entry in summary["cautions"]] == ["confounding", "study"]


def test_markers_that_rest_on_dilution_are_a_caution(data, monkeypatch):
    dependent, *robust = data.fitted.markers
    check = SimpleNamespace(explained_variance=0.4, dependent_markers=[dependent], robust_markers=robust)
    monkeypatch.setattr("aimarkerfinder.report.cautions.check_dilution", lambda *arguments: [check])
    assert list_topics(data) == ["dilution"]
    assert f"(PQN): '{dependent}'. Significant both ways: '{robust[0]}'" in write_verdict(data)


def test_normalization_for_a_common_factor_is_stated(create_report_data):
    dataset = simulate(40, 80, 2).to_dataset()
    diluted = replace(dataset, values=dataset.values * np.where(dataset.outcome.labels, 3, 1)[:, None])
    assert "Normalisation: PQN" in write_verdict(create_report_data(diluted))


@pytest.mark.parametrize(("classes", "is_guess"), [(("A", "B"), True), (("control", "case"), False)])
def test_own_list_small_classes_and_a_guessed_class_are_stated(create_report_data, classes, is_guess):
    text = write_verdict(create_report_data(simulate(8, 2, 1, classes=classes).to_dataset(), is_listed=True))
    for expected in ("your own list", "not validated", f"'{classes[0]}' has 4"):
        assert expected in text
    assert ("(a guess)" in text) == is_guess


def test_included_feature_without_a_further_signal_is_no_finding(create_report_data):
    study = simulate(40, 20, 1, 3)
    marker = study.features[study.planted[0]]
    text = write_verdict(create_report_data(study.to_dataset(), include=(marker,)))
    assert text.startswith("No marker adds to your 1 feature")
    assert f"There is no evidence that other features add to '{marker}'" in text
    assert "may be chance" not in text


def test_included_covariates_stay_in_the_participant_table(create_report_data):
    covariates = {"sex": ["f", "f", "m", ""] * 10, "age": [str(30 + row % 7) for row in range(40)]}
    dataset = replace(simulate(40, 20, 1, 3).to_dataset(), design=StudyDesign(covariates=covariates))
    table = create_report_data(dataset, include=("sex", "age")).participants.query("group == 'All'")
    assert table.query("variable == 'sex'").set_index("level")["count"].to_dict() == {"f": 20, "m": 10, "missing": 10}
    assert table.query("variable == 'age'")["median"].item() == 33
