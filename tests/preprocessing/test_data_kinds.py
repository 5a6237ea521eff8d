import numpy as np
import pytest
from scipy import stats

from aimarkerfinder.preprocessing.data_kinds import (
    MIN_SKEWNESS_FOR_LOG,
    detect_count_log_base,
    detect_data_kind,
    is_linear_scale,
    is_skewed,
)

RNG = np.random.default_rng(31)
AMOUNTS = RNG.lognormal(3, 1.5, 120) * RNG.lognormal(0, 0.6, (30, 120))
COUNTS = RNG.poisson(AMOUNTS).astype(float)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (COUNTS, "counts"),
        (np.where(RNG.random(COUNTS.shape) < 0.05, np.nan, COUNTS), "counts"),
        (COUNTS + (COUNTS > 0) * (np.arange(120) % 2) * RNG.random(COUNTS.shape), "counts"),
        (np.column_stack([COUNTS, RNG.normal(26, 3, 30)]), "counts"),
        (np.tile(COUNTS + 10, 2), "counts"),
        (AMOUNTS / AMOUNTS.sum(axis=1, keepdims=True), "proportions"),
        (100 * AMOUNTS / AMOUNTS.sum(axis=1, keepdims=True), "proportions"),
        (AMOUNTS, "other"),
        (AMOUNTS.round(1), "other"),
        (COUNTS[:, :40] + 4, "other"),
        ((1e4 * AMOUNTS).round(), "other"),
        (COUNTS % 3, "other"),
    ],
)
def test_data_kind_is_detected_from_values(values, expected):
    assert detect_data_kind(values) == expected


def test_only_amounts_are_on_linear_scale():
    assert is_linear_scale(AMOUNTS)
    assert is_linear_scale(AMOUNTS / AMOUNTS.max())
    assert not is_linear_scale(np.log2(COUNTS + 1))
    assert not is_linear_scale(AMOUNTS - 5)


@pytest.mark.parametrize("base", [2, np.e, 10])
def test_base_of_logged_counts_is_recovered(base):
    assert detect_count_log_base((np.log1p(COUNTS) / np.log(base)).round(3)) == base
    assert detect_count_log_base(np.log1p(AMOUNTS * (COUNTS > 0)) / np.log(base)) is None


@pytest.mark.parametrize("log_sd", np.linspace(0.05, 0.5, 8))
def test_skewness_agrees_with_scipy(log_sd):
    rng = np.random.default_rng(2)
    values = np.where(rng.random((40, 25)) < 0.1, np.nan, rng.lognormal(0, log_sd, (40, 25)))
    assert is_skewed(values) == (np.median(stats.skew(values, nan_policy="omit")) > MIN_SKEWNESS_FOR_LOG)
