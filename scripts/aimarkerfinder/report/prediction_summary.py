"""What the predict command says about its results."""

import itertools

import numpy as np

from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.models.links import PREDICTION_INTERVAL_LEVEL, ClassLink, ContinuousLink
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.report.phrases import format_percent
from aimarkerfinder.utils.formatting import format_names, format_number


def summarize_predictions(fitted: FittedPipeline, predictor_name: str, result: PredictionResult) -> list[str]:
    """Return how many samples were predicted, and how the columns are read."""
    link = fitted.model.link
    if not fitted.markers:
        return [f"No markers were found, so no {'class' if isinstance(link, ClassLink) else 'outcome'} is predicted."]
    verb, flag_count = "classified" if isinstance(link, ClassLink) else "predicted", sum(map(bool, result.flags))
    lines = [f"The {predictor_name} {verb} {result.is_predicted.sum()} sample(s); {flag_count} flagged."]
    if isinstance(link, ClassLink):
        pairs = zip(link.class_names, link.prevalence, strict=True)
        prevalences = ", ".join(f"{prevalence:.1%} '{name}'" for name, prevalence in pairs)
        lines.append(f"The probabilities hold at a prevalence of {prevalences}.")
        if link.threshold:
            lines.append(f"'{link.positive_class}' is predicted from a probability of {link.threshold:g} on.")
    elif isinstance(link, ContinuousLink):
        lines.append(f"The columns low and high are the {100 * PREDICTION_INTERVAL_LEVEL:g} % prediction interval.")
    else:
        lines.append(
            "The risk score is the logarithm of a hazard ratio, and the survival probability holds at time "
            f"{format_number(link.horizon)}."
        )
    return lines


def list_cautions(fitted: FittedPipeline, sample_ids: list[str], result: PredictionResult) -> list[str]:
    """Return a sentence for each way in which the table departs from the training cohort."""
    shift, cautions = result.shift, []
    if fitted.markers and (refused := list(itertools.compress(sample_ids, ~result.is_predicted))):
        cautions.append(
            f"{len(refused)} sample(s) can't be predicted, as their flags explain: {format_names(refused)}."
        )
    if shift.is_missing_more.any():
        rates = ", ".join(
            f"'{fitted.markers[column]}' ({format_percent(shift.missing_rates[column])} against "
            f"{format_percent(shift.training_missing_rates[column])})"
            for column in np.flatnonzero(shift.is_missing_more)
        )
        cautions.append(f"Missing more often than in training: {rates}.")
    if shift.is_significant.any():
        sizes = ", ".join(
            f"'{fitted.markers[column]}' ({shift.sizes[column]:+.1f} SD)"
            for column in np.flatnonzero(shift.is_significant)
        )
        cautions.append(f"Shifted against the training cohort: {sizes}.")
    if result.is_reference.any():
        cautions.append(f"The markers were recentred on {result.is_reference.sum()} reference sample(s).")
    elif shift.is_significant.any():
        alternative = "" if shift.is_by_class else ", and not another mix of outcomes"
        cautions.append(
            f"If the cause is the measurement{alternative}, recentre on reference samples ({mark_option('reference')})."
        )
    return cautions
