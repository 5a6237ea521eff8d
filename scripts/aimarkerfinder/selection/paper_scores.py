"""One round of the paper's selection: the cut in attention (equation 2) and the forest's scores (equation 3)."""

import numpy as np

from aimarkerfinder.config import Settings
from aimarkerfinder.models.forest import grow_trees
from aimarkerfinder.models.weighting import compute_fitting_weights
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.stats.splitting import split_inner_folds
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.random import create_rng


def count_candidates(attention: Float64Array, min_count: int) -> int:
    """Apply equation 2: count the features up to and including the one after the largest relative drop.

    Parameters
    ----------
    attention : (feature_count,)
        In descending order.
    min_count
        Drops that would keep fewer features are ignored.
    """
    min_count = max(min_count, 2)
    if len(attention) <= min_count:
        return len(attention)
    drops = (attention[:-1] - attention[1:]) / np.maximum(attention[1:], np.finfo(float).tiny)
    return min_count + int(drops[min_count - 2 :].argmax())


def compute_scores(importances: Float64Array, accuracy: float, latent_size: int, max_alpha: float) -> Float64Array:
    """Divide `importances` (candidate_count,) by their median, and multiply by `accuracy` ** alpha (equation 3)."""
    median = np.median(importances) or np.min(importances, where=importances > 0, initial=1)
    return importances / median * accuracy ** min((latent_size + len(importances)) / latent_size, max_alpha)


def compute_forest_accuracy(data: ScaledData, settings: Settings) -> float:
    """Cross-validate a forest within the training set. This is a score for selection, not a performance."""
    accuracies, labels = [], data.outcome.strata
    for is_test in split_inner_folds(labels, data.structure, settings.seed):
        train, test_values = data.take_samples(np.flatnonzero(~is_test)), data.values[is_test].astype(np.float32)
        weights, rng = compute_fitting_weights(train.outcome, train.structure), create_rng(settings.seed, "forest")
        trees = grow_trees(train.values, train.outcome, weights, settings.select.scoring_trees, rng)
        predicted = np.mean([tree.predict(test_values) for tree in trees], axis=0).argmax(axis=1)
        accuracies.append(np.mean(predicted == labels[is_test]))
    return float(np.mean(accuracies))
