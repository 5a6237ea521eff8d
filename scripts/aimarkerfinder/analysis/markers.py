"""Each candidate's direction, effect size, p-value and correlated features."""

from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
from scipy.special import betaincinv
from scipy.stats import rankdata

from aimarkerfinder.config import Settings
from aimarkerfinder.models.linear import create_loss, fit_linear_model
from aimarkerfinder.outcomes import CategoricalOutcome, SurvivalOutcome
from aimarkerfinder.preprocessing.data_kinds import is_linear_scale
from aimarkerfinder.preprocessing.imputation import compute_fill_values, impute_and_log
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.preprocessing.scaling import Scaler
from aimarkerfinder.selection.importance import compute_forest_importances
from aimarkerfinder.selection.panel import MAX_CONFIRMED_P_VALUE, Candidate
from aimarkerfinder.selection.signal import detect_signal
from aimarkerfinder.stats.association import average_replicates
from aimarkerfinder.stats.columns import compute_absolute_deviation, compute_group_means, encode_one_hot, standardize
from aimarkerfinder.stats.ranks import compute_auc
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray
from aimarkerfinder.utils.threads import limit_threads

MIN_STAND_IN_CORRELATION = 0.6
STAND_IN_SIGNIFICANCE = 0.05
MAX_STAND_INS = 10
ALL_SAMPLES = "all"


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """One feature's association with the outcome, in the training samples. What does not apply is NaN or empty.

    Attributes
    ----------
    u_shaped
        Whether its distance from the median is what is associated. `ranking`, `auc`, `correlation` and
        `hazard_ratio` then describe that distance.
    adjusted_p
        Westfall and Young's permutation p-value, corrected for all features.
    importance
        The mean decrease in impurity, in a forest on the candidates.
    stand_ins
        The features that correlate with it strongly, with their correlations.
    missing
        The proportion of missing values in each class, or else under the key `ALL_SAMPLES`.
    ranking
        The classes, from the highest mean to the lowest.
    fold_change, difference
        The highest class mean against the lowest. The ratio is NaN if the table holds logarithms or scores.
    auc
        The largest over the classes, one against the rest.
    correlation
        Spearman's, with a continuous outcome or with the martingale residuals.
    hazard_ratio
        Per SD, in a Cox model of this feature alone.
    """

    u_shaped: bool
    adjusted_p: float
    importance: float
    stand_ins: dict[str, float]
    missing: dict[str, float]
    ranking: list[str]
    fold_change: float = nan
    difference: float = nan
    auc: float = nan
    correlation: float = nan
    hazard_ratio: float = nan

    @property
    def is_confirmed(self) -> bool:
        """Whether the feature is significant alone."""
        return self.adjusted_p <= MAX_CONFIRMED_P_VALUE


@limit_threads(1)
def describe_features(
    candidates: list[Candidate],
    normalized: Float64Array,
    scaler: Scaler,
    data: ScaledData,
    selection_data: ScaledData,
    settings: Settings,
) -> dict[str, Evidence]:
    """Return the evidence for each of `candidates`, by feature id.

    Parameters
    ----------
    candidates
        Those that have an importance keep it.
    normalized : (sample_count, feature_count)
        The values that `scaler` transformed into `data`.
    scaler, data
        For all features.
    selection_data, settings
        The input of selection, whose signal test is repeated with the same permutations.
    """
    if not candidates:
        return {}
    names, test = [candidate.feature for candidate in candidates], detect_signal(selection_data, settings)
    columns = data.get_columns(names)
    is_u_shaped, importances = test.features.is_u_shaped[columns], np.array([entry.importance for entry in candidates])
    if np.isnan(importances).all():
        importances = compute_forest_importances(selection_data.take_features(columns), settings)
    if isinstance(data.outcome, CategoricalOutcome):
        effects = _describe_class_effects(
            normalized, columns, scaler, is_u_shaped, data.outcome, data.structure.weights
        )
    else:
        effects = _describe_trends(data.take_features(columns), is_u_shaped)
    group_names = data.outcome.class_names if isinstance(data.outcome, CategoricalOutcome) else [ALL_SAMPLES]
    missing = compute_group_means(np.isnan(normalized[:, columns]).astype(float), data.outcome.balance_groups)
    stand_ins = _find_stand_ins(data, columns)
    return {
        name: Evidence(
            u_shaped=bool(is_u_shaped[index]),
            adjusted_p=float(test.result.adjusted_p_values[columns[index]]),
            importance=float(importances[index]),
            stand_ins=stand_ins[index],
            missing=dict(zip(group_names, missing[:, index].tolist(), strict=True)),
            **{field: values[index] for field, values in effects.items()},
        )
        for index, name in enumerate(names)
    }


def _describe_class_effects(
    normalized: Float64Array,
    columns: IntArray,
    scaler: Scaler,
    is_u_shaped: BoolArray,
    outcome: CategoricalOutcome,
    weights: Float64Array,
) -> dict[str, list[Any]]:
    scaler = scaler.take(columns)
    class_weights = encode_one_hot(outcome.labels).T * weights
    class_weights /= class_weights.sum(axis=1, keepdims=True)
    floors = compute_fill_values(normalized[:, columns], scaler.is_logged).low
    values = impute_and_log(normalized[:, columns], scaler.fill, floors, scaler.is_logged)
    means = class_weights @ values
    np.exp(means, out=means, where=scaler.is_logged)
    highest, lowest = means.max(axis=0), means.min(axis=0)
    has_ratio = (scaler.is_logged | is_linear_scale(normalized)) & (lowest > 0)

    values = np.where(is_u_shaped, compute_absolute_deviation(values), values)
    order = np.argsort(-(class_weights @ values), axis=0, kind="stable")
    aucs = np.array([compute_auc(is_member, values) for is_member in class_weights > 0])
    return {
        "ranking": [[outcome.class_names[label] for label in labels] for labels in order.T],
        "fold_change": np.divide(highest, lowest, out=np.full(len(columns), nan), where=has_ratio).tolist(),
        "difference": (highest - lowest).tolist(),
        "auc": np.maximum(aucs, 1 - aucs).max(axis=0).tolist(),
    }


def _describe_trends(data: ScaledData, is_u_shaped: BoolArray) -> dict[str, list[Any]]:
    values = standardize(np.where(is_u_shaped, compute_absolute_deviation(data.values), data.values))
    feature_ranks, outcome_ranks = (standardize(rankdata(array, axis=0)) for array in (values, data.outcome.scores))
    effects = {
        "ranking": [[] for _ in is_u_shaped],
        "correlation": (feature_ranks * outcome_ranks).mean(axis=0).tolist(),
    }
    if isinstance(data.outcome, SurvivalOutcome):
        effects["hazard_ratio"] = [_compute_hazard_ratio(column[:, None], data) for column in values.T]
    return effects


def _compute_hazard_ratio(column: Float64Array, data: ScaledData) -> float:
    fit = fit_linear_model(column, create_loss(data.outcome, data.structure.weights, column))
    return float(np.exp(fit.coefficients[1, 0]))


def _find_stand_ins(data: ScaledData, columns: IntArray) -> list[dict[str, float]]:
    """For each of `columns`, find the features that correlate with it strongly, and more than any would by chance."""
    values = average_replicates(data.values, data.structure)
    correlations = values[:, columns].T @ values / len(values)
    correlations[np.arange(len(columns)), columns] = 0
    level = STAND_IN_SIGNIFICANCE / len(data.feature_ids)
    min_correlation = max(MIN_STAND_IN_CORRELATION, np.sqrt(1 - betaincinv((len(values) - 2) / 2, 0.5, level)))
    return [
        {
            data.feature_ids[other]: float(row[other])
            for other in np.argsort(-np.abs(row), kind="stable")[:MAX_STAND_INS]
            if abs(row[other]) >= min_correlation
        }
        for row in correlations
    ]
