"""Test whether a result survives adjusting for a sample column that the analysis did not use, such as age."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from aimarkerfinder.analysis.confounding import compute_confounding_r2
from aimarkerfinder.analysis.regression import RegressionDesign, fit_least_squares
from aimarkerfinder.config import DEFAULTS, Settings
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.data.design import parse_numeric_cells
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.selection.signal import SHIFT_TO_U_SHAPE_ODDS, detect_signal
from aimarkerfinder.stats.association import compute_f_test_p_values
from aimarkerfinder.stats.columns import compute_absolute_deviation, compute_group_means
from aimarkerfinder.stats.residualization import MAX_CONFOUNDING_R2, Residualizer
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.utils.threads import limit_threads

SIGNIFICANCE = DEFAULTS.select.significance
MIN_SUBJECTS = 8
# A text column with more levels per subject is an identifier or free text.
MAX_LEVELS_PER_SUBJECT = 0.5
MAX_COLUMNS = 20
# A marker with a smaller p-value after Bonferroni's correction for all features saves their permutation test.
CLEAR_SIGNIFICANCE = 0.001


@dataclass(frozen=True)
class ColumnAdjustment:
    """The result of adjusting for `column`, on the samples that have a value in it.

    Attributes
    ----------
    association_p_value
        Of the column with the outcome, beyond the batches and covariates.
    is_inseparable
        The column determines the outcome, so nothing can be adjusted.
    surviving_markers, lost_markers
        The markers that are significant after the adjustment, corrected for the panel's size; and those that were so
        only before it. Without a signal after the adjustment, all are lost.
    """

    column: str
    association_p_value: float
    is_inseparable: bool
    has_signal: bool
    surviving_markers: list[str]
    lost_markers: list[str]


@limit_threads(1)
def assess_sample_columns(
    data: ScaledData,
    design: StudyDesign,
    markers: Sequence[str],
    sample_columns: Mapping[str, list[str]],
    settings: Settings,
) -> list[ColumnAdjustment]:
    """Adjust for each of `sample_columns` that is associated with the outcome, the most strongly associated first.

    `design` and `sample_columns` have a cell for each row of `data`. At most `MAX_COLUMNS` are assessed.
    """
    p_values = {name: _test_association(data, cells) for name, cells in sample_columns.items()}
    names = sorted((name for name in p_values if p_values[name] <= SIGNIFICANCE), key=p_values.__getitem__)
    settings = settings.override(significance=SIGNIFICANCE)
    return [
        _adjust_for_column(data, design, list(markers), name, sample_columns[name], p_values[name], settings)
        for name in names[:MAX_COLUMNS]
    ]


def _find_known_rows(cells: list[str]) -> IntArray:
    return np.flatnonzero(np.array(cells) != "")


def _test_association(data: ScaledData, cells: list[str]) -> float:
    """Return the p-value of Pillai's trace (the F test's, for one term or score); 1 if there is no test."""
    rows, subject_count = _find_known_rows(cells), len(set(data.structure.subjects[np.array(cells) != ""]))
    known_cells, outcome = [cells[row] for row in rows], data.outcome.take(rows)
    is_identifier = (
        parse_numeric_cells(cells) is None and len(set(known_cells)) > MAX_LEVELS_PER_SUBJECT * subject_count
    )
    if subject_count < MIN_SUBJECTS or is_identifier or len(set(known_cells)) < 2 or not outcome.scores.any():
        return 1.0
    terms = StudyDesign(covariates={"": known_cells}).encode_confounders(np.arange(len(rows)), len(rows))
    structure = data.structure.take(rows, outcome)
    residualizer = Residualizer.from_structure(structure, within_subjects=False, per_replicate_group=True)
    term_basis, score_basis = (
        residualizer.compute_basis(compute_group_means(columns, structure.replicates))
        for columns in (terms, outcome.scores)
    )
    smaller_rank, larger_rank = sorted([term_basis.shape[1], score_basis.shape[1]])
    mean_r_squared = np.sum((term_basis.T @ score_basis) ** 2) / max(smaller_rank, 1)
    residual_df = smaller_rank * (len(term_basis) - 1 - residualizer.rank - larger_rank)
    return float(compute_f_test_p_values(mean_r_squared, smaller_rank * larger_rank, residual_df))


def _adjust_for_column(
    data: ScaledData,
    design: StudyDesign,
    markers: list[str],
    name: str,
    cells: list[str],
    association_p_value: float,
    settings: Settings,
) -> ColumnAdjustment:
    rows = _find_known_rows(cells)
    design = replace(design, covariates=design.covariates | {name: cells}).take(rows)
    if (compute_confounding_r2(data.outcome.take(rows), design) > MAX_CONFOUNDING_R2).any():
        return ColumnAdjustment(name, association_p_value, True, False, [], [])
    confounders = design.encode_confounders(np.arange(len(rows)), len(rows))

    def restrict(table: ScaledData, is_adjusted: bool) -> ScaledData:
        if len(rows) < len(cells):
            table = replace(table, values=table.get_outcome_blind_values()).take_samples(rows)
        return replace(table, structure=replace(table.structure, confounders=confounders)) if is_adjusted else table

    panel = data.take_features(data.get_columns(markers))
    before, after = (_test_features(restrict(panel, is_adjusted), settings) for is_adjusted in (False, True))
    corrected_p = np.fmin.reduce(after) * data.total_feature_count
    if data.total_feature_count > len(data.feature_ids):
        # A permutation test of a screened table would take seconds for each column.
        has_signal = bool(corrected_p <= SIGNIFICANCE)
    else:
        has_signal = bool(corrected_p <= CLEAR_SIGNIFICANCE) or (
            detect_signal(restrict(data, True), settings).allows_panel(SIGNIFICANCE)
        )
    if not has_signal:
        return ColumnAdjustment(name, association_p_value, False, False, [], markers)
    was_significant, is_significant = (p_values * len(markers) <= SIGNIFICANCE for p_values in (before, after))
    surviving, lost = (list(compress(markers, mask)) for mask in (is_significant, was_significant & ~is_significant))
    return ColumnAdjustment(name, association_p_value, False, True, surviving, lost)


def _test_features(data: ScaledData, settings: Settings) -> Float64Array:
    """Return each feature's p-value in the F test of its values or, at a tenth of the level, of their U-shape."""
    design = RegressionDesign.from_structure(data.outcome, data.structure, settings.augment.pairing == "within")
    scores = Residualizer.from_columns(design.outcome.scores).basis * np.sqrt(len(design.blocks))
    linear, u_shaped = (
        fit_least_squares(
            design.average_replicates(np.where(data.is_absent, np.nan, values)), list(scores.T[..., None]), design
        ).p_values
        for values in (data.values, compute_absolute_deviation(data.values))
    )
    return np.asarray(np.fmin(linear, SHIFT_TO_U_SHAPE_ODDS * u_shaped))
