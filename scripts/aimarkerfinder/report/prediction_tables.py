"""The tables of the predict command."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from aimarkerfinder.analysis.shift import Shift
from aimarkerfinder.io.tsv import format_result_tsv
from aimarkerfinder.models.link_fitting import RISK_GROUP_NAMES
from aimarkerfinder.models.links import ClassLink, ContinuousLink
from aimarkerfinder.pipeline.fitted import FittedPipeline, PredictionResult
from aimarkerfinder.preprocessing.normalization import SIZE_FACTOR_COLUMN
from aimarkerfinder.report.phrases import format_yes_no
from aimarkerfinder.utils.arrays import BoolArray
from aimarkerfinder.utils.formatting import format_number, round_significant


def format_predictions(fitted: FittedPipeline, sample_ids: list[str], result: PredictionResult) -> str:
    """Return a row per sample. What can't be stated for a sample is an empty cell."""
    link, prediction = fitted.model.link, result.prediction
    values, labels = prediction.values.T.tolist(), () if prediction.labels is None else prediction.labels
    if isinstance(link, ClassLink):
        columns = {"predicted": _blank_cells([link.class_names[label] for label in labels], result.is_predicted)}
        for name, probabilities in zip(link.class_names, values, strict=True):
            columns[f"p_{name}"] = probabilities
    else:
        if isinstance(link, ContinuousLink):
            assert prediction.intervals is not None
            low, high = prediction.intervals.T.tolist()
            columns = {"predicted": values[0], "low": low, "high": high}
        else:
            assert prediction.survival_probabilities is not None
            columns = {
                "risk_score": values[0],
                "risk_group": [RISK_GROUP_NAMES[label] for label in labels],
                f"survival_at_{format_number(link.horizon)}": prediction.survival_probabilities.tolist(),
            }
        columns = {name: _blank_cells(cells, result.is_predicted) for name, cells in columns.items()}
    columns["flag"] = result.flags
    for layer, size_factors in result.size_factors.items():
        columns[f"{layer}:{SIZE_FACTOR_COLUMN}" if layer else SIZE_FACTOR_COLUMN] = size_factors.tolist()
    return format_result_tsv(["sample", *columns], zip(sample_ids, *columns.values(), strict=True))


def format_shift(fitted: FittedPipeline, shift: Shift) -> str:
    """Return a row per marker, with its shift and its missing rate beside the training set's."""
    columns: dict[str, Iterable[object]] = {
        "feature": fitted.markers,
        "shift_in_sd": map(round_significant, shift.sizes),
        "shifted": map(format_yes_no, shift.is_significant),
        "missing": map(round_significant, shift.missing_rates),
        "missing_in_training": map(round_significant, shift.training_missing_rates),
        "missing_more_often": map(format_yes_no, shift.is_missing_more),
    }
    return format_result_tsv(list(columns), zip(*columns.values(), strict=True))


def format_contributions(fitted: FittedPipeline, sample_ids: list[str], result: PredictionResult) -> str:
    """Return each marker's part of the formula's score. With the intercept, the parts sum to the score.

    There is a row per sample and class. Of two classes only the positive one has rows, as the other's score is 0.
    """
    link = fitted.model.link
    class_cells: dict[int, list[str]] = {0: []}
    if isinstance(link, ClassLink):
        outputs = [link.positive_index] if link.output_count == 2 else range(link.output_count)
        class_cells = {output: [link.class_names[output]] for output in outputs}
    header = ["sample", *(["class"] if isinstance(link, ClassLink) else []), "score", "intercept", *fitted.markers]
    if not fitted.markers:
        return format_result_tsv(header, [])
    formula = fitted.model.get_predictors().formula
    scores = formula.compute_scores(result.scaled)[:, None]
    intercepts = np.broadcast_to(formula.coefficients[0], scores.shape)
    numbers = np.concatenate([scores, intercepts, formula.compute_contributions(result.scaled)], axis=1)
    numbers[~result.is_measured] = np.nan
    rows = (
        [name, *cells, *numbers[row, :, output].tolist()]
        for row, name in enumerate(sample_ids)
        for output, cells in class_cells.items()
    )
    return format_result_tsv(header, rows)


def _blank_cells(cells: list[Any], is_shown: BoolArray) -> list[Any]:
    return [cell if is_cell_shown else "" for cell, is_cell_shown in zip(cells, is_shown, strict=True)]
