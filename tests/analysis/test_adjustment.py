import numpy as np
import pytest
from helpers import create_dataset, create_training_set
from scipy import stats

from aimarkerfinder.analysis.adjustment import assess_sample_columns
from aimarkerfinder.outcomes import ContinuousOutcome

LABELS = np.arange(120) % 2
AGES = np.random.default_rng(0).normal(size=120) + 1.5 * LABELS


def assess(columns, marker_shift=0.0, outcome=LABELS):
    """Feature f0 depends on age alone, and f1 on the class by `marker_shift`."""
    values = np.random.default_rng(1).normal(size=(120, 30))
    values[:, 0] += 2 * AGES
    values[:, 1] += marker_shift * LABELS
    training_set = create_training_set(create_dataset(values, outcome))
    rows = [int(name[1:]) for name in training_set.dataset.sample_ids]
    cells = {name: [str(column[row]) for row in rows] for name, column in columns.items()}
    data, design = training_set.selection_data, training_set.dataset.design
    return assess_sample_columns(data, design, ["f0", "f1"], cells, training_set.settings)


@pytest.mark.parametrize("outcome", [LABELS, ContinuousOutcome(LABELS + np.linspace(0, 0.5, 120))])
def test_a_signal_that_age_explains_does_not_survive(outcome):
    (result,) = assess({"age": AGES}, outcome=outcome)
    assert (result.has_signal, result.surviving_markers, result.lost_markers) == (False, [], ["f0", "f1"])


@pytest.mark.parametrize("missing_count", [0, 30])
def test_a_true_marker_survives_and_a_marker_of_age_is_lost(missing_count):
    (result,) = assess({"age": [""] * missing_count + AGES[missing_count:].tolist()}, marker_shift=2)
    assert (result.has_signal, result.surviving_markers, result.lost_markers) == (True, ["f1"], ["f0"])


def test_only_associated_columns_are_assessed():
    columns = {
        "sex": np.arange(120) // 2 % 2,
        "barcode": [f"b{row}" for row in range(120)],
        "constant": ["x"] * 120,
        "empty": [""] * 120,
        "cases only": np.where(LABELS, AGES.astype(str), ""),
        "ward": np.array(["a", "b"])[LABELS],
    }
    (result,) = assess(columns)
    assert (result.column, result.is_inseparable) == ("ward", True)


def test_the_association_is_the_f_test():
    stages = np.digitize(AGES, [0, 1.5])
    (result,) = assess({"stage": np.array(["I", "II", "III"])[stages]})
    expected = stats.f_oneway(*(LABELS[stages == stage] for stage in range(3))).pvalue
    assert result.association_p_value == pytest.approx(expected, rel=1e-6)
