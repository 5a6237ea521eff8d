from dataclasses import replace

import numpy as np
import pytest
from depth_tables import MARKERS, draw_amounts, draw_counts, draw_intensities
from helpers import create_dataset, create_training_set, select_panel
from scipy import stats

from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import Provenance
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.pipeline.fitting import fit_pipelines
from aimarkerfinder.preprocessing.common_factor import measure_common_factor
from aimarkerfinder.preprocessing.descriptions import describe_normalization

MEASUREMENTS = {
    "intensities": lambda amounts, rng: 1e3 * amounts,
    "log10": lambda amounts, rng: np.log10(1e3 * amounts),
    "log ratios": lambda amounts, rng: np.log(amounts / amounts.mean(axis=0)),
    "Ct values": lambda amounts, rng: 35 - np.log2(amounts),
    "small amounts": lambda amounts, rng: amounts ** np.array(0.5) / 5,
    "background subtracted": lambda amounts, rng: amounts + rng.normal(0, 2, amounts.shape),
    "missing under a limit": lambda amounts, rng: np.where(amounts < 25, np.nan, amounts),
    "zero under a limit": lambda amounts, rng: np.where(amounts < 25, 0, amounts),
    "counts": lambda amounts, rng: rng.poisson(amounts / 8),
    "estimated counts": lambda amounts, rng: rng.poisson(amounts / 3) * rng.uniform(0.95, 1.05, amounts.shape),
    "ln(count + 1)": lambda amounts, rng: np.log1p(rng.poisson(amounts / 3)),
}


def draw_measured(measurement, seed, **keywords):
    amounts, outcome = draw_amounts(seed, fold_change=2.5, **keywords)
    return create_dataset(MEASUREMENTS[measurement](amounts, np.random.default_rng(seed)), outcome)


def test_p_value_equals_anova_of_median_log_ratios():
    logs, classes = np.random.default_rng(0).normal(size=(30, 21)), np.arange(30) % 3
    dataset, factors = create_dataset(logs, classes), np.median(logs - logs.mean(axis=0), axis=1)
    factor = measure_common_factor(logs, dataset.outcome.scores, dataset.structure, within_subjects=True)
    assert factor.p_value == pytest.approx(stats.f_oneway(*(factors[classes == label] for label in range(3))).pvalue)


@pytest.mark.parametrize("measurement", MEASUREMENTS)
def test_common_factor_gives_no_markers_and_hides_none(measurement):
    assert sum(bool(select_panel(draw_measured(measurement, seed)).markers) for seed in range(40, 44)) <= 1
    assert set(MARKERS) <= set(select_panel(draw_measured(measurement, 44, marker_fold_change=3)).markers)


@pytest.mark.parametrize("kind", ["continuous", "survival"])
@pytest.mark.parametrize("measurement", ["intensities", "counts"])
def test_common_factor_gives_no_markers_for_other_outcomes(measurement, kind):
    assert sum(bool(select_panel(draw_measured(measurement, seed, kind=kind)).markers) for seed in range(4)) <= 1
    assert select_panel(draw_measured(measurement, 0, kind=kind), normalise="none").markers


@pytest.mark.parametrize("feature_count", [25, 150])
def test_tables_without_common_factor_are_rarely_normalized(feature_count):
    datasets = [draw_intensities(seed, marker_fold_change=3, feature_count=feature_count) for seed in range(60)]
    count = sum(bool(create_training_set(dataset).preprocessors[0].normalizer) for dataset in datasets)
    assert count <= (0 if feature_count == 25 else 6)


def test_broad_uneven_effects_are_not_normalized():
    amounts, classes = draw_amounts(8, sample_count=200)
    amounts[classes == "case"] *= np.random.default_rng(8).lognormal(0.15, 0.2, 150)
    assert create_training_set(create_dataset(amounts, classes)).preprocessors[0].normalizer is None


@pytest.mark.parametrize("feature_count", [35, 150])
def test_dominant_feature_makes_no_other_feature_significant(feature_count):
    amounts, classes = draw_amounts(9, feature_count=feature_count)
    amounts[:, 4], amounts[:, -2:] = amounts.sum(axis=1) * np.where(classes == "case", 4, 1), 1
    training_set = create_training_set(create_dataset(np.random.default_rng(9).poisson(amounts), classes))
    values, is_case = training_set.selection_data.values, training_set.dataset.outcome.labels == 0
    p_values = stats.ttest_ind(values[is_case], values[~is_case]).pvalue
    assert np.array(training_set.dataset.feature_ids)[p_values < 1e-4].tolist() == ["f4"]
    assert "abundant features dominate" in describe_normalization(training_set.preprocessors[0])


def test_factor_explained_by_batches_is_not_normalized():
    amounts, classes = draw_amounts(10)
    batches = (classes == "case") ^ (np.arange(48) < 10)
    amounts[batches] *= 4
    assert create_training_set(create_dataset(amounts, classes)).preprocessors[0].common_factor
    assert not create_training_set(create_dataset(amounts, classes, batches=batches)).preprocessors[0].common_factor


def test_targeted_panel_stops_cohort_but_not_fold():
    dataset = draw_intensities(11, fold_change=2.5, feature_count=18)
    with pytest.raises(InputError, match=r"set normalise to 'pqn'.*'none'"):
        select_panel(dataset)
    assert select_panel(dataset, normalise="none").markers
    assert not select_panel(dataset, normalise="pqn").markers
    (fold,) = fit_pipelines([dataset], DEFAULTS, select_only=True)
    assert not fold.panel.markers


def test_decision_is_not_frozen_into_settings():
    diluted = create_training_set(draw_intensities(12, fold_change=2))
    assert diluted.settings == DEFAULTS
    assert "100% of the features moved with the outcome" in describe_normalization(diluted.preprocessors[0])


def test_each_layer_is_decided_alone():
    blocks = [draw_counts(13).values, draw_intensities(14, 2).values, np.log2(draw_intensities(15).values)]
    dataset = create_dataset(np.hstack(blocks), draw_counts(13).outcome, layers=np.repeat(list("cba"), 150).tolist())
    training_set = create_training_set(dataset)
    decisions = [
        (item.normalizer and item.normalizer.method, item.scaler.is_logged[0]) for item in training_set.preprocessors
    ]
    assert decisions == [(None, False), ("pqn", True), ("total", True)]
    columns = np.arange(len(training_set.dataset.feature_ids))
    expected = dataset.sort().values[:, dataset.sort().get_columns(training_set.dataset.feature_ids)]
    assert training_set.get_raw_values(columns) == pytest.approx(expected)


def test_layer_declared_as_logged_is_never_logged():
    dataset = draw_intensities(16)
    assert create_training_set(dataset).scaler.is_logged.all()
    assert not create_training_set(replace(dataset, provenance=Provenance(logged_layers=[""]))).scaler.is_logged.any()
