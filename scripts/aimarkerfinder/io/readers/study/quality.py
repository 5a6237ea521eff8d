"""Filters that judge each feature by the QC and blank samples. They never use the outcome."""

import warnings

import numpy as np

from aimarkerfinder.data import Dataset
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.data.structure import factorize
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.utils.arrays import BoolArray, Float64Array

MIN_QC_SAMPLE_COUNT = 3


def filter_features(
    dataset: Dataset, qc: Dataset, blanks: Dataset, options: ReaderOptions, log: DecisionLog
) -> BoolArray:
    """Mark the features that pass the filters in `options`. `qc` and `blanks` have the columns of `dataset`."""
    failures = {}
    if (max_percent := options.qc_variation) is not None:
        scope = " within batches" if len(set(qc.design.batches or ())) > 1 else ""
        reason = f"features that vary by over {max_percent:g} % in the QC samples"
        failures["qc_variation"] = reason, scope, 100 * compute_variations(qc.values, qc.design.batches) > max_percent
    if (min_ratio := options.blank_ratio) is not None:
        if not blanks.sample_ids:
            raise InputError(
                "there are no blank samples. Give them the class or the sample type 'blank', or turn their filter off "
                f"({mark_option('blank_ratio')})."
            )
        levels, blank_levels = (
            np.nansum(d.values, axis=0) / len(d.values) for d in (qc if qc.sample_ids else dataset, blanks)
        )
        reason = f"features under {min_ratio:g} times their level in the blanks"
        failures["blank_ratio"] = reason, "", levels < min_ratio * blank_levels
    is_kept = np.ones(len(dataset.feature_ids), dtype=bool)
    for option, (reason, scope, has_failed) in failures.items():
        log.leave_out(reason, (dataset.feature_ids[column] for column in np.flatnonzero(has_failed)))
        log.decide("feature filter", f"removed {has_failed.sum()} of {len(is_kept)} {reason}{scope}", "", option)
        is_kept &= ~has_failed
    if not is_kept.any():
        raise InputError(f"no feature passes the filters. Relax them ({', '.join(map(mark_option, failures))}).")
    return is_kept


def compute_variations(values: Float64Array, batches: list[str] | None) -> Float64Array:
    """Return the coefficient of variation of each column of `values` (qc_count, feature_count), pooled over `batches`.

    Each batch is relative to its own mean, and counts by its degrees of freedom. Without any, the result is NaN.
    """
    indices = factorize(batches or [""] * len(values))
    if len(values) - len(set(indices)) < MIN_QC_SAMPLE_COUNT - 1:
        raise InputError(
            f"there are {len(values)} QC samples, and their filter needs {MIN_QC_SAMPLE_COUNT}, and one more for each "
            f"further batch. Give them the class or the sample type 'QC', or turn the filter off "
            f"({mark_option('qc_variation')})."
        )
    squares, degrees_of_freedom = np.zeros((2, values.shape[1]))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for block in (values[indices == batch] for batch in np.unique(indices)):
            squares += np.nansum((block / np.nanmean(block, axis=0) - 1) ** 2, axis=0)
            degrees_of_freedom += np.maximum(np.isfinite(block).sum(axis=0) - 1, 0)
        return np.sqrt(squares / degrees_of_freedom)
