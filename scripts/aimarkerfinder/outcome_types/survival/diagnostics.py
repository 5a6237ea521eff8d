"""The risk groups' curves and hazard ratios, calibration at the horizon, and the size of the next study."""

import numpy as np
import pandas as pd

from aimarkerfinder.analysis.cutoffs import count_at_thresholds
from aimarkerfinder.analysis.regression import RegressionDesign
from aimarkerfinder.data.structure import factorize
from aimarkerfinder.outcome_types.survival import metrics
from aimarkerfinder.outcome_types.survival.cox import CoxRegression
from aimarkerfinder.outcome_types.survival.kaplan_meier import compute_kaplan_meier, compute_log_rank_p
from aimarkerfinder.outcome_types.survival.link import RISK_GROUP_NAMES
from aimarkerfinder.stats.columns import compute_group_means, encode_one_hot
from aimarkerfinder.validation import diagnostics
from aimarkerfinder.validation.scoring import ScoredPredictions


def describe_predictions(scored: ScoredPredictions, half_widths: list[float]) -> diagnostics.Diagnostics:
    """Return the tables of `_describe_risk_groups`, and `calibration`, `decision_curve` and `sample_sizes`."""
    outcome, risks = metrics.get_survival_outcome(scored), metrics.compute_event_probabilities(scored)
    has_event, weights = metrics.compute_status_at_horizon(scored)
    tables = _describe_risk_groups(scored)
    tables["sample_sizes"] = diagnostics.plan_for_primary_metric(scored, half_widths, float(outcome.events.mean()))
    if weights.any():
        calibration, subject_weights = [], 1 / np.bincount(scored.subjects)[scored.subjects]
        for rows in diagnostics.split_by_risk(scored, risks):
            curve = compute_kaplan_meier(outcome.times[rows], outcome.events[rows], subject_weights[rows])
            step = curve.find_indices(metrics.get_horizon(scored))
            observed = (1 - array[step] for array in (curve.survival, curve.high, curve.low))
            calibration.append(("", risks[rows].mean(), *observed, curve.at_risk[0]))
        counts = count_at_thresholds(risks, has_event, weights, diagnostics.DECISION_THRESHOLDS)
        tables["calibration"] = pd.DataFrame(calibration, columns=diagnostics.CALIBRATION_COLUMNS)
        tables["decision_curve"] = diagnostics.tabulate_net_benefits(counts)
    return tables


def _describe_risk_groups(scored: ScoredPredictions) -> diagnostics.Diagnostics:
    """Return the tables `kaplan_meier`, `risk_groups` and `tests`.

    A subject appears once: in its median risk group over its samples and the repeats, and with its mean risk score.
    The hazard ratios are against the lowest group that has subjects.
    """
    units = factorize(zip(scored.subjects.tolist(), scored.outcome.levels.tolist(), strict=True))
    rows = np.unique(units, return_index=True)[1]
    outcome, subjects = metrics.get_survival_outcome(scored).take(rows), factorize(scored.subjects[rows].tolist())
    medians = pd.Series(scored.predicted_labels).groupby(units).median().round().to_numpy(np.int64)
    labels, groups = np.unique(medians, return_inverse=True)
    weights, ratios, tests = 1 / np.bincount(subjects)[subjects], np.full((len(labels), 3), np.nan), []
    if outcome.scores.any() and subjects.any():
        clusters = subjects if subjects.max() + 1 < len(rows) else None
        regression = CoxRegression(RegressionDesign(outcome, units, 0 * rows, np.empty((len(rows), 0)), clusters))
        if len(labels) > 1:
            ratios[1:] = np.exp(regression.fit_terms(encode_one_hot(groups)[:, 1:]).estimates)
            tests.append(("log_rank", compute_log_rank_p(outcome.times, outcome.events, weights, groups)))
        p_values = regression.fit_terms(compute_group_means(scored.prediction.values, units)).assumption_p_values
        tests += [] if p_values is None else [("proportional_hazards", p_values.item())]
    curves, summaries = [], []
    for index, label in enumerate(labels):
        is_member, name = groups == index, RISK_GROUP_NAMES[label]
        curve = compute_kaplan_meier(outcome.times[is_member], outcome.events[is_member], weights[is_member])
        steps = {key: getattr(curve, key) for key in ("survival", "low", "high", "at_risk")}
        curves.append(pd.DataFrame({"group": name, "time": curve.times, **steps}))
        summaries.append((name, curve.at_risk[0], weights[is_member] @ outcome.events[is_member], *ratios[index]))
    return {
        "kaplan_meier": pd.concat(curves, ignore_index=True),
        "risk_groups": pd.DataFrame(summaries, columns=["group", "subjects", "events", "hazard_ratio", "low", "high"]),
        "tests": pd.DataFrame(tests, columns=["test", "p_value"]).dropna(),
    }
