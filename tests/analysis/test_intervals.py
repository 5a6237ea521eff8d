import numpy as np
import pytest

from aimarkerfinder.analysis.intervals import compute_auc_limits


def compute_limits(auc, is_cross_validated):
    counts = np.array([[16.0]])
    return np.ravel(compute_auc_limits(np.array([auc]), counts, counts, is_cross_validated))


@pytest.mark.parametrize("auc", [0.2, 0.5, 0.9])
def test_the_limits_solve_newcombes_equation(auc):
    limits = compute_limits(auc, False)
    variances = limits * (1 - limits) * (1 + 15 * ((1 - limits) / (2 - limits) + limits / (1 + limits))) / 256
    assert limits + np.array([1.96, -1.96]) * np.sqrt(variances) == pytest.approx([auc, auc], abs=1e-4)


def test_cross_validation_widens_the_interval_except_under_perfect_separation():
    assert np.ptp(compute_limits(0.7, True)) > 1.25 * np.ptp(compute_limits(0.7, False))
    assert compute_limits(1.0, True) == pytest.approx(compute_limits(1.0, False))
    assert compute_limits(1.0, True) == pytest.approx([0.87, 1], abs=0.01)
