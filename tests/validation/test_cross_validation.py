from dataclasses import replace

import numpy as np
import pytest
from helpers import create_dataset
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from aimarkerfinder.config import DEFAULT_RESOURCES, Resources
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.storage import dump_stored
from aimarkerfinder.pipeline.fitting import fit_pipeline
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival
from aimarkerfinder.validation import cross_validation
from aimarkerfinder.validation.cross_validation import run_shard
from aimarkerfinder.validation.folds import FoldEvaluator
from aimarkerfinder.validation.merging import merge_shards
from aimarkerfinder.validation.splits import FoldJob

SIMULATORS = [simulate, simulate_continuous, simulate_survival]


def get_primary_value(results):
    return results.get_estimate("formula", results.primary_metric).value


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_nothing_is_learned_from_held_out_samples(quick_settings, simulator):
    dataset, test_rows = simulator(50, 20, 2).to_dataset(), np.arange(10)

    def run_fold(scale, outcome_rows):
        factors = np.r_[1, np.full(9, scale), np.ones(40)]
        design = StudyDesign(covariates={"age": list(map(str, factors * (np.arange(50) % 7)))})
        layered = replace(
            dataset, values=dataset.values * factors[:, None], design=design, feature_layers=list("ab" * 10)
        )
        evaluator = FoldEvaluator(
            layered, quick_settings.override(baselines="usual", significance=1), None, DEFAULT_RESOURCES
        )
        return evaluator.run_job(FoldJob(0, 0, dataset.outcome.take(outcome_rows), test_rows)).models

    original, altered = run_fold(1, np.arange(50)), run_fold(1000, np.r_[21:31, 10:50])
    assert {"lasso", "covariates_only", "layer:a"} < original.keys()
    for name, model in original.items():
        assert model.prediction.values[0] == pytest.approx(altered[name].prediction.values[0], abs=1e-12)


@pytest.mark.parametrize("replicate_count", [1, 3])
def test_noise_gives_chance_where_selecting_before_the_split_does_not(validate, replicate_count):
    aucs, leaky_aucs = [], []
    for seed in range(6):
        rng, subjects = np.random.default_rng(seed), np.repeat(np.arange(30), replicate_count)
        values = rng.normal(size=(30, 300))[subjects] + 0.3 * rng.normal(size=(len(subjects), 300))
        aucs.append(get_primary_value(validate(create_dataset(values, subjects % 2, subjects))))
        selected = SelectKBest(k=10).fit_transform(values, subjects % 2)
        leaky_aucs.append(cross_val_score(LogisticRegression(), selected, subjects % 2, scoring="roc_auc").mean())
    assert 0.36 < np.mean(aucs) < 0.62
    assert np.mean(leaky_aucs) > 0.8


@pytest.mark.parametrize(
    ("simulator", "low", "high"), [(simulate_continuous, -0.4, 0.03), (simulate_survival, 0.44, 0.56)]
)
def test_noise_gives_chance_for_other_outcome_types(validate, simulator, low, high):
    values = [get_primary_value(validate(simulator(80, 100, 0, seed=seed).to_dataset())) for seed in range(5)]
    assert low < np.mean(values) < high


def test_a_small_class_and_a_nearly_constant_feature_fail_no_fold(validate):
    labels = np.array([0] * 12 + [1] * 12 + [2] * 4)
    values = np.random.default_rng(0).normal(size=(28, 10)) + 5 * np.eye(3, 10)[labels]
    values[:, 5] = np.arange(28) == 3
    results = validate(create_dataset(values, labels), baselines="usual", folds=5)
    assert results.fold_count == 4
    assert get_primary_value(results) > 0.95
    assert {"sensitivity:2", "auc:0 vs 1", "auc:1 vs 2"} < set(results.performance.metric)


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_the_permutation_test_detects_a_signal(validate, simulator):
    results = validate(simulator(45, 10, 2, 3).to_dataset(), permutations=9)
    assert np.mean(results.validation.permuted_scores) < results.chance_value + 0.1
    assert results.get_estimate("formula", "permutation_p").value == 0.1


def test_the_permutation_test_detects_a_u_shaped_marker(validate):
    values = np.random.default_rng(0).normal(size=(80, 10))
    values[:, 0] += np.tile([0, 4, 0, -4], 20)
    results = validate(create_dataset(values, np.arange(80) % 2), permutations=9)
    assert results.get_estimate("formula", "permutation_p").value == 0.1


def test_correlated_weak_markers_share_the_folds(validate):
    rng, labels = np.random.default_rng(0), np.arange(80) % 2
    values = rng.normal(size=(80, 100))
    values[:, :10] = 0.5 * values[:, :10] + (0.85 * rng.normal(size=80) + labels)[:, None]
    frequencies = validate(create_dataset(values, labels), panel_size=4, significance=1, folds=5).frequencies
    assert sum(0 < frequencies.get(f"f{column}", 0) < 1 for column in range(10)) >= 3


def test_all_folds_have_the_horizon_of_the_final_model(quick_settings, monkeypatch):
    dataset, horizons = simulate_survival(40, 10, 2).to_dataset(), set()
    fitted, evaluate_fold = fit_pipeline(dataset, quick_settings).fitted, FoldEvaluator.evaluate_fold

    def record_horizon(evaluator, trained):
        horizons.add(trained.result.fitted.model.link.horizon)
        return evaluate_fold(evaluator, trained)

    monkeypatch.setattr(FoldEvaluator, "evaluate_fold", record_horizon)
    run_shard(dataset, fitted, fitted.settings, DEFAULT_RESOURCES)
    assert horizons == {fitted.model.link.horizon}


def test_results_are_independent_of_parts_processes_and_batches(quick_settings, monkeypatch):
    dataset = simulate(30, 12, 2).to_dataset()
    fitted = fit_pipeline(dataset, quick_settings.override(baselines="usual", permutations=1)).fitted

    def run_parts(part_count, thread_count):
        resources, numbers = Resources("cpu", thread_count), range(part_count, 0, -1)
        shards = [run_shard(dataset, fitted, fitted.settings, resources, (number, part_count)) for number in numbers]
        return dump_stored(merge_shards(dataset, fitted, shards))

    expected = run_parts(1, 1)
    assert run_parts(7, 1) == run_parts(1, 2) == expected
    monkeypatch.setattr(cross_validation, "count_batched_folds", lambda *_: 2)
    assert run_parts(1, 2) == expected


def test_a_job_with_too_little_memory_is_refused_before_any_fold(quick_settings, study, fitted, monkeypatch):
    monkeypatch.delattr(FoldEvaluator, "run_job")
    with pytest.raises(InputError, match="Give the job more memory"):
        run_shard(study.to_dataset(), fitted, quick_settings, Resources("cpu", 2, 100 * 2**20))


def test_each_site_is_held_out_and_one_with_a_single_class_is_named(validate):
    dataset = simulate(48, 10, 2, 3).to_dataset()
    sites = ["east" if row < 20 else "west" if row < 40 or row % 2 else "north" for row in range(48)]
    results = validate(replace(dataset, design=StudyDesign(batches=sites)), hold_out="batches", repeats=3)
    held_out = results.held_out.query("model == 'formula'").set_index("sample")
    assert held_out.batch[dataset.sample_ids].tolist() == sites
    aucs = results.batches.query("metric == 'auc'").set_index("batch")
    assert aucs.samples.to_dict() == {"east": 20, "north": 4, "west": 24}
    assert (np.isnan(aucs.value.north), aucs.note.north) == (True, "only class 'control'")
    assert get_primary_value(results) == pytest.approx(aucs.value.mean())
    assert results.get_estimate("batch:north", "specificity").value >= 0.75


def test_a_site_that_holds_nearly_all_of_a_class_cannot_be_held_out(validate):
    dataset = simulate(30, 10, 2).to_dataset()
    with pytest.raises(InputError, match="there are no batches"):
        validate(dataset, hold_out="batches")
    sites = ["b" if row < 2 or row % 4 == 0 else "a" for row in range(30)]
    with pytest.raises(InputError, match="without batch 'a' and its subjects, too few subjects of class 'case'"):
        validate(replace(dataset, design=StudyDesign(batches=sites)), hold_out="batches")
