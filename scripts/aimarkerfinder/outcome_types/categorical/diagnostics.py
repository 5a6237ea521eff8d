"""ROC and calibration curves, cut-offs, and the size of the next study."""

from functools import partial

import numpy as np
import pandas as pd

from aimarkerfinder.analysis.cutoffs import ThresholdCounts, count_at_thresholds
from aimarkerfinder.analysis.intervals import compute_wilson_interval, compute_wilson_limits
from aimarkerfinder.outcome_types.categorical import metrics, sample_size
from aimarkerfinder.utils.arrays import Float64Array
from aimarkerfinder.validation import diagnostics
from aimarkerfinder.validation.scoring import ScoredPredictions

ROC_POINT_COUNT = 1000
CUTOFF_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# A proportion of 1 has no variance, so a study is planned for a value within this range.
PLANNING_RANGE = (0.05, 0.95)


def describe_predictions(scored: ScoredPredictions, half_widths: list[float]) -> diagnostics.Diagnostics:
    """Return the tables `roc`, `calibration`, `cutoffs`, `decision_curve` and `sample_sizes`."""
    link, curves, calibration = metrics.get_link(scored), [], []
    for label in metrics.get_reported_classes(scored):
        probabilities, is_member = scored.prediction.values[:, label], scored.labels == label
        if is_member.all() or not is_member.any():
            continue
        curves += [(link.class_names[label], *point) for point in _average_roc_curves(scored, label)]
        for rows in diagnostics.split_by_risk(scored, probabilities):
            predicted, observed = (
                np.average(array[rows], weights=scored.weights[rows]) for array in (probabilities, is_member)
            )
            count = scored.subject_count * len(rows) / len(is_member)
            calibration.append((link.class_names[label], predicted, *compute_wilson_interval(observed, count), count))
    tables = {
        "roc": pd.DataFrame(curves, columns=["class", "false_positive_rate", "true_positive_rate"]),
        "calibration": pd.DataFrame(calibration, columns=diagnostics.CALIBRATION_COLUMNS),
    }
    if 0 < np.mean(scored.labels == link.positive_index) < 1:
        counts = _count_positives(scored, diagnostics.DECISION_THRESHOLDS)
        tables["cutoffs"] = _tabulate_cutoffs(scored)
        tables["decision_curve"] = diagnostics.tabulate_net_benefits(counts)
        tables["sample_sizes"] = _plan_study(scored, half_widths)
    return tables


def _average_roc_curves(scored: ScoredPredictions, label: int) -> list[tuple[float, float]]:
    """Average the folds' sensitivities at each specificity, so that the area is the mean of the folds' AUCs."""
    rates, sensitivities = (np.arange(ROC_POINT_COUNT) + 0.5) / ROC_POINT_COUNT, []
    for fold in np.unique(scored.folds):
        rows = np.flatnonzero(scored.folds == fold)
        probabilities, is_member = scored.prediction.values[rows, label], scored.labels[rows] == label
        if is_member.any() and not is_member.all():
            thresholds = np.r_[np.inf, np.unique(probabilities)[::-1]]
            counts = count_at_thresholds(probabilities, is_member, np.ones(len(rows)), thresholds)
            sensitivities.append(np.interp(rates, 1 - counts.specificity, counts.sensitivity))
    if not sensitivities:
        return []
    means = np.mean(sensitivities, axis=0)
    return [(0, 0), (0, means[0]), *zip(rates, means, strict=True), (1, means[-1]), (1, 1)]


def _count_positives(scored: ScoredPredictions, thresholds: Float64Array) -> ThresholdCounts:
    label = metrics.get_link(scored).positive_index
    return count_at_thresholds(scored.prediction.values[:, label], scored.labels == label, scored.weights, thresholds)


def _tabulate_cutoffs(scored: ScoredPredictions) -> pd.DataFrame:
    """Apply each threshold to all folds alike, as the final model applies one to all samples."""
    link = metrics.get_link(scored)
    thresholds = np.unique([*CUTOFF_THRESHOLDS, link.threshold or link.prevalence[link.positive_index]])
    counts, is_positive = _count_positives(scored, thresholds), scored.labels == link.positive_index
    columns = {"threshold": thresholds}
    for name, is_trial in (("sensitivity", is_positive), ("specificity", ~is_positive)):
        rates = getattr(counts, name)
        low, high = compute_wilson_limits(rates, scored.count_subjects(is_trial) / scored.variance_factor)
        columns |= {name: rates, f"{name}_low": low, f"{name}_high": high}
    return pd.DataFrame(columns | {"ppv": counts.ppv, "npv": counts.npv})


def _plan_study(scored: ScoredPredictions, half_widths: list[float]) -> pd.DataFrame:
    """Plan for the class to detect against the rest."""
    label, auc = metrics.get_link(scored).positive_index, metrics.compute_auc(scored)
    is_positive, is_called = scored.labels == label, scored.predicted_labels == label
    prevalence, rows = float(np.average(is_positive, weights=scored.weights)), list[tuple[object, ...]]()
    for metric, estimate, fraction in (
        ("auc", auc and auc.estimate, prevalence),
        ("sensitivity", metrics.estimate_proportion(scored, is_called, is_positive), prevalence),
        ("specificity", metrics.estimate_proportion(scored, ~is_called, ~is_positive), 1 - prevalence),
    ):
        if estimate:
            expected = estimate._replace(value=round(float(np.clip(estimate.value, *PLANNING_RANGE)), 2))
            compute_size = (
                sample_size.compute_auc_sample_size if metric == "auc" else sample_size.compute_proportion_sample_size
            )
            compute_min_size = partial(compute_size, expected.value, fraction)
            rows += diagnostics.plan_study(scored, metric, expected, half_widths, prevalence, compute_min_size)
    return pd.DataFrame(rows, columns=diagnostics.PLAN_COLUMNS)
