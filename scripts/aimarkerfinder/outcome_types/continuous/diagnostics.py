"""Each sample's prediction, and the size of the next study."""

import numpy as np
import pandas as pd

from aimarkerfinder.outcome_types.continuous.metrics import get_observed_values
from aimarkerfinder.stats.columns import compute_group_means
from aimarkerfinder.validation.diagnostics import Diagnostics, plan_for_primary_metric
from aimarkerfinder.validation.scoring import ScoredPredictions


def describe_predictions(scored: ScoredPredictions, half_widths: list[float]) -> Diagnostics:
    """Return the tables `predicted`, with each sample's mean over the repeats, and `sample_sizes`."""
    prediction = scored.prediction
    intervals = np.full((len(prediction.values), 2), np.nan) if prediction.intervals is None else prediction.intervals
    columns = np.column_stack([get_observed_values(scored), prediction.values, intervals])
    means = compute_group_means(columns, scored.sample_indices)
    return {
        "predicted": pd.DataFrame(means, columns=["observed", "predicted", "low", "high"]),
        "sample_sizes": plan_for_primary_metric(scored, half_widths),
    }
