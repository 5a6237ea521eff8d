"""The curves and tables that describe one model's predictions, in cross-validation or on another cohort."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from aimarkerfinder.analysis import sample_size
from aimarkerfinder.analysis.cutoffs import ThresholdCounts, count_at_thresholds
from aimarkerfinder.analysis.intervals import compute_wilson_interval, compute_wilson_limits
from aimarkerfinder.analysis.kaplan_meier import compute_kaplan_meier
from aimarkerfinder.config import DEFAULTS
from aimarkerfinder.data import OutcomeKind
from aimarkerfinder.models.link_fitting import RISK_GROUP_NAMES
from aimarkerfinder.stats.columns import compute_group_means
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.validation.metrics import categorical, continuous, get_metrics, survival
from aimarkerfinder.validation.scoring import ScoredPredictions

MAX_ROC_POINTS = 1000
SUBJECTS_PER_BIN, MIN_BIN_COUNT, MAX_BIN_COUNT = 15, 3, 8
CUTOFF_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
DECISION_THRESHOLDS = np.arange(1, 100) / 100
# A proportion of 1 has no variance, so a study is planned for a value within this range.
PLANNING_RANGE = (0.05, 0.95)
PRECISION_MULTIPLES = (2, 1, 0.5)
COLUMNS = {
    "roc": "class false_positive_rate true_positive_rate",
    "calibration": "class predicted observed low high count",
    "cutoffs": "threshold sensitivity sensitivity_low sensitivity_high specificity specificity_low specificity_high "
    "ppv npv",
    "decision_curve": "threshold model treat_all",
    "predicted": "observed predicted low high",
    "kaplan_meier": "group time survival low high at_risk",
    "sample_sizes": "metric expected half_width samples events",
}


def _create_table(name: str, rows: Any = ()) -> pd.DataFrame:
    return pd.DataFrame(rows if len(rows) else None, columns=COLUMNS[name].split())


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Tables with the columns in `COLUMNS`. One that doesn't apply to the outcome or the samples has no rows.

    Attributes
    ----------
    roc, cutoffs
        Each threshold is applied to all folds alike, as the final model applies one to all samples.
    calibration, decision_curve
        For survival, of the event by the horizon.
    predicted, kaplan_meier
        Each sample appears once: with its mean prediction over the repeats, or in its median risk group.
    sample_sizes
        The subjects, and among them the positive ones or the events, that a new validation study needs.
    """

    roc: pd.DataFrame = field(default_factory=lambda: _create_table("roc"))
    calibration: pd.DataFrame = field(default_factory=lambda: _create_table("calibration"))
    cutoffs: pd.DataFrame = field(default_factory=lambda: _create_table("cutoffs"))
    decision_curve: pd.DataFrame = field(default_factory=lambda: _create_table("decision_curve"))
    predicted: pd.DataFrame = field(default_factory=lambda: _create_table("predicted"))
    kaplan_meier: pd.DataFrame = field(default_factory=lambda: _create_table("kaplan_meier"))
    sample_sizes: pd.DataFrame = field(default_factory=lambda: _create_table("sample_sizes"))


def compute_diagnostics(
    scored: ScoredPredictions, precision: float = DEFAULTS.validate.target_precision
) -> Diagnostics:
    """Describe `scored`. The sample sizes are for the half-width `precision`, and for twice and half as much."""
    builders: dict[OutcomeKind, Callable[[ScoredPredictions, list[float]], Diagnostics]] = {
        "categorical": _describe_classes,
        "continuous": _describe_values,
        "survival": _describe_survival,
    }
    return builders[scored.outcome.kind](scored, [precision * multiple for multiple in PRECISION_MULTIPLES])


def _describe_classes(scored: ScoredPredictions, half_widths: list[float]) -> Diagnostics:
    link, roc, calibration = scored.class_link, [], []
    for label in categorical.get_reported_classes(scored):
        name, probabilities, is_member = (
            link.class_names[label],
            scored.prediction.values[:, label],
            scored.labels == label,
        )
        if is_member.all() or not is_member.any():
            continue
        distinct = np.unique(probabilities)[::-1]
        thresholds = distinct[np.linspace(0, len(distinct) - 1, min(len(distinct), MAX_ROC_POINTS)).round().astype(int)]
        counts = _count_class(scored, label, np.r_[np.inf, thresholds])
        roc += [(name, *rates) for rates in zip(1 - counts.specificity, counts.sensitivity, strict=True)]
        for rows in _split_by_risk(scored, probabilities):
            predicted, observed = (
                np.average(array[rows], weights=scored.weights[rows]) for array in (probabilities, is_member)
            )
            count = scored.subject_count * len(rows) / len(is_member)
            calibration.append((name, predicted, *compute_wilson_interval(observed, count), count))
    tables = {"roc": _create_table("roc", roc), "calibration": _create_table("calibration", calibration)}
    if 0 < np.mean(scored.labels == link.positive_index) < 1:
        tables["cutoffs"] = _tabulate_cutoffs(scored)
        tables["decision_curve"] = _tabulate_net_benefits(
            _count_class(scored, link.positive_index, DECISION_THRESHOLDS)
        )
        tables["sample_sizes"] = _plan_class_study(scored, half_widths)
    return Diagnostics(**tables)


def _describe_values(scored: ScoredPredictions, half_widths: list[float]) -> Diagnostics:
    prediction = scored.prediction
    intervals = np.full((len(prediction.values), 2), np.nan) if prediction.intervals is None else prediction.intervals
    columns = np.column_stack([continuous.get_observed_values(scored), prediction.values, intervals])
    return Diagnostics(
        predicted=_create_table("predicted", compute_group_means(columns, _index_samples(scored))),
        sample_sizes=_plan_study_by_variance(scored, half_widths, None),
    )


def _describe_survival(scored: ScoredPredictions, half_widths: list[float]) -> Diagnostics:
    outcome, risks = survival.get_survival_outcome(scored), survival.compute_event_probabilities(scored)
    has_event, weights = survival.compute_status_at_horizon(scored)
    tables = {
        "kaplan_meier": _tabulate_risk_groups(scored),
        "sample_sizes": _plan_study_by_variance(scored, half_widths, float(outcome.events.mean())),
    }
    if weights.any():
        calibration, subject_weights = [], 1 / np.bincount(scored.subjects)[scored.subjects]
        for rows in _split_by_risk(scored, risks):
            curve = compute_kaplan_meier(outcome.times[rows], outcome.events[rows], subject_weights[rows])
            step = curve.find_indices(survival.get_horizon(scored))
            observed = (1 - array[step] for array in (curve.survival, curve.high, curve.low))
            calibration.append(("", risks[rows].mean(), *observed, curve.at_risk[0]))
        tables["calibration"] = _create_table("calibration", calibration)
        tables["decision_curve"] = _tabulate_net_benefits(
            count_at_thresholds(risks, has_event, weights, DECISION_THRESHOLDS)
        )
    return Diagnostics(**tables)


def _index_samples(scored: ScoredPredictions) -> IntArray:
    return np.arange(len(scored.folds)) if scored.samples is None else np.unique(scored.samples, return_inverse=True)[1]


def _split_by_risk(scored: ScoredPredictions, risks: Float64Array) -> list[IntArray]:
    """Return the row indices of quantile bins. Equal risks share a bin."""
    bin_count = int(np.clip(scored.subject_count // SUBJECTS_PER_BIN, MIN_BIN_COUNT, MAX_BIN_COUNT))
    bins = np.searchsorted(np.quantile(risks, np.arange(1, bin_count) / bin_count), risks)
    return [np.flatnonzero(bins == index) for index in np.unique(bins)]


def _count_class(scored: ScoredPredictions, label: int, thresholds: Float64Array) -> ThresholdCounts:
    return count_at_thresholds(scored.prediction.values[:, label], scored.labels == label, scored.weights, thresholds)


def _tabulate_cutoffs(scored: ScoredPredictions) -> pd.DataFrame:
    link = scored.class_link
    thresholds = np.unique([*CUTOFF_THRESHOLDS, link.threshold or link.prevalence[link.positive_index]])
    counts, is_positive = _count_class(scored, link.positive_index, thresholds), scored.labels == link.positive_index
    columns = [thresholds]
    for rates, is_trial in ((counts.sensitivity, is_positive), (counts.specificity, ~is_positive)):
        columns += [rates, *compute_wilson_limits(rates, scored.count_subjects(is_trial) / scored.variance_factor)]
    return _create_table("cutoffs", np.column_stack([*columns, counts.ppv, counts.npv]))


def _tabulate_net_benefits(counts: ThresholdCounts) -> pd.DataFrame:
    return _create_table("decision_curve", np.column_stack([counts.thresholds, *counts.compute_net_benefits()]))


def _tabulate_risk_groups(scored: ScoredPredictions) -> pd.DataFrame:
    outcome, samples = survival.get_survival_outcome(scored), _index_samples(scored)
    groups = pd.Series(scored.predicted_labels).groupby(samples).median().round().to_numpy()
    first_rows = np.unique(samples, return_index=True)[1]
    subjects, table = scored.subjects[first_rows], []
    weights = 1 / np.bincount(subjects)[subjects]
    for index, name in enumerate(RISK_GROUP_NAMES):
        if len(rows := first_rows[groups == index]):
            curve = compute_kaplan_meier(outcome.times[rows], outcome.events[rows], weights[groups == index])
            steps = zip(curve.times, curve.survival, curve.low, curve.high, curve.at_risk, strict=True)
            table += [(name, *step) for step in steps]
    return _create_table("kaplan_meier", table)


def _plan_class_study(scored: ScoredPredictions, half_widths: list[float]) -> pd.DataFrame:
    """Plan for the positive class against the rest."""
    label = scored.class_link.positive_index
    is_positive, is_called = scored.labels == label, scored.predicted_labels == label
    prevalence = float(np.average(is_positive, weights=scored.weights))
    plans: list[tuple[str, float, float, Callable[[float, float, float], int]]] = [
        ("sensitivity", float(is_called[is_positive].mean()), prevalence, sample_size.compute_proportion_sample_size),
        (
            "specificity",
            float(np.mean(~is_called[~is_positive])),
            1 - prevalence,
            sample_size.compute_proportion_sample_size,
        ),
    ]
    if auc := categorical.compute_auc(scored):
        plans.insert(0, ("auc", auc.estimate.value, prevalence, sample_size.compute_auc_sample_size))
    table = []
    for metric, value, fraction, compute_size in plans:
        expected = round(float(np.clip(value, *PLANNING_RANGE)), 2)
        for half_width in half_widths:
            size = compute_size(expected, fraction, half_width)
            table.append((metric, expected, half_width, size, ceil(size * prevalence)))
    return _create_table("sample_sizes", table)


def _plan_study_by_variance(
    scored: ScoredPredictions, half_widths: list[float], event_rate: float | None
) -> pd.DataFrame:
    """Scale the primary metric's variance in these subjects to a study of another size."""
    metrics, table = get_metrics(scored.outcome), []
    if (score := metrics.compute_primary(scored)) and (variance := scored.compute_variance(score.influences)):
        for half_width in half_widths:
            size = sample_size.compute_sample_size(variance * scored.subject_count, half_width)
            event_count = np.nan if event_rate is None else ceil(size * event_rate)
            table.append((metrics.primary_name, score.estimate.value, half_width, size, event_count))
    return _create_table("sample_sizes", table)
