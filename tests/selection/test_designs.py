"""Short runs of the benchmark of simulated designs."""

import pytest
from designs import average_measures


@pytest.mark.parametrize("design", ["classes", "continuous", "survival", "censoring", "absent_layer"])
def test_planted_markers_are_found_and_noise_gives_no_panel(design):
    measures = average_measures(design, range(8))
    assert measures["recall"] >= 0.85
    assert measures["false panel"] <= 0.25


@pytest.mark.parametrize("design", ["batch", "age", "run_order", "depth"])
def test_a_confounder_alone_gives_no_panel_and_hides_no_marker(design):
    measures = average_measures(design, range(8))
    assert measures["false panel, not adjusted"] >= 0.85
    assert measures["false panel"] <= 0.25
    assert measures["recall"] > 0.7


def test_a_subtype_gets_a_marker_beside_twenty_general_ones():
    assert average_measures("subtypes", range(8))["has a subtype marker"] == 1


def test_a_paired_effect_is_found_only_with_the_subjects():
    measures = average_measures("pairs", range(6))
    assert measures["recall"] > 0.8 > 0.2 > measures["recall, no subjects"]


def test_a_wide_layer_does_not_hide_the_marker_of_a_narrow_one():
    measures = average_measures("layers", range(8))
    assert measures["recall"] >= measures["recall, one table"] + 0.25


def test_adjusted_p_values_hold_for_skewed_features_and_rare_cases():
    assert average_measures("skewed_noise", range(40))["any adjusted p under 0.05"] <= 0.125
