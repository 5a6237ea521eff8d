"""Metrics of predicted classes and their probabilities."""

import numpy as np

from aimarkerfinder.analysis.intervals import Estimate, compute_auc_limits, compute_wilson_interval
from aimarkerfinder.outcome_types.categorical.calibration import estimate_logistic_intercept, estimate_logistic_slope
from aimarkerfinder.outcome_types.categorical.link import ClassLink, apply_prevalence
from aimarkerfinder.utils.arrays import BoolArray, Float64Array, IntArray
from aimarkerfinder.validation.calibration import compute_information_weights
from aimarkerfinder.validation.metrics import MetricSet, NamedEstimates, PrimaryScore, estimate_mean_error
from aimarkerfinder.validation.ranking import RankingResult, compute_ranking
from aimarkerfinder.validation.scoring import ScoredPredictions


def get_link(scored: ScoredPredictions) -> ClassLink:
    """Return the link, which names the classes and the one to detect."""
    assert isinstance(scored.link, ClassLink)
    return scored.link


def compute_prevalence_weights(scored: ScoredPredictions) -> Float64Array:
    """Return (row_count,) weights with a mean of 1, under which the class to detect has `scored.prevalence`."""
    label = get_link(scored).positive_index
    proportions = np.bincount(scored.labels, minlength=scored.link.output_count) / len(scored.labels)
    expected = apply_prevalence(proportions, label, scored.prevalence if 0 < proportions[label] < 1 else 0)
    return np.asarray(expected[scored.labels] / proportions[scored.labels])


def get_reported_classes(scored: ScoredPredictions) -> list[int]:
    """Return the indices of the classes that get metrics of their own: of two classes, only the positive one."""
    link = get_link(scored)
    return [link.positive_index] if link.output_count == 2 else list(range(link.output_count))


def compute_auc(scored: ScoredPredictions) -> PrimaryScore | None:
    """Return the AUC of each class against the rest, averaged over the classes and folds."""
    classes, row_count = get_reported_classes(scored), len(scored.labels)
    rows, comparisons = np.repeat(np.arange(row_count), len(classes)), np.tile(np.arange(len(classes)), row_count)
    is_member = (scored.labels[:, None] == classes).ravel()
    ranking, counts = _compare_classes(
        scored, rows, scored.prediction.values[:, classes].ravel(), is_member, comparisons
    )
    if not (is_usable := ~np.isnan(ranking.values)).any():
        return None
    value = ranking.values[is_usable].mean(keepdims=True)
    low, high = compute_auc_limits(
        value, counts[None, is_usable, 1], counts[None, is_usable, 0], scored.is_cross_validated
    )
    estimate = Estimate(value.item(), low.item(), high.item())
    return PrimaryScore(estimate, np.bincount(rows, ranking.influences) / is_usable.sum())


def compute_secondary_metrics(scored: ScoredPredictions) -> NamedEstimates:
    """Yield all metrics but the mean AUC."""
    link, labels, predicted = get_link(scored), scored.labels, scored.predicted_labels
    has_contrast, is_binary = bool(np.ptp(labels)), link.output_count == 2
    yield "accuracy", estimate_proportion(scored, predicted == labels, np.ones(len(labels), dtype=bool))
    yield "balanced_accuracy", _estimate_balanced_accuracy(scored) if has_contrast else None
    for label in get_reported_classes(scored):
        suffix = "" if is_binary else f":{link.class_names[label]}"
        is_member, is_called = labels == label, predicted == label
        yield f"sensitivity{suffix}", estimate_proportion(scored, is_called, is_member)
        yield f"specificity{suffix}", estimate_proportion(scored, ~is_called, ~is_member)
        yield f"ppv{suffix}", _estimate_predictive_value(scored, is_member, is_called)
        yield f"npv{suffix}", _estimate_predictive_value(scored, ~is_member, ~is_called)
    indicators = np.eye(link.output_count)[labels]
    # Half the summed squared error, which for two classes is the usual Brier score.
    yield "brier", estimate_mean_error(scored, ((scored.prediction.values - indicators) ** 2).sum(axis=1) / 2)
    if has_contrast:
        yield from _estimate_calibration(scored)
        if not is_binary:
            yield from _estimate_pair_aucs(scored)


def estimate_proportion(scored: ScoredPredictions, is_success: BoolArray, is_trial: BoolArray) -> Estimate | None:
    """Return the proportion of successes among the trials, both (row_count,), with Wilson's interval."""
    if not is_trial.any():
        return None
    return compute_wilson_interval(
        is_success[is_trial].mean(), scored.count_subjects(is_trial) / scored.variance_factor
    )


def _estimate_balanced_accuracy(scored: ScoredPredictions) -> Estimate:
    members = [scored.labels == label for label in np.unique(scored.labels)]
    value = np.mean([(scored.predicted_labels == scored.labels)[is_member].mean() for is_member in members])
    trial_count = len(members) ** 2 / sum(1 / scored.count_subjects(is_member) for is_member in members)
    return compute_wilson_interval(float(value), trial_count / scored.variance_factor)


def _estimate_predictive_value(
    scored: ScoredPredictions, is_member: BoolArray, is_called: BoolArray
) -> Estimate | None:
    """Another prevalence multiplies the odds of the proportion of members among the called rows, and of its limits."""
    estimate = estimate_proportion(scored, is_member, is_called)
    if estimate is None or is_member.all() or not is_member.any():
        return None
    sides = [is_called & is_member, is_called & ~is_member]
    inside, outside = sides if all(map(np.any, sides)) else (is_member, ~is_member)
    proportions, odds_ratio = np.array(estimate), scored.weights[inside].mean() / scored.weights[outside].mean()
    return Estimate(*(proportions * odds_ratio / (proportions * odds_ratio + 1 - proportions)).tolist())


def _estimate_calibration(scored: ScoredPredictions) -> NamedEstimates:
    """With several classes, one regression pools each class against the rest."""
    classes = get_reported_classes(scored)
    probabilities, is_member = scored.prediction.values[:, classes].ravel(), (scored.labels[:, None] == classes).ravel()
    # In the pooled regression, each error appears in two classes.
    weights = np.repeat(compute_information_weights(scored), len(classes)) / min(len(classes), 2)
    yield "calibration_slope", estimate_logistic_slope(probabilities, is_member, weights)
    if len(classes) == 1:
        yield "calibration_intercept", estimate_logistic_intercept(probabilities, is_member, weights)


def _estimate_pair_aucs(scored: ScoredPredictions) -> NamedEstimates:
    """Rank all pairs of classes in one pass: each row is compared with every other class."""
    names, probabilities = get_link(scored).class_names, scored.prediction.values + 1e-300
    rows, other_labels = np.nonzero(scored.labels[:, None] != np.arange(len(names)))
    first, second = np.minimum(scored.labels[rows], other_labels), np.maximum(scored.labels[rows], other_labels)
    risks = probabilities[rows, second] / (probabilities[rows, first] + probabilities[rows, second])
    ranking, counts = _compare_classes(scored, rows, risks, second != other_labels, first * len(names) + second)
    pairs = np.flatnonzero(~np.isnan(ranking.values))
    limits = compute_auc_limits(ranking.values[pairs], counts[pairs, 1:], counts[pairs, :1], scored.is_cross_validated)
    for pair, *estimate in zip(pairs, ranking.values[pairs], *limits, strict=True):
        yield f"auc:{names[pair // len(names)]} vs {names[pair % len(names)]}", Estimate(*map(float, estimate))


def _compare_classes(
    scored: ScoredPredictions, rows: IntArray, risks: Float64Array, is_member: BoolArray, comparisons: IntArray
) -> tuple[RankingResult, Float64Array]:
    """Return the AUCs, and the (comparison_count, 2) effective numbers of subjects outside and inside the class."""
    strata = None if scored.strata is None else scored.strata[rows]
    ranking = compute_ranking(risks, (~is_member).astype(np.int64), is_member, scored.folds[rows], comparisons, strata)
    sides, subject_count = 2 * comparisons + is_member, int(scored.subjects.max()) + 1
    keys, indices = np.unique(sides * subject_count + scored.subjects[rows], return_inverse=True)
    # The weights of each side sum to 1/2, so Kish's formula has the numerator 1/4.
    squares = np.bincount(keys // subject_count, np.bincount(indices, ranking.weights) ** 2, 2 * len(ranking.values))
    return ranking, 0.25 / np.where(squares > 0, squares, np.inf).reshape(-1, 2)


METRICS = MetricSet("auc", 0.5, compute_auc, compute_secondary_metrics, compute_weights=compute_prevalence_weights)
