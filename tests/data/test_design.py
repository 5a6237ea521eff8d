import numpy as np

from aimarkerfinder.data import StudyDesign
from aimarkerfinder.stats.residualization import Residualizer


def test_smooth_drift_is_removed_within_each_batch():
    rows = np.arange(120)
    order, batches = rows % 60, rows // 60
    design = StudyDesign(batches=list(map(str, batches)), run_order=list(map(str, order)))
    drift = np.where(batches, np.exp(-order / 25), np.sqrt(order + 5))[:, None]
    noise = np.random.default_rng(0).normal(size=(120, 50))
    residualizer = Residualizer.from_columns(design.encode_confounders(rows, 120))
    assert residualizer.compute_residuals(drift).var() < 1e-4 * drift.var()
    assert residualizer.compute_residuals(noise).var() > 0.9 * noise.var()


def test_the_drift_terms_are_learned_from_the_training_rows():
    order, training_rows = [*map(str, range(30)), "", "500"], np.arange(30)
    encoded = StudyDesign(run_order=order).encode_confounders(training_rows, 32)
    np.testing.assert_allclose(encoded[:30], StudyDesign(run_order=order[:30]).encode_confounders(training_rows, 30))
    np.testing.assert_allclose(encoded[31], encoded[29])
    assert np.isfinite(encoded).all()
