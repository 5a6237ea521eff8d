"""The paper's selection against its table and equations, and on planted markers."""

import numpy as np
import pytest
from helpers import create_dataset

from aimarkerfinder.config import DEFAULTS, PUBLISHED, Resources
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.pipeline.fitting import fit_pipeline, fit_pipelines
from aimarkerfinder.selection import paper_rounds
from aimarkerfinder.selection.paper_scores import compute_scores, count_candidates
from aimarkerfinder.selection.size import find_knee
from aimarkerfinder.simulation import simulate, simulate_continuous, simulate_survival

# The scores of the paper's Table 1.
TABLE_1 = [3.23, 2.17, 1.95, 1.73, 1.54, 1.39, 1.38, 1.25, 1.17, 1.11, 1.11, 1.03, 0.91, 0.8, 0.79, 0.75]
TABLE_1 += [0.73, 0.71, 0.69, 0.59, 0.56, 0.53, 0.51, 0.46, 0.46, 0.46, 0.39, 0.38, 0.33, 0.25, 0.24]
QUICK = PUBLISHED.override(
    least_rows=200, steps=120, learning_rate=0.01, precision="single", scoring_trees=20, rounds=3
)
ON_CPU = Resources("cpu")


def select_panel(dataset, **settings):
    return fit_pipeline(dataset, QUICK.override(**settings), ON_CPU, select_only=True).panel


@pytest.fixture
def trained_rounds(monkeypatch):
    """The round number and the feature ids of each network after the first round's."""
    calls, train_round = [], paper_rounds._train_round

    def record_round(datasets, settings, resources, round_number):
        calls.extend((round_number, data.feature_ids) for data in datasets)
        return train_round(datasets, settings, resources, round_number)

    monkeypatch.setattr(paper_rounds, "_train_round", record_round)
    return calls


def test_table_1_gives_four_markers():
    assert find_knee(np.array(TABLE_1)) == 4


@pytest.mark.parametrize(("min_count", "expected"), [(1, 4), (4, 4), (5, 6), (9, 7)])
def test_equation_2(min_count, expected):
    # The relative drops are 0.6, 0.25, 1.0, 0.11, 0.5 and 0.2; the absolute drop is largest at the start.
    assert count_candidates(np.array([0.8, 0.5, 0.4, 0.2, 0.18, 0.12, 0.1]), min_count) == expected


@pytest.mark.parametrize(("latent_size", "factor"), [(6, 0.729), (2, 0.6561)])
def test_equation_3(latent_size, factor):
    # Alpha is (6 + 3) / 6 = 1.5; or (2 + 3) / 2, capped at 2.
    expected = np.array([3.5, 1, 0.5]) * factor
    assert compute_scores(np.array([0.7, 0.2, 0.1]), 0.81, latent_size, 2) == pytest.approx(expected)


def test_rounds_train_without_the_kept_features_and_pool_them(trained_rounds):
    study = simulate(samples=60, features=40, markers=6, shift=3)
    panel = select_panel(study.to_dataset(), panel_rule="fixed", panel_size=2)
    assert sorted(candidate.round for candidate in panel.candidates) == [1, 1, 2, 2, 3, 3]
    assert {candidate.feature for candidate in panel.candidates} == {study.features[column] for column in study.planted}
    assert panel.markers == [candidate.feature for candidate in panel.candidates[:2]]
    for round_number, feature_ids in trained_rounds:
        removed = {candidate.feature for candidate in panel.candidates if candidate.round < round_number}
        assert set(feature_ids) == set(study.features) - removed


def test_an_empty_round_is_repeated_once(trained_rounds):
    panel = select_panel(simulate(features=20).to_dataset(), least_score=100, rounds=10)
    assert (panel.verdict, panel.markers) == ("signal", [])
    assert [round_number for round_number, _ in trained_rounds] == [2]


def test_a_first_cut_without_a_high_score_is_widened(monkeypatch):
    # The scores of two features are at most 2, since their median is their mean.
    monkeypatch.setattr(paper_rounds, "count_candidates", lambda attention, min_count: 2)
    study = simulate(samples=60, features=40, markers=3, shift=3)
    panel = select_panel(study.to_dataset(), least_score=2, rounds=1)
    assert len(panel.candidates) in (4, 8, 16)
    assert panel.markers[0] in [study.features[column] for column in study.planted]
    assert select_panel(study.to_dataset(), least_score=2, rounds=1, least_candidates=1).markers == []


def test_noise_gives_no_panel_and_no_further_round(trained_rounds):
    noise = simulate(features=60, markers=0).to_dataset()
    panel = select_panel(noise)
    assert (panel.verdict, panel.markers, trained_rounds) == ("no signal", [], [])
    assert select_panel(noise, significance=1, least_score=0, rounds=1).markers


def test_the_search_ends_when_no_feature_remains():
    study = simulate(features=3, markers=3)
    assert sorted(select_panel(study.to_dataset(), least_score=0, rounds=10).markers) == study.features


def test_tables_searched_together_get_their_own_panels():
    datasets = [simulate(features=20, markers=markers, seed=markers).to_dataset() for markers in (3, 0, 2)]
    results = fit_pipelines(datasets, QUICK, Resources("cpu", 2), select_only=True)
    assert [result.panel.candidates for result in results] == [select_panel(data).candidates for data in datasets]
    assert [bool(result.panel.markers) for result in results] == [True, False, True]


@pytest.mark.parametrize(
    "settings", [QUICK, DEFAULTS.override(attention_cut="drop"), DEFAULTS.override(network="full")]
)
@pytest.mark.parametrize(
    ("create_study", "message"),
    [(simulate_continuous, "a continuous outcome"), (simulate_survival, "a survival outcome")],
)
def test_other_outcome_types_are_refused(settings, create_study, message):
    with pytest.raises(InputError, match=f"does not cover {message}. Set preset to 'robust'"):
        fit_pipeline(create_study(samples=40, features=10).to_dataset(), settings)


@pytest.mark.parametrize(
    ("settings", "message"), [({"normalise": "ratios"}, "ratios"), ({"include": ("M001",)}, "features that are always")]
)
def test_ratios_and_included_features_are_refused(settings, message):
    with pytest.raises(InputError, match=f"does not cover {message}"):
        select_panel(simulate(features=10).to_dataset(), **settings)


def test_layers_are_refused():
    layers = ["a"] * 5 + ["b"] * 5
    study = simulate(features=10)
    feature_ids = [f"{layer}:{name}" for layer, name in zip(layers, study.features, strict=True)]
    with pytest.raises(InputError, match="does not cover several layers"):
        fit_pipeline(create_dataset(study.values, np.arange(32) % 2, feature_ids=feature_ids, layers=layers), QUICK)
