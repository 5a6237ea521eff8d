"""Test whether a result survives adjusting for a sample column that the analysis did not use, such as age."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from aimarkerfinder.analysis.confounding import compute_confounding_r2
from aimarkerfinder.config import DEFAULTS, Settings
from aimarkerfinder.data import StudyDesign
from aimarkerfinder.data.design import parse_numeric_cells
from aimarkerfinder.preprocessing.scaled_data import ScaledData
from aimarkerfinder.selection.signal import detect_signal
from aimarkerfinder.stats.association import compute_f_test_p_values
from aimarkerfinder.stats.columns import compute_group_means
from aimarkerfinder.stats.residualization import MAX_CONFOUNDING_R2, Residualizer
from aimarkerfinder.utils.arrays import BoolArray, IntArray
from aimarkerfinder.utils.threads import limit_threads

SIGNIFICANCE = DEFAULTS.select.significance
MIN_SUBJECTS = 8
# A text column with more levels per subject is an identifier or free text.
MAX_LEVELS_PER_SUBJECT = 0.5
# Each column costs a permutation test of all features.
MAX_COLUMNS = 20


@dataclass(frozen=True)
class ColumnAdjustment:
    """The result of adjusting for `column`, on the samples that have a value in it.

    Attributes
    ----------
    association_p_value
        Of the column with the outcome, beyond the batches and covariates.
    is_inseparable
        The column determines the outcome, so nothing can be adjusted, and `signal_p_value` is NaN.
    surviving_markers, lost_markers
        The markers that are significant after the adjustment, corrected for the panel's size; and those that were so
        only before it. Without a signal after the adjustment, all are lost.
    """

    column: str
    association_p_value: float
    is_inseparable: bool
    signal_p_value: float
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
    if len(rows) < len(cells):
        data = replace(data, values=data.get_outcome_blind_values()).take_samples(rows)
    if (compute_confounding_r2(data.outcome, design) > MAX_CONFOUNDING_R2).any():
        return ColumnAdjustment(name, association_p_value, True, nan, False, [], [])
    confounders = design.encode_confounders(np.arange(len(rows)), len(rows))
    adjusted = replace(data, structure=replace(data.structure, confounders=confounders))
    test = detect_signal(adjusted, settings)
    has_signal, surviving, lost = test.allows_panel(SIGNIFICANCE), [], markers
    if has_signal and markers:
        columns = np.array([data.feature_ids.index(marker) for marker in markers])
        before, after = (_find_significant(item.take_features(columns), settings) for item in (data, adjusted))
        surviving, lost = ([markers[index] for index in np.flatnonzero(mask)] for mask in (after, before & ~after))
    return ColumnAdjustment(name, association_p_value, False, test.result.p_value, has_signal, surviving, lost)


def _find_significant(data: ScaledData, settings: Settings) -> BoolArray:
    result = detect_signal(data, settings).result
    return result.adjusted_p_values <= max(SIGNIFICANCE, result.min_p_value)
