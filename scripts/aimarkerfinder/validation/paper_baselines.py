"""The classifiers and selectors that the paper compares. They need classes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from aimarkerfinder.config import Resources
from aimarkerfinder.models.forest import compute_importances
from aimarkerfinder.models.kan import Kan
from aimarkerfinder.models.linear import create_loss
from aimarkerfinder.models.tree_fitting import fit_tree
from aimarkerfinder.models.weighting import compute_overlap_weights
from aimarkerfinder.preprocessing.augmentation import NoisySampler
from aimarkerfinder.stats.splitting import split_inner_folds
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.utils.random import create_rng
from aimarkerfinder.validation.baselines import Baselines
from aimarkerfinder.validation.results import FoldPrediction

RFE_TREE_COUNT = 50
RFE_MIN_HALVING_SIZE = 64
MAX_KAN_FEATURES = 1000
BORUTA_ITERATIONS = 50
BORUTA_DEPTH = 5


def predict_kan(baselines: Baselines, resources: Resources) -> dict[str, FoldPrediction]:
    """Fit a KAN to all features, unless there are more than `MAX_KAN_FEATURES`."""
    from aimarkerfinder.nn.kan_training import train_kan

    train, settings = baselines.train.impute_from_donors(baselines.settings.seed), baselines.settings
    if len(train.feature_ids) > MAX_KAN_FEATURES:
        return {}
    sampler = NoisySampler.fit(train.values, train.outcome.balance_groups, settings.augment)
    loss = create_loss(train.outcome, compute_overlap_weights(train.outcome, train.structure))
    # No formula is read from this network, so it needs no sparsity penalty.
    kan_settings = replace(settings.classify, kan_sparsity=0)
    kan = Kan(train_kan(sampler, train.outcome, loss, kan_settings, settings.seed, resources))
    return {"kan_all_features": baselines.predict_with(kan, baselines.all_columns)}


def predict_tree_and_svms(
    baselines: Baselines, encode: Callable[[Float64Array], Float64Array]
) -> dict[str, FoldPrediction]:
    """Fit a tree and a linear SVM to all features, and that SVM to the embedding that `encode` gives."""
    from sklearn.svm import SVC

    train, settings, columns = baselines.train, baselines.settings, baselines.all_columns
    tree = fit_tree(train.impute_from_donors(settings.seed), baselines.scaler, settings.classify, settings.seed)
    predictions, test_values = (
        {"tree_all_features": baselines.predict_with(tree, columns)},
        baselines.scale_test(columns),
    )
    for name, train_columns, test_columns in (
        ("svm_all_features", train.values, test_values),
        ("svm_embedding", encode(train.values), encode(test_values)),
    ):
        margins = SVC(kernel="linear").fit(train_columns, train.outcome.strata).decision_function(test_columns)
        # Not calibrated: these scores only rank and classify as the margins do.
        scores = np.column_stack([np.zeros(len(margins)), margins]) if margins.ndim == 1 else margins
        predictions[name] = baselines.convert_scores(scores, len(columns), is_balanced=False)
    return predictions


def predict_rfe(baselines: Baselines) -> tuple[FoldPrediction, dict[int, FoldPrediction]]:
    """Run recursive elimination with a forest: at the size that does best in inner folds, and at every size."""
    train, curve = baselines.train, _compute_elimination_curve(baselines)
    labels, correct_weights = train.outcome.strata, np.zeros(len(curve))
    for is_test in split_inner_folds(labels, train.structure, baselines.settings.seed):
        test_values = baselines.scaler.inverse_transform(train.values[is_test])
        inner_train, is_absent = train.take_samples(np.flatnonzero(~is_test)), train.is_absent[is_test]
        inner = replace(baselines, train=inner_train, test_values=test_values, is_test_absent=is_absent)
        is_correct = [item.prediction.labels == labels[is_test] for item in _compute_elimination_curve(inner).values()]
        correct_weights += np.array(is_correct) @ train.structure.weights[is_test]
    return list(curve.values())[correct_weights.argmax()], curve


def predict_boruta(baselines: Baselines) -> FoldPrediction:
    """Fit a forest to the features that Boruta confirms."""
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestClassifier

    forest, train = RandomForestClassifier(max_depth=BORUTA_DEPTH, class_weight="balanced"), baselines.train
    search = BorutaPy(forest, n_estimators="auto", max_iter=BORUTA_ITERATIONS, random_state=baselines.settings.seed)
    return baselines.predict_forest(np.flatnonzero(search.fit(train.values, train.outcome.strata).support_))


def compute_next_size(size: int) -> int:
    """Return the size after `size` in recursive elimination: halve to `RFE_MIN_HALVING_SIZE`, then drop a quarter.

    The sizes are a fixed sequence, so that folds with different numbers of usable features share them.
    """
    next_size = 2 ** size.bit_length() * RFE_MIN_HALVING_SIZE
    while next_size >= size:
        next_size = next_size // 2 if next_size > RFE_MIN_HALVING_SIZE else next_size * 3 // 4
    return next_size


def _compute_elimination_curve(baselines: Baselines) -> dict[int, FoldPrediction]:
    train, rng = baselines.train, create_rng(baselines.settings.seed, "rfe")
    columns, curve = baselines.all_columns, {}
    while len(columns):
        curve[len(columns)] = baselines.predict_forest(columns, RFE_TREE_COUNT)
        importances = compute_importances(
            train.values[:, columns], train.outcome, train.structure.weights, RFE_TREE_COUNT, rng
        )
        columns = np.sort(columns[np.argsort(-importances, kind="stable")[: compute_next_size(len(columns))]])
    return dict(sorted(curve.items()))
