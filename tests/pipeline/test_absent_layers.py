"""A sample informs the layers that it has, and that it lacks one is never a marker."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import create_dataset, create_training_set, fit_selected, select_panel
from sklearn.metrics import roc_auc_score

from aimarkerfinder.config.classify import PREDICTOR_NAMES
from aimarkerfinder.io.cohort_table import format_cohort_table, read_cohort_table

LAYERS = ["a"] * 30 + ["b"] * 30
FEATURE_IDS = [f"{layer}:{column}" for column, layer in enumerate(LAYERS)]
MEASUREMENTS = {
    "intensities": lambda logs, rng: np.exp(4 + logs),
    "missing under a limit": lambda logs, rng: np.where(logs < -0.5, np.nan, np.exp(4 + logs)),
    "counts": lambda logs, rng: rng.poisson(np.exp(logs + 3 - np.arange(60) % 6)),
}


def draw_study(seed, shifts=(0, 0), sample_count=120, measurement="intensities", fractions=(0.2, 0.9)):
    """The first feature of each layer has one of `shifts`. `fractions` of the controls and cases have the layer b."""
    rng, classes = np.random.default_rng(seed), np.arange(sample_count) % 2
    logs = rng.normal(size=(sample_count, len(LAYERS)))
    logs[:, [0, 30]] += np.outer(classes, shifts)
    values = MEASUREMENTS[measurement](logs, rng).astype(float)
    values[rng.random(sample_count) > np.array(fractions)[classes], 30:] = np.nan
    return create_dataset(values, classes, feature_ids=FEATURE_IDS, layers=LAYERS)


@pytest.mark.parametrize("measurement", MEASUREMENTS)
def test_a_layer_that_mostly_the_cases_have_gives_no_markers(measurement):
    assert sum(bool(select_panel(draw_study(seed, measurement=measurement)).markers) for seed in range(6)) <= 1
    assert select_panel(draw_study(6, (1.3, 0), measurement=measurement)).markers[0] == "a:0"


def test_no_model_learns_who_has_the_layer():
    fitted = fit_selected(draw_study(0), significance=1, include=("b:31", "b:32"), forest_trees=50)
    new = draw_study(1, sample_count=2000)
    for name in PREDICTOR_NAMES:
        assert roc_auc_score(new.outcome.labels, fitted.predict(new, name).values[:, 1]) < 0.6, name


@pytest.mark.parametrize("measurement", MEASUREMENTS)
def test_a_layer_is_preprocessed_as_if_only_its_samples_existed(measurement):
    dataset = draw_study(2, (1, 1), measurement=measurement)
    alone = dataset.take_samples(np.flatnonzero(dataset.has_layer[:, 1])).take_features(np.arange(30, 60))
    actual, expected = create_training_set(dataset), create_training_set(alone)
    rows = [actual.dataset.sample_ids.index(name) for name in expected.dataset.sample_ids]
    values = actual.scaled.values[:, actual.dataset.get_columns(expected.dataset.feature_ids)]
    np.testing.assert_allclose(values[rows], expected.scaled.values, atol=1e-9)
    np.testing.assert_allclose(np.delete(values, rows, axis=0), 0, atol=1e-9)


def test_a_layer_that_only_the_cases_have_is_left_out():
    training_set = create_training_set(draw_study(3, fractions=(0, 0.8)))
    assert training_set.dataset.layer_names == ["a"]
    assert list(training_set.dropped_features.values()) == [sorted(FEATURE_IDS[30:])]


def test_a_sample_whose_only_marker_is_missing_keeps_its_layer():
    dataset = draw_study(4, measurement="missing under a limit")
    markers = dataset.take_features(np.array([0, 30]))
    assert np.isnan(markers.values[dataset.has_layer]).any()
    np.testing.assert_array_equal(markers.has_layer, dataset.has_layer)
    np.testing.assert_array_equal(markers.take_samples(np.array([5, 2])).has_layer, dataset.has_layer[[5, 2]])


def test_the_cohort_table_lists_the_layers_and_the_run_order_of_each_sample(tmp_path):
    dataset = draw_study(5)
    dataset = replace(dataset, design=replace(dataset.design, run_order=["", *map(str, range(119))]))
    (path := tmp_path / "cohort").write_text(format_cohort_table(dataset))
    cells = [line.split("\t")[3] for line in path.read_text().splitlines()]
    assert cells == ["layers", *np.where(np.isnan(dataset.values[:, -1]), "a", "a:b")]
    assert read_cohort_table(path).design == dataset.design
