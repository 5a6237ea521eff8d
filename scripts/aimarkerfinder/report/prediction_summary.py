"""What the predict command says about its results."""

import itertools

import numpy as np

from aimarkerfinder.exceptions import mark_option
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.report.phrases import format_percent
from aimarkerfinder.report.wording import create_wording
from aimarkerfinder.utils.formatting import format_names


def summarize_predictions(fitted: FittedPipeline, predictor_name: str, result: PredictionResult) -> list[str]:
    """Return how many samples were predicted, and how the columns are read."""
    has_classes = bool(fitted.model.link.get_class_names())
    if not fitted.markers:
        return [f"No markers were found, so no {'class' if has_classes else 'outcome'} is predicted."]
    verb, flag_count = "classified" if has_classes else "predicted", sum(map(bool, result.flags))
    return [
        f"The {predictor_name} {verb} {result.is_predicted.sum()} sample(s); {flag_count} flagged.",
        *create_wording(fitted, predictor_name).explain_predictions(),
    ]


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
