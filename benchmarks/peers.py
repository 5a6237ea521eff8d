"""The methods that the benchmarks compare with: R's cv.glmnet, and ridge regression on the ten best features."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from cohort_splits import Split
from scipy.stats import skew
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.utils.class_weight import compute_sample_weight

from aimarkerfinder.outcomes import SurvivalOutcome

INNER_FOLD_COUNT = 5
TOP_FEATURE_COUNT = 10
MIN_SKEWNESS_FOR_LOG = 0.5


class Fit(NamedTuple):
    """A method's `predictions` for the test rows, its number of features, and the CPU time of its selection."""

    predictions: np.ndarray
    size: int
    seconds: float = np.nan


def fit_peers(splits: list[Split]) -> dict[str, list[Fit]]:
    """Fit each peer to each of one cohort's `splits`."""
    tables = [standardize_split(split) for split in splits]
    return fit_glmnet(splits, tables) | {"top10": list(map(_fit_top_features, splits, tables))}


def standardize_split(split: Split) -> np.ndarray:
    """Log each non-negative, skewed layer, fill in medians and z-score, all fitted to the training rows."""
    layers, blocks = np.array(split.layers or [""] * split.values.shape[1]), []
    for layer in np.unique(layers):
        values = split.values.to_numpy()[:, layers == layer]
        values = values[:, np.fmax.reduce(values[~split.is_test]) > np.fmin.reduce(values[~split.is_test])]
        training = values[~split.is_test]
        if np.nanmin(training) >= 0 and np.nanmedian(skew(training, nan_policy="omit")) > MIN_SKEWNESS_FOR_LOG:
            values = np.log(np.maximum(values, np.min(training, axis=0, where=training > 0, initial=np.inf) / 2))
        blocks.append(np.where(np.isnan(values), np.nanmedian(values[~split.is_test], axis=0), values))
    values = np.hstack(blocks)
    return (values - values[~split.is_test].mean(axis=0)) / values[~split.is_test].std(axis=0)


def _split_inner_folds(split: Split) -> list[tuple[np.ndarray, np.ndarray]]:
    outcome, subjects = split.outcome[~split.is_test], split.subjects[~split.is_test]
    splitter = GroupKFold if outcome.dtype.kind == "f" else StratifiedGroupKFold
    strata = outcome["event"] if outcome.dtype.names else outcome
    return list(splitter(INNER_FOLD_COUNT, shuffle=True, random_state=0).split(subjects, strata, subjects))


def fit_glmnet(splits: list[Split], tables: list[np.ndarray]) -> dict[str, list[Fit]]:
    """Run cv.glmnet on the standardized `tables`, and predict at its best penalty and its best of ten features."""
    with tempfile.TemporaryDirectory() as directory:
        for index, (split, values) in enumerate(zip(splits, tables, strict=True)):
            outcome, rows = split.outcome, np.flatnonzero(~split.is_test)
            samples = pd.DataFrame({"fold": 0, "weight": 1.0}, index=range(len(values)))
            for fold, (_, test_rows) in enumerate(_split_inner_folds(split), 1):
                samples.loc[rows[test_rows], "fold"] = fold
            if outcome.dtype.names:
                # glmnet refuses a time of 0; shifting all times leaves their order unchanged.
                family, samples["time"], samples["event"] = "cox", outcome["time"] + 1, outcome["event"].astype(int)
            elif outcome.dtype.kind == "f":
                family, samples["outcome"] = "gaussian", outcome
            else:
                classes, samples["outcome"] = np.unique(outcome, return_inverse=True)
                family = "binomial" if len(classes) == 2 else "multinomial"
                samples.loc[rows, "weight"] = compute_sample_weight("balanced", outcome[rows])
            samples.to_csv(f"{directory}/{index}.csv", index=False)
            values.tofile(f"{directory}/{index}.bin")
        script = Path(__file__).with_name("glmnet_peer.R").resolve()
        subprocess.run(["Rscript", script, directory, family, str(len(splits))], check=True)
        return {
            method: [_read_glmnet_fit(f"{directory}/{index}.{method}.csv", family) for index in range(len(splits))]
            for method in ("glmnet", "glmnet_10")
        }


def _read_glmnet_fit(path: str, family: str) -> Fit:
    table = pd.read_csv(path).to_numpy()
    predictions = table[:, 2:] if family == "multinomial" else table[:, 2]
    return Fit(np.c_[1 - predictions, predictions] if family == "binomial" else predictions, *table[0, :2])


def _fit_top_features(split: Split, values: np.ndarray) -> Fit:
    """Fit ridge regression to the largest F values; for survival, with martingale residuals as the outcome."""
    outcome, training, folds = split.outcome[~split.is_test], values[~split.is_test], _split_inner_folds(split)
    if outcome.dtype.names:
        outcome = SurvivalOutcome(outcome["time"], outcome["event"]).scores[:, 0]
    is_numeric = outcome.dtype.kind == "f"
    columns = np.argsort(-(f_regression if is_numeric else f_classif)(training, outcome)[0])[:TOP_FEATURE_COUNT]
    if is_numeric:
        predict = RidgeCV(np.logspace(-1, 4, 11), cv=folds).fit(training[:, columns], outcome).predict
    else:
        model = LogisticRegressionCV(
            Cs=np.logspace(-3, 1, 5),
            cv=folds,
            class_weight="balanced",
            scoring="neg_log_loss",
            l1_ratios=(0,),
            use_legacy_attributes=False,
        )
        predict = model.fit(training[:, columns], outcome).predict_proba
    return Fit(predict(values[split.is_test][:, columns]), len(columns))
