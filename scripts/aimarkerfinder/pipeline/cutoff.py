"""The probability threshold that meets a target specificity or sensitivity on new samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.models.links import ClassLink
from aimarkerfinder.pipeline.fitted import FittedPipeline
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.utils.formatting import round_significant

MIN_PROBABILITY = 1e-12
RELATIVE_ROUNDING_TOLERANCE = 1e-3


def apply_target_threshold(
    fitted: FittedPipeline, dataset: Dataset, inner_fits: Sequence[FittedPipeline], test_masks: BoolArray
) -> FittedPipeline:
    """Return `fitted` with the threshold that met its target on the held-out samples of inner folds.

    A model's own training samples are better separated than new ones, so they can't set the threshold. Each inner
    model has a scale of its own, so the threshold is carried over in SDs of a model's training log odds.

    Parameters
    ----------
    inner_fits
        The pipeline, fitted to `dataset` without the samples in each row of `test_masks` (fold_count, sample_count).
    """
    link, settings = fitted.model.link, fitted.settings.classify
    assert isinstance(link, ClassLink)
    held_out = np.empty(len(dataset.sample_ids))
    for inner, is_test in zip(inner_fits, test_masks, strict=True):
        log_odds = _compute_log_odds(inner, dataset, link.positive_index)
        held_out[is_test] = (log_odds[is_test] - log_odds[~is_test].mean()) / (log_odds[~is_test].std() or 1.0)
    is_positive = dataset.get_outcome().levels == link.positive_index
    # Weibull's plotting positions make the expected rate on new samples equal to the quantile.
    if settings.target_specificity:
        cutoff = np.quantile(held_out[~is_positive], settings.target_specificity, method="weibull")
    else:
        cutoff = np.quantile(held_out[is_positive], 1 - settings.target_sensitivity, method="weibull")
    log_odds = _compute_log_odds(fitted, dataset, link.positive_index)
    threshold_log_odds = log_odds.mean() + cutoff * log_odds.std()
    threshold = float(np.clip((1 + np.tanh(threshold_log_odds / 2)) / 2, MIN_PROBABILITY, 1 - MIN_PROBABILITY))
    tolerance = RELATIVE_ROUNDING_TOLERANCE * min(log_odds.std(), 1) * threshold * (1 - threshold)
    threshold = round_significant(threshold, tolerance)
    return replace(fitted, model=replace(fitted.model, link=replace(link, threshold=threshold)))


def _compute_log_odds(fitted: FittedPipeline, dataset: Dataset, positive_index: int) -> Float64Array:
    probabilities = fitted.predict(dataset).values.clip(np.finfo(float).tiny)
    return np.log(probabilities[:, positive_index]) - np.log(
        np.delete(probabilities, positive_index, axis=1).sum(axis=1)
    )
