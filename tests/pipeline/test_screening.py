"""A large table is screened in blocks. The limits are lowered here, so that the same table can be fitted both ways."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from depth_tables import MARKERS, draw_counts
from helpers import create_dataset, create_training_set, select_panel

from aimarkerfinder.config import DEFAULT_RESOURCES, DEFAULTS, Resources
from aimarkerfinder.data import dataset as dataset_module
from aimarkerfinder.data.dataset import DatasetView
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.cohort_table import format_cohort_table, read_cohort_table
from aimarkerfinder.io.storage import dump_stored, load_stored
from aimarkerfinder.pipeline import screening, training_set
from aimarkerfinder.pipeline.augment import TrainingSet, build_training_set
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.selection.signal import detect_signal
from aimarkerfinder.validation.cross_validation import run_shard

ROWS = np.arange(80)
CLASSES = ROWS % 2
QUICK = DEFAULTS.override(forest_trees=10, kan_restarts=1, kan_steps=2, repeats=1, folds=3)


@pytest.fixture
def enable_screen(monkeypatch):
    def lower_limits():
        monkeypatch.setattr(screening, "MAX_UNSCREENED_CELL_COUNT", 1)
        monkeypatch.setattr(screening, "SCREENED_CELL_COUNT", 1)
        monkeypatch.setattr(training_set, "SOURCE_BLOCK_CELL_COUNT", 40_000)
        monkeypatch.setattr(dataset_module, "MIN_FLOAT32_CELL_COUNT", 100_000)

    return lower_limits


def draw_table(seed=0, shift=1.5, has_layers=False):
    """`f0` and `f1` are shifted, `f2` is U-shaped, `f3` is undetected in cases, and `f10` to `f14` are constant."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(size=(len(ROWS), 3000))
    logs[:, :2] += shift * CLASSES[:, None]
    logs[:, 2] = np.where(CLASSES * shift > 0, rng.choice([-3, 3], len(ROWS)), 0) + logs[:, 2] / 2
    values = np.exp(5 + logs).round(2)
    values[:, 1000:][rng.random((len(ROWS), 2000)) < 0.1] = np.nan
    values[rng.random(len(ROWS)) < shift / 2 * CLASSES, 3] = np.nan
    values[:, 10:15] = 7
    if has_layers:
        values[::5, 2000:] = np.nan
    layers = ["rna"] * 2000 + ["protein"] * 1000 if has_layers else None
    return create_dataset(values, CLASSES, layers=layers, covariates={"site": np.repeat(list("abcd"), 20)})


@pytest.mark.parametrize(("has_layers", "include"), [(False, ()), (True, ("site", "f2999"))])
def test_the_screen_changes_neither_the_markers_nor_their_p_values(enable_screen, has_layers, include):
    expected = select_panel(draw_table(has_layers=has_layers), include=include)
    enable_screen()
    actual = select_panel(draw_table(has_layers=has_layers), include=include)
    assert {"f0", "f1", "f2", "f3"} <= set(actual.markers) & set(expected.markers)
    p_values = [{item.feature: item.adjusted_p for item in panel.candidates} for panel in (expected, actual)]
    shared = sorted(p_values[0].keys() & p_values[1].keys())
    assert [p_values[1][name] for name in shared] == pytest.approx([p_values[0][name] for name in shared], abs=0.06)


def test_screened_noise_has_the_p_value_of_the_whole_table(enable_screen):
    def compute_p_values():
        tables = (create_training_set(draw_table(seed, shift=0)).selection_data for seed in range(3))
        return [detect_signal(table, DEFAULTS).result.p_value for table in tables]

    expected = compute_p_values()
    enable_screen()
    assert compute_p_values() == pytest.approx(expected, abs=0.1)


def test_the_blocks_are_the_unscreened_training_set(enable_screen):
    whole = create_training_set(draw_table(has_layers=True))
    enable_screen()
    screened = create_training_set(draw_table(has_layers=True))
    assert len(screened.dataset.feature_ids) < 400
    assert screened.total_feature_count == len(whole.dataset.feature_ids) == 2995
    assert {reason: sorted(names) for reason, names in screened.dropped_features.items()} == whole.dropped_features
    names = []
    for block, is_logged in screened.iter_blocks():
        names += block.feature_ids
        columns = whole.dataset.get_columns(block.feature_ids)
        np.testing.assert_allclose(block.values, whole.dataset.values[:, columns], rtol=1e-6)
        np.testing.assert_array_equal(block.is_absent, whole.dataset.is_absent[:, columns])
        np.testing.assert_array_equal(is_logged, whole.scaler.is_logged[columns])
    assert sorted(names) == sorted(whole.dataset.feature_ids)


def test_counts_are_normalized_by_the_total_of_all_features(enable_screen):
    enable_screen()
    dataset = draw_counts(5, 2, 3, feature_count=5000)
    # Whole blocks have no usable feature.
    dataset.values[:, 3000:] = 0
    result = fit_pipeline(dataset, DEFAULTS, select_only=True)
    totals = dataset.sort().values.sum(axis=1)
    assert result.training_set.size_factors[:, 0] == pytest.approx(totals / np.median(totals), rel=0.05)
    assert set(MARKERS) <= set(result.panel.markers)


def test_a_fold_does_not_see_its_held_out_samples(enable_screen):
    enable_screen()
    dataset = draw_table().sort()
    values = dataset.values.copy()
    values[60:] = 1e4 * dataset.outcome.labels[60:, None]
    first, second = (
        build_training_set(replace(DatasetView.from_dataset(item), rows=ROWS[:60]), DEFAULTS).scaled
        for item in (dataset, replace(dataset, values=values))
    )
    assert first.feature_ids == second.feature_ids
    np.testing.assert_array_equal(first.values, second.values)


def test_listed_features_and_layers_are_validated_beyond_the_screen(enable_screen):
    enable_screen()
    dataset = draw_table(has_layers=True)
    listed = ["f0", *create_training_set(dataset).omitted.feature_ids[:2]]
    for features in (listed, None):
        fitted = fit_pipeline(dataset, QUICK, listed_features=features).fitted
        folds = run_shard(dataset, fitted, QUICK, DEFAULT_RESOURCES, is_chosen_elsewhere=True).folds
        assert all(fold.markers == listed if features else fold.models["layer:protein"].feature_count for fold in folds)


def test_the_files_of_the_steps_restore_a_large_table(enable_screen, tmp_path):
    enable_screen()
    dataset = draw_table()
    dataset.values[0, :5] = np.pi, -1e-30, 3e30, 0, 16_777_217
    (tmp_path / "cohort").write_text(format_cohort_table(dataset))
    restored = read_cohort_table(tmp_path / "cohort")
    assert restored.values.dtype == np.float32
    np.testing.assert_array_equal(restored.values, dataset.values.astype(np.float32))
    assert restored.fingerprint == dataset.fingerprint
    assert "\t7.0\t" in (tmp_path / "cohort").read_text()

    expected = create_training_set(draw_table())
    (tmp_path / "training_set").write_bytes(dump_stored(expected))
    actual = load_stored(tmp_path / "training_set", TrainingSet)
    p_values = [detect_signal(item.selection_data, DEFAULTS).result.adjusted_p_values for item in (actual, expected)]
    np.testing.assert_allclose(*p_values, atol=0.002)


def test_a_fold_does_not_copy_the_table(enable_screen):
    enable_screen()
    dataset = create_dataset(np.random.default_rng(0).normal(size=(400, 20_000)), np.arange(400) % 2).sort()
    create_training_set(draw_table())
    tracemalloc.start()
    build_training_set(replace(DatasetView.from_dataset(dataset), rows=np.arange(320)), DEFAULTS)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < dataset.values.nbytes / 3


def test_a_table_beyond_the_memory_of_the_job_is_refused():
    with pytest.raises(InputError, match="analysing this table needs about"):
        fit_pipeline(draw_table(), DEFAULTS, Resources(memory_bytes=2**20))
