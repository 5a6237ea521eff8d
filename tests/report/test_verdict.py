from dataclasses import replace

import numpy as np
import pytest
from aimarkerfinder.report.outcomes import create_sections

from aimarkerfinder.analysis.adjustment import ColumnAdjustment
from aimarkerfinder.data import Provenance, StudyDesign
from aimarkerfinder.data.decisions import Decision, DecisionLog
from aimarkerfinder.io.description import Description
from aimarkerfinder.report.data import Evaluation
from aimarkerfinder.report.verdict import build_verdict, format_verdict_text
from aimarkerfinder.simulation import simulate


def write_verdict(data):
    return " ".join(format_verdict_text(build_verdict(data, create_sections(data.fitted)), data).split())


def replace_estimates(data, estimates):
    """Return `data` with other (value, low, high) for the keys (model, metric) of `estimates`."""
    performance = data.evaluation.performance.set_index(["model", "metric"]).sort_index()
    for key, estimate in estimates.items():
        performance.loc[key, ["value", "low", "high"]] = estimate
    changed = replace(data)
    vars(changed)["evaluation"] = Evaluation("formula", performance.reset_index(), None, None)
    return changed


@pytest.fixture(scope="module")
def data(create_report_data):
    dataset = simulate(40, 20, 2, 3).to_dataset()
    return create_report_data(dataset, is_validated=True, panel_rule="fixed", panel_size=4)


def test_tiers_are_counted_and_listed(data):
    assert "2 of the markers are confirmed" in write_verdict(data)
    header, rows = data.marker_table.list_rows()
    confirmed = {row[1] for row in rows if row[header.index("confirmed")] == "yes"}
    assert confirmed == {f"M{column + 1:03}" for column in simulate(40, 20, 2, 3).planted}


def test_baselines_are_judged_by_their_paired_intervals(data):
    differences = {
        ("lasso", "auc_difference"): (0.05, 0.01, 0.09),
        ("forest_all_features", "auc_difference"): (-0.1, -0.2, -0.01),
        ("best_single_feature", "auc_difference"): (-0.02, -0.1, 0.06),
    }
    text = write_verdict(replace_estimates(data, differences))
    assert "Within the uncertainty, the best single feature may be as good as the formula." in text
    assert "Lasso did better than the formula" in text


@pytest.mark.parametrize(
    ("metric", "estimate", "caution"),
    [("auc", (0.6, 0.45, 0.75), "beats chance"), ("calibration_slope", (0.5, 0.3, 0.7), "are too extreme")],
)
def test_weak_performance_gives_a_caution(data, metric, estimate, caution):
    assert caution not in write_verdict(data)
    assert caution in write_verdict(replace_estimates(data, {("formula", metric): estimate}))


@pytest.mark.parametrize(
    ("adjustment", "expected"),
    [
        ((False, 0.001, True, ["a"], []), "the signal survives adjusting for it, and no marker loses"),
        ((False, 0.001, True, [], ["a"]), "leaves the signal, but not 'a'"),
        ((False, 0.4, False, [], ["a"]), "the signal does not survive adjusting for it (p = 0.40)"),
        ((True, np.nan, False, [], []), "can't be told apart"),
    ],
)
def test_associated_columns_are_stated(data, adjustment, expected):
    text = write_verdict(replace(data, column_adjustments=[ColumnAdjustment("age", 0.001, *adjustment)]))
    assert "'age' is associated with the outcome" in text
    assert expected in text


def test_key_decisions_annotations_and_a_confounder_reach_the_first_page(create_report_data):
    study = simulate(40, 20, 1, 4)
    dataset, marker = study.to_dataset(), study.features[study.planted[0]]
    log = DecisionLog([Decision("layout", "A minor decision."), Decision("batches", "The plates are batches.")])
    description = Description(
        layout="plain",
        input_names=[],
        sample_ids=dataset.sample_ids,
        headings=["feature", "gene"],
        annotations={name: ["APOE" if name == marker else ""] for name in dataset.feature_ids},
        sample_columns={"age": [str(value) for value in np.log(dataset.values[:, study.planted[0]]).round(2)]},
        provenance=Provenance(),
        log=log,
    )
    text = write_verdict(create_report_data(dataset, description=description))
    assert "The plates are batches." in text
    assert "A minor decision." not in text
    assert f"APOE ({marker})" in text
    assert "'age' is associated with the outcome" in text


def test_normalization_for_a_common_factor_is_stated(create_report_data):
    dataset = simulate(40, 80, 2).to_dataset()
    diluted = replace(dataset, values=dataset.values * np.where(dataset.outcome.labels, 3, 1)[:, None])
    assert "moved with the outcome in one direction" in write_verdict(create_report_data(diluted))


@pytest.mark.parametrize(("classes", "is_guess"), [(("A", "B"), True), (("control", "case"), False)])
def test_own_list_small_classes_and_a_guessed_class_are_stated(create_report_data, classes, is_guess):
    text = write_verdict(create_report_data(simulate(8, 2, 1, classes=classes).to_dataset(), is_listed=True))
    for expected in ("your own list", "not validated", f"'{classes[0]}' has 4"):
        assert expected in text
    assert ("is the class to detect is a guess" in text) == is_guess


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
