"""Residuals against least squares."""

import numpy as np
import pytest

from aimarkerfinder.stats.residualization import Residualizer


def test_residuals_are_those_of_a_regression_on_blocks_and_collinear_covariates():
    rng, blocks = np.random.default_rng(0), np.arange(30) // 10
    values, ages = rng.normal(size=(30, 4)), rng.normal(size=(30, 1))
    residualizer, design = Residualizer.from_columns(np.c_[ages, 2 * ages], blocks), np.c_[np.eye(3)[blocks], ages]
    assert residualizer.rank == 3
    assert residualizer.compute_residuals(values) == pytest.approx(values - design @ np.linalg.lstsq(design, values)[0])
    assert not residualizer.compute_residuals(3 * ages + blocks[:, None]).any()
