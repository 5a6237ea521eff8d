"""The marker table's statistics against SciPy, scikit-learn and the simulated truth."""

import numpy as np
import pytest
from helpers import create_dataset, create_training_set, select_panel
from scipy import stats
from sklearn.metrics import roc_auc_score

from aimarkerfinder.outcomes import ContinuousOutcome
from aimarkerfinder.pipeline.select import describe_candidates
from aimarkerfinder.selection.panel import create_listed_panel
from aimarkerfinder.simulation import simulate_survival

LABELS = np.arange(40) % 2


def describe_all(dataset):
    training_set = create_training_set(dataset)
    panel = create_listed_panel(training_set.settings, "", dataset.feature_ids)
    return list(describe_candidates(training_set, panel).values())


@pytest.fixture
def logs():
    return np.random.default_rng(0).normal(8, 1, (40, 12)) + np.outer(LABELS, np.linspace(-1.5, 1.5, 12))


def test_the_effects_of_two_groups(logs):
    evidence = describe_all(create_dataset(np.exp(logs), LABELS))
    shifts = logs[1::2].mean(axis=0) - logs[::2].mean(axis=0)
    assert [entry.ranking[0] for entry in evidence] == [str(int(shift > 0)) for shift in shifts]
    assert [entry.fold_change for entry in evidence] == pytest.approx(np.exp(np.abs(shifts)))
    aucs = np.array([roc_auc_score(LABELS, column) for column in logs.T])
    assert [entry.auc for entry in evidence] == pytest.approx(np.maximum(aucs, 1 - aucs))
    assert stats.spearmanr([entry.importance for entry in evidence], np.abs(shifts)).statistic > 0.7


def test_logged_values_get_a_difference_and_no_ratio(logs):
    first = describe_all(create_dataset(logs, LABELS))[0]
    assert np.isnan(first.fold_change)
    assert first.difference == pytest.approx(logs[::2, 0].mean() - logs[1::2, 0].mean())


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
    assert adjusted == pytest.approx(1 - (1 - p_values) ** 12, rel=0.4, abs=0.03)


def test_the_table_confirms_the_same_markers_as_the_panel(study):
    panel = select_panel(study.to_dataset())
    evidence = describe_candidates(create_training_set(study.to_dataset()), panel)
    assert [entry.adjusted_p for entry in evidence.values()] == [entry.adjusted_p for entry in panel.candidates]
    assert [name for name in panel.markers if evidence[name].is_confirmed] == panel.confirmed_markers != []


def test_a_near_copy_is_listed_as_a_stand_in(logs):
    logs[:, 5] = 16 - logs[:, 6] + 0.1 * logs[:, 7]
    assert describe_all(create_dataset(logs, LABELS))[6].stand_ins == {"f5": pytest.approx(-1, abs=0.02)}


def test_a_continuous_outcome_gets_spearmans_correlation(logs):
    outcome = logs[:, 0] - logs[:, 11]
    correlations = [entry.correlation for entry in describe_all(create_dataset(logs, ContinuousOutcome(outcome)))]
    assert correlations == pytest.approx(stats.spearmanr(outcome, logs).statistic[0, 1:], abs=0.005)


def test_a_survival_outcome_gets_the_hazard_ratio_per_sd():
    study = simulate_survival(samples=1000, features=3, markers=1, effect=0.7)
    marker = describe_all(study.to_dataset())[study.planted[0]]
    assert np.log(marker.hazard_ratio) == pytest.approx(0.7 * np.sign(marker.correlation), abs=0.1)
