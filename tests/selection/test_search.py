"""Awkward studies, and their expected panels."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, create_dataset, select_panel

from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.storage import load_stored
from aimarkerfinder.outcomes import ContinuousOutcome
from aimarkerfinder.selection.panel import Panel
from aimarkerfinder.simulation import simulate


def draw_noise(sample_count, feature_count, seed=0):
    return np.random.default_rng(seed).standard_normal((sample_count, feature_count))


def get_planted(study):
    return {study.features[column] for column in study.planted}


@pytest.mark.parametrize("seed", range(3))
def test_the_planted_markers_are_confirmed_at_the_papers_shape(seed):
    study = simulate(seed=seed)
    assert set(select_panel(study.to_dataset()).confirmed_markers) == get_planted(study)


def test_noise_with_rare_cases_gives_an_empty_panel_and_ranked_candidates():
    panels = [select_panel(create_dataset(draw_noise(60, 2000, seed), [1] * 12 + [0] * 48)) for seed in range(6)]
    empty = [panel for panel in panels if not panel.markers]
    assert len(empty) >= 5
    assert all(panel.verdict == "no signal" and len(panel.candidates) == 30 for panel in empty)


def test_a_significance_of_one_gives_a_panel_but_no_signal():
    panel = select_panel(create_dataset(draw_noise(40, 200), np.arange(40) % 2), significance=1)
    assert panel.markers
    assert (panel.verdict, panel.confirmed_markers) == ("no signal", [])


@pytest.mark.parametrize("feature_count", [1, 3])
def test_a_few_features_that_are_all_informative(feature_count):
    labels = np.arange(40) % 2
    panel = select_panel(create_dataset(draw_noise(40, feature_count) + 3 * labels[:, None], labels))
    assert len(panel.confirmed_markers) == feature_count


def test_names_stay_aligned_past_dropped_columns():
    labels, values = np.arange(40) % 2, draw_noise(40, 30)
    values[:, 10], values[:, 3], values[:, 4] = 7, np.arange(40) == 5, 10 + labels
    values[:, 11] += 4 * labels
    assert select_panel(create_dataset(values, labels)).markers == ["f11"]


def test_three_classes_of_which_one_is_small():
    labels, values = np.array([0] * 20 + [1] * 20 + [2] * 4), draw_noise(44, 50)
    values[:, 1] += 4 * (labels == 1)
    values[:, 2] += 6 * (labels == 2)
    assert set(select_panel(create_dataset(values, labels)).confirmed_markers) == {"f1", "f2"}


def test_thirty_classes_get_a_full_panel_of_informative_features():
    labels, values = np.arange(180) % 30, draw_noise(180, 100)
    values[:, :15] += 2 * draw_noise(30, 15, seed=1)[labels]
    markers = select_panel(create_dataset(values, labels)).markers
    assert len(markers) == 10
    assert set(markers) < {f"f{column}" for column in range(15)}


def test_three_against_three_is_too_few_to_test():
    labels, values = np.arange(6) % 2, draw_noise(6, 50)
    values[:, :3] += 50 * labels[:, None]
    panel = select_panel(create_dataset(values, labels))
    assert (panel.verdict, panel.confirmed_markers) == ("too few subjects to test", [])
    assert {candidate.feature for candidate in panel.candidates[:8]} >= {"f0", "f1", "f2"}


def test_a_feature_missing_throughout_one_class_is_found():
    study = simulate(samples=40, features=200, markers=0)
    study.values[::2, 17] = np.nan
    assert select_panel(study.to_dataset()).confirmed_markers[0] == study.features[17]


@pytest.mark.parametrize("is_continuous", [False, True])
def test_replicates_are_no_evidence_once_the_subjects_are_given(is_continuous):
    subjects, panel_counts = np.repeat(np.arange(16), 3), np.zeros(2)
    for seed in range(5):
        values = draw_noise(16, 200, seed)[subjects] + 0.3 * draw_noise(48, 200, 100 + seed)
        outcome = ContinuousOutcome(subjects + draw_noise(48, 1, seed)[:, 0]) if is_continuous else subjects % 2
        panel_counts += [bool(select_panel(create_dataset(values, outcome, ids)).markers) for ids in (subjects, None)]
    assert panel_counts[0] <= 1
    assert panel_counts[1] == 5


def test_identical_rows_count_as_one_subject():
    rows = np.repeat(np.arange(16), 3)
    assert not select_panel(create_dataset(draw_noise(16, 200)[rows], rows % 2)).markers


def test_a_u_shaped_marker_is_found():
    labels, values = np.arange(80) % 2, draw_noise(80, 300)
    values[:, 7] += 3 * np.tile([0, 1, 0, -1], 20)
    panel = select_panel(create_dataset(values, labels))
    assert panel.confirmed_markers == [entry.feature for entry in panel.candidates if entry.is_u_shaped] == ["f7"]


def test_the_two_sides_of_a_ratio_are_selected_together():
    labels, values = np.arange(300) % 2, draw_noise(300, 40)
    values[:, :2] += 2 * draw_noise(300, 1, seed=1) + np.outer(labels, [2.5, -0.4])
    panel = select_panel(create_dataset(values, labels))
    assert (panel.markers[:2], panel.confirmed_markers) == (["f0", "f1"], ["f0"])


@pytest.mark.parametrize("panel_rule", ["auto", "fixed"])
def test_a_panel_has_no_near_copies(panel_rule):
    labels, values = np.arange(60) % 2, draw_noise(60, 50)
    values[:, :5] = values[:, :1] + 3 * labels[:, None] + 0.05 * values[:, 1:6]
    values[:, 9] += 1.5 * labels
    markers = select_panel(create_dataset(values, labels), panel_rule=panel_rule).markers
    assert len(set(markers) & {"f0", "f1", "f2", "f3", "f4"}) == 1
    assert "f9" in markers


def test_a_strong_lone_marker_is_rarely_padded():
    sizes = [len(select_panel(simulate(60, 300, 1, 2.5, seed=seed).to_dataset()).markers) for seed in range(8)]
    assert np.median(sizes) == 1


def test_the_held_out_correlation_is_that_of_new_samples():
    """Three markers of 1.5 SD give a Mahalanobis distance D of 2.6, and r = D / sqrt(D² + 4)."""
    labels, values = np.arange(400) % 2, draw_noise(400, 200)
    values[:, :3] += 1.5 * labels[:, None]
    assert select_panel(create_dataset(values, labels)).held_out_correlation == pytest.approx(0.792, abs=0.04)


def test_the_held_out_correlation_of_noise_is_low_despite_selection():
    datasets = (create_dataset(draw_noise(60, 2000, seed), np.arange(60) % 2) for seed in range(6))
    assert np.mean([select_panel(dataset, significance=1).held_out_correlation for dataset in datasets]) < 0.2


def test_the_held_out_correlation_of_pairs_is_that_of_single_samples():
    labels, subjects = np.arange(80) % 2, np.arange(80) // 2
    values = draw_noise(80, 50) + 5 * draw_noise(40, 50, seed=1)[subjects]
    values[:, 0] += 3 * labels
    panel = select_panel(create_dataset(values, labels, subjects))
    assert panel.confirmed_markers == ["f0"]
    assert panel.held_out_correlation < 0.45


def test_shuffled_rows_and_columns_give_the_same_panel():
    dataset, rng = simulate(shift=1.8).to_dataset(), np.random.default_rng(0)
    shuffled = dataset.take_samples(rng.permutation(32)).take_features(rng.permutation(446))
    assert repr(select_panel(shuffled)) == repr(select_panel(dataset))


def test_further_panels_share_no_marker():
    study = simulate(samples=60, features=100, markers=6, shift=3)
    panel = select_panel(study.to_dataset(), panels=3, panel_size=3)
    first, second, third = ({entry.feature for entry in panel.candidates if entry.panel == n} for n in (1, 2, 3))
    assert first | second == get_planted(study)
    assert (len(first), len(second), len(third)) == (3, 3, 0)


def test_the_fixed_rule_gives_its_size_and_the_knee_the_markers(study):
    assert len(select_panel(study.to_dataset(), panel_rule="fixed", panel_size=7).markers) == 7
    knee_markers = select_panel(study.to_dataset(), panel_rule="knee").markers
    assert set(knee_markers[:3]) == get_planted(study)
    assert len(knee_markers) <= 5


def test_only_a_panel_of_this_release_is_repeatable(study):
    assert select_panel(study.to_dataset()).is_repeatable
    assert not load_stored(ROOT / "tests/stored/v1/panel.json", Panel).is_repeatable


def test_an_included_feature_comes_first_and_makes_its_proxies_redundant():
    labels, values = np.arange(200) % 2, draw_noise(200, 60)
    values[:, 0] += 2 * labels
    values[:, 1:20] = values[:, :1] + 0.5 * values[:, 1:20]
    values[:, 30] += 1.2 * labels
    panel = select_panel(create_dataset(values, labels), include=("f50", "f0"), panel_size=1)
    assert (panel.markers, panel.confirmed_markers) == (["f50", "f0", "f30"], ["f0", "f30"])


def test_nothing_is_added_to_an_included_feature_that_explains_the_signal():
    labels, values = np.arange(100) % 2, draw_noise(100, 60)
    values[:, :20] += values[:, 59:] + 2 * labels[:, None]
    values[:, 59] += 2 * labels
    panel = select_panel(create_dataset(values, labels), include=("f59",))
    assert (panel.markers, panel.verdict) == (["f59"], "no signal")
    assert np.isnan(panel.held_out_correlation)


def test_the_held_out_correlation_beside_an_included_feature_is_partial():
    values = draw_noise(400, 30)
    outcome = ContinuousOutcome(3 * values[:, 0] + values[:, 1] + draw_noise(400, 1, seed=1)[:, 0])
    panel = select_panel(create_dataset(values, outcome), include=("f0",))
    assert panel.held_out_correlation == pytest.approx(np.sqrt(0.5), abs=0.06)


def test_a_lone_marker_gets_a_reference_in_a_ratio_panel():
    study = simulate(80, 50, 1, 3)
    dataset = replace(study.to_dataset(), values=study.values * np.exp(2 * draw_noise(80, 1)))
    markers = select_panel(dataset, normalise="ratios").markers
    assert len(markers) >= 2
    assert {markers[0]} == get_planted(study)


def test_a_ratio_panel_pairs_a_marker_with_the_feature_that_shares_its_noise():
    labels, logs = np.arange(200) % 2, draw_noise(200, 40)
    logs[:, :2] = 0.4 * logs[:, :2] + draw_noise(200, 1, seed=1)
    logs[:, 0] += 1.5 * labels
    assert select_panel(create_dataset(np.exp(8 + logs), labels), normalise="ratios").markers[:2] == ["f0", "f1"]


def test_an_included_covariate_is_a_marker_and_its_correlates_are_not():
    labels, values = np.arange(120) % 2, draw_noise(120, 60)
    ages = draw_noise(120, 1, seed=1)[:, 0] + 2 * labels
    values[:, :20] += ages[:, None]
    values[:, 30] += 2 * labels
    panel = select_panel(create_dataset(values, labels, covariates={"age": ages}), include=("age",), panel_size=1)
    assert (panel.markers, panel.verdict) == (["age", "f30"], "signal")


def test_correlates_of_an_included_feature_with_a_non_linear_effect_are_no_signal():
    p_values = []
    for seed in range(8):
        values = draw_noise(80, 60, seed)
        values[:, 1:20] += 1.5 * values[:, :1]
        outcome = ContinuousOutcome(values[:, 0] - values[:, 0] ** 2 + draw_noise(80, 1, 100 + seed)[:, 0])
        p_values.append(select_panel(create_dataset(values, outcome), include=("f0",), steps=1).p_value)
    assert np.median(p_values) > 0.1


def test_the_visits_of_one_subject_are_refused():
    dataset = create_dataset(draw_noise(20, 5), ContinuousOutcome(np.arange(20.0)), subjects=[0] * 20)
    with pytest.raises(InputError, match="subject"):
        select_panel(dataset)
