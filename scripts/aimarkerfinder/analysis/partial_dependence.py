"""How a predictor's scores change along each marker, averaged over the other markers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aimarkerfinder.models.calibration import center_class_scores
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.random import create_rng

POINT_COUNT = 16
BACKGROUND_ROW_COUNT = 32
# A quantile can be one sample's value, so each point is moved to a grid with this step, in SDs of the marker.
GRID_STEP = 0.1


@dataclass(frozen=True, eq=False)
class PartialDependence:
    """Scaled `points` (marker_count, point_count), and the `scores` (marker_count, point_count, output_count) there."""

    points: Float64Array
    scores: Float64Array


def compute_partial_dependence(
    compute_scores: Callable[[Float64Array], Float64Array], sampler: NoisySampler, seed: int
) -> PartialDependence:
    """Evaluate `compute_scores` along each marker, with balanced rows of `sampler` as the background."""
    background = sampler.values[sampler.draw(BACKGROUND_ROW_COUNT, create_rng(seed, "curves"))[0]]
    points = np.quantile(sampler.values, (np.arange(POINT_COUNT) + 0.5) / POINT_COUNT, axis=0).T
    steps = np.array([float(f"{GRID_STEP * sd:.1g}") or 1.0 for sd in sampler.values.std(axis=0)])[:, None]
    points = (points / steps).round() * steps
    markers = np.arange(len(points))
    rows = np.tile(background, (len(points), POINT_COUNT, 1, 1))
    rows[markers, :, :, markers] = points[:, :, None]
    scores = compute_scores(rows.reshape(-1, len(points))).reshape(*rows.shape[:3], -1).mean(axis=2)
    return PartialDependence(points, center_class_scores(scores))
