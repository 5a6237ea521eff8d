"""Predict samples that lack a layer, by averaging the scores over the values that its markers might have.

A single fill would do for a linear term only: to a square or a tree, the mean is a value that says something, and so
the layer's absence would shift the prediction.
"""

from statistics import NormalDist

import numpy as np

from aimarkerfinder.models.formula import ORIGINS_AND_UNITS
from aimarkerfinder.models.predictor import Predictor
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

DRAW_COUNT = 16


def compute_absent_offsets(is_absent: BoolArray, scaling: str) -> Float64Array:
    """Return the deviations from its mean at which each cell that `is_absent` flags is evaluated; 0 for other cells.

    They are normal quantiles, in a fixed order of each marker's own, so that the markers are nearly uncorrelated.

    Returns
    -------
    (DRAW_COUNT, sample_count, marker_count)
        In scaled units. The first axis has length 1 if no cell is absent.
    """
    if not is_absent.any():
        return np.broadcast_to(0.0, (1, *is_absent.shape))
    quantiles = np.array([NormalDist().inv_cdf((index + 0.5) / DRAW_COUNT) for index in range(DRAW_COUNT)])
    # The stream of `RandomState` is the same in every release of NumPy, so a stored model keeps its predictions.
    orders = np.random.RandomState(0).random_sample((is_absent.shape[1], DRAW_COUNT)).argsort()
    return ORIGINS_AND_UNITS[scaling][1] / quantiles.std() * quantiles[orders].T[:, None] * is_absent


def predict_marginal_scores(
    predictor: Predictor, values: Float64Array, scaler: Scaler, offsets: Float64Array | None
) -> Float64Array:
    """Return the (sample_count, output_count) scores of normalized `values`, averaged over the scaled `offsets`."""
    scores = predictor.predict_scores(values, scaler)
    if offsets is not None and len(offsets) > 1:
        rows = np.flatnonzero(offsets[0].any(axis=1))
        scores[rows] = predictor.average_scores(scaler.transform(values[rows]) + offsets[:, rows], scaler)
    return scores
