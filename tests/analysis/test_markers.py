"""The marker table's statistics against SciPy, scikit-learn and the simulated truth."""

import numpy as np
import pytest
from helpers import create_dataset, create_training_set, select_panel
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.duration.hazard_regression import PHReg

from aimarkerfinder.outcomes import ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.pipeline.effects import FeatureEffects
from aimarkerfinder.selection.panel import create_listed_panel

LABELS = np.arange(40) % 2


def describe_all(dataset):
    training_set = create_training_set(dataset)
    panel = create_listed_panel(training_set.settings, "", dataset.feature_ids)
    return list(FeatureEffects(training_set).describe_candidates(panel).values())


@pytest.fixture
def logs():
    return np.random.default_rng(0).normal(8, 1, (40, 12)) + np.outer(LABELS, np.linspace(-1.5, 1.5, 12))


def test_the_effects_of_two_groups(logs):
    evidence = describe_all(create_dataset(np.exp(logs), LABELS))
    shifts = logs[1::2].mean(axis=0) - logs[::2].mean(axis=0)
    assert [entry.direction for entry in evidence] == [f"higher in {int(shift > 0)}" for shift in shifts]
    assert [entry.statistics["fold_change"] for entry in evidence] == pytest.approx(np.exp(np.abs(shifts)))
    aucs = np.array([roc_auc_score(LABELS, column) for column in logs.T])
    assert [entry.statistics["single_auc"] for entry in evidence] == pytest.approx(np.maximum(aucs, 1 - aucs))
    assert stats.spearmanr([entry.importance for entry in evidence], np.abs(shifts)).statistic > 0.7


def test_logged_values_get_a_difference_and_no_ratio(logs):
    first = describe_all(create_dataset(logs, LABELS))[0]
    assert np.isnan(first.statistics["fold_change"])
    assert first.statistics["difference"] == pytest.approx(logs[::2, 0].mean() - logs[1::2, 0].mean())


@pytest.mark.parametrize("design", ["independent", "pairs", "replicates"])
def test_adjusted_p_values_are_near_sidaks_for_independent_gaussian_features(logs, design):
    subjects, p_values = None, stats.ttest_ind(logs[::2], logs[1::2]).pvalue
    if design == "pairs":
        subjects = np.arange(40) // 2
        logs += np.random.default_rng(1).normal(0, 2, (20, 12))[subjects]
        p_values = stats.ttest_rel(logs[::2], logs[1::2]).pvalue
    elif design == "replicates":
        subjects, means = np.arange(40) % 20, logs.reshape(2, 20, 12).mean(axis=0)
        p_values = stats.ttest_ind(means[::2], means[1::2]).pvalue
    adjusted = [entry.adjusted_p for entry in describe_all(create_dataset(logs, LABELS, subjects))]
    assert adjusted == pytest.approx(1 - (1 - p_values) ** 12, rel=0.5, abs=0.03)


def test_the_table_confirms_the_same_markers_as_the_panel(study):
    panel = select_panel(study.to_dataset())
    evidence = FeatureEffects(create_training_set(study.to_dataset())).describe_candidates(panel)
    assert [entry.adjusted_p for entry in evidence.values()] == [entry.adjusted_p for entry in panel.candidates]
    assert [name for name in panel.markers if evidence[name].is_confirmed] == panel.confirmed_markers != []


def test_a_near_copy_is_listed_as_a_stand_in(logs):
    logs[:, 5] = 16 - logs[:, 6] + 0.1 * logs[:, 7]
    assert describe_all(create_dataset(logs, LABELS))[6].stand_ins == {"f5": pytest.approx(-1, abs=0.02)}


def test_a_continuous_outcome_gets_spearmans_correlation(logs):
    outcome = logs[:, 0] - logs[:, 11]
    correlations = [
        entry.statistics["correlation"] for entry in describe_all(create_dataset(logs, ContinuousOutcome(outcome)))
    ]
    assert correlations == pytest.approx(stats.spearmanr(outcome, logs).statistic[0, 1:], abs=1e-9)


def test_the_hazard_ratio_of_a_u_shaped_feature_is_that_of_the_feature_itself():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 3))
    times, events = rng.exponential(np.exp(0.3 * values[:, 0] - values[:, 0] ** 2)), rng.random(200) < 0.8
    marker = describe_all(create_dataset(values, SurvivalOutcome(times, events)))[0]
    expected = PHReg(times, stats.zscore(values[:, :1], ddof=1), events).fit().params[0]
    assert marker.direction == "more extreme at high risk"
    assert np.log(marker.statistics["hazard_ratio"]) == pytest.approx(expected, abs=1e-4)
