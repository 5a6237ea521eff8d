"""The tables of the predict command, as a header and rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from aimarkerfinder.analysis.shift import Shift
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.preprocessing.normalization import SIZE_FACTOR_COLUMN
from aimarkerfinder.report.phrases import format_yes_no
from aimarkerfinder.report.wording import create_wording
from aimarkerfinder.utils.formatting import round_significant

Table = tuple[list[str], Iterable[Iterable[Any]]]

CONTRIBUTION_DECIMALS = 6


def tabulate_predictions(fitted: FittedPipeline, sample_ids: list[str], result: PredictionResult) -> Table:
    """Return a row per sample. What can't be stated for a sample is an empty cell."""
    prediction = result.prediction
    columns = create_wording(fitted).tabulate_predictions(prediction, result.is_predicted)
    columns["flag"] = result.flags
    for layer, size_factors in result.size_factors.items():
        columns[f"{layer}:{SIZE_FACTOR_COLUMN}" if layer else SIZE_FACTOR_COLUMN] = size_factors.tolist()
    if prediction.cutoffs is not None and fitted.markers:
        for name, cutoffs in zip(fitted.model.link.get_class_names(), prediction.cutoffs.T.tolist(), strict=True):
            columns[f"cutoff_{name}"] = [float(f"{cutoff:.6g}") for cutoff in cutoffs]
    return ["sample", *columns], zip(sample_ids, *columns.values(), strict=True)


def tabulate_shift(fitted: FittedPipeline, shift: Shift) -> Table:
    """Return a row per marker, with its shift and its missing rate beside the training set's."""
    columns: dict[str, Iterable[object]] = {
        "feature": fitted.markers,
        "shift_in_sd": map(round_significant, shift.sizes),
        "shifted": map(format_yes_no, shift.is_significant),
        "missing": map(round_significant, shift.missing_rates),
        "missing_in_training": map(round_significant, shift.training_missing_rates),
        "missing_more_often": map(format_yes_no, shift.is_missing_more),
    }
    return list(columns), zip(*columns.values(), strict=True)


def tabulate_contributions(fitted: FittedPipeline, sample_ids: list[str], result: PredictionResult) -> Table:
    """Return each marker's part of the formula's score. With the intercept, the parts sum to the score.

    There is a row per sample and class. Of two classes only the positive one has rows, as the other's score is 0.
    """
    class_names = fitted.model.link.get_class_names()
    header = ["sample", *(["class"] if class_names else []), "score", "intercept", *fitted.markers]
    if not fitted.markers:
        return header, []
    formula = fitted.model.get_predictors().formula
    scores = formula.compute_scores(result.scaled_draws)[:, None]
    intercepts = np.broadcast_to(formula.coefficients[0], scores.shape)
    numbers = np.concatenate([scores, intercepts, formula.compute_contributions(result.scaled_draws)], axis=1)
    numbers[~result.is_measured] = np.nan
    outputs = np.flatnonzero(formula.coefficients.any(axis=0) | (len(class_names) != 2)).tolist()
    return header, (
        [name, *class_names[output : output + 1], *numbers[row, :, output].round(CONTRIBUTION_DECIMALS).tolist()]
        for row, name in enumerate(sample_ids)
        for output in outputs
    )
