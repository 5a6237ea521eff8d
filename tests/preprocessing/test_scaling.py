from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from aimarkerfinder.config.augment import AugmentSettings
from aimarkerfinder.preprocessing import scaling
from aimarkerfinder.preprocessing.imputation import compute_row_medians
from aimarkerfinder.preprocessing.scaling import finalize_scaler, fit_scaler
from aimarkerfinder.utils.arrays import split_columns

VALUES = np.random.default_rng(0).lognormal(5, 0.8, (41, 150))
SCORES = (np.arange(41) % 2 - 0.5)[:, None]


def fit(values, is_logged=True, **settings):
    return fit_scaler(values, np.full(values.shape[1], is_logged), SCORES, AugmentSettings(**settings))


@pytest.mark.parametrize("is_logged", [True, False])
def test_scaling_agrees_with_scikit_learn(is_logged, monkeypatch):
    monkeypatch.setattr(scaling, "split_columns", partial(split_columns, cell_count=1))
    transformed = np.log(VALUES) if is_logged else VALUES
    expected = StandardScaler().fit_transform(transformed).clip(-2, 2)
    assert fit(VALUES, is_logged, clip=2).transform(VALUES) == pytest.approx(expected)
    expected = MinMaxScaler().fit_transform(transformed)
    assert fit(VALUES, is_logged, scaling="minmax").transform(VALUES) == pytest.approx(expected)


def test_fill_is_low_only_where_missing_values_follow_outcome():
    values = VALUES[:, :2] * np.exp(4 * SCORES)
    values[::4, 0] = values[1::4, 1] = np.nan
    assert fit(values).fill == pytest.approx([np.nanmin(values[:, 0]) / 2, np.nanmedian(values[:, 1])])


@pytest.mark.parametrize("scaling_name", ["z", "minmax"])
@pytest.mark.parametrize("is_logged", [True, False])
def test_final_scaler_is_close_and_holds_no_sample_value(is_logged, scaling_name):
    values, settings = VALUES[:, :10], AugmentSettings(scaling=scaling_name)
    exact = fit(values, is_logged, scaling=scaling_name)
    final = finalize_scaler(exact, values, settings)
    assert final.transform(values) == pytest.approx(exact.transform(values), abs=0.12)
    assert final.transform(final.fill[None]) == pytest.approx(final.transform(np.median(values, 0)[None]), abs=0.11)
    assert not final.find_extremes(values).any()
    stored = np.array([final.fill, final.low, final.high, final.center, final.minimum, final.maximum])
    for candidates in (values, values / 2, np.log(values)):
        assert not np.isclose(stored[:, None], candidates, rtol=1e-6, atol=0).any()


@given(arrays(float, (3, 2), elements=st.floats(allow_nan=True, allow_infinity=True)), st.booleans())
def test_any_new_value_scales_to_finite_number(values, is_logged):
    assert np.abs(fit(VALUES[:, :2], is_logged).transform(values)).max() <= 2.5 + 1e-9


@given(arrays(float, (4, 6), elements=st.floats(-1e6, 1e6) | st.just(np.nan)))
def test_row_medians_agree_with_masked_medians(values):
    expected = np.ma.median(np.ma.masked_invalid(values), axis=1).filled(np.nan)
    assert compute_row_medians(values) == pytest.approx(expected, nan_ok=True)
