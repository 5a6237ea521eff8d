import numpy as np
import pytest

from aimarkerfinder.analysis.cutoffs import count_at_thresholds


def test_rates_and_net_benefit_match_a_worked_example():
    # Of 902 patients, 87 are positive. At a threshold of 10 %, 65 of those and 225 others are called.
    group_sizes = [65, 22, 225, 590]
    probabilities, is_positive = np.repeat([0.1, 0.05, 0.3, 0.09], group_sizes), np.arange(902) < 87
    counts = count_at_thresholds(probabilities, is_positive, np.ones(902), np.array([0.1, 0.5]))
    model, treat_all = counts.compute_net_benefits()
    assert model == pytest.approx([65 / 902 - 225 / 902 / 9, 0])
    assert treat_all == pytest.approx([87 / 902 - 815 / 902 / 9, (87 - 815) / 902])
    assert (counts.sensitivity[0], counts.specificity[0]) == pytest.approx((65 / 87, 590 / 815))
    assert counts.ppv == pytest.approx([65 / 290, np.nan], nan_ok=True)
    assert counts.npv == pytest.approx([590 / 612, 815 / 902])
