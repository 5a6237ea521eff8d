"""Choose the samples that are analyzed, and list the others by reason."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.fields import MAX_NUMERIC_CLASS_COUNT, Fields, take_rows
from aimarkerfinder.io.readers.names import fold_case
from aimarkerfinder.io.readers.outcome_columns import OutcomeCells
from aimarkerfinder.io.readers.roles import format_likely_classes, is_continuous, list_likely_classes
from aimarkerfinder.io.readers.source import Source
from aimarkerfinder.utils.arrays import BoolArray, Float64Array
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

MAX_CLASS_COUNT = 40
MAX_CLASS_PROPORTION = 0.75
# With so many features, a sample of zeros alone was not measured.
MIN_FEATURES_FOR_ALL_ZERO = 20
MIN_INCOMPLETE_PROPORTION_FOR_CAUTION = 0.1


def select_samples(
    source: Source, outcome: OutcomeCells, class_names: list[str], excluded: Collection[str]
) -> list[int]:
    """Return the rows of the study samples that have an outcome, and a class in `class_names` if that has any."""
    join, log = source.join, source.log
    chosen, present = set(map(fold_case, class_names)), set(map(fold_case, outcome.labels))
    if unknown := [name for name in class_names if fold_case(name) not in present]:
        raise InputError(
            f"there is no class {format_names(unknown)}. Choose from "
            f"{format_names(sorted(filter(None, set(outcome.labels))))} ({mark_option('classes')})."
        )
    kept_ids = set(split_names(source.options.keep, set(source.sample_ids)))
    rows, unmatched_rows = [], []
    for row, (name, label) in enumerate(zip(source.sample_ids, outcome.labels, strict=True)):
        is_requested = bool(label) and (name in kept_ids or fold_case(label) in chosen)
        if name in excluded:
            log.leave_out("samples excluded on request", [name])
        elif outcome.control_types[row] and not is_requested:
            log.leave_out("QC, blank and pool samples", [name])
        elif join and row not in join.pairs:
            unmatched_rows.append(row)
        elif not label:
            log.leave_out(f"samples without {'a class' if 'class' in outcome.columns else 'an outcome'}", [name])
        elif chosen and fold_case(label) not in chosen:
            log.leave_out("samples of other classes", [name])
        else:
            rows.append(row)
    _report_unmatched(source, unmatched_rows)
    _require_samples(source, rows)
    return rows


def require_few_classes(outcome: OutcomeCells, rows: list[int], free_fields: Fields, is_chosen: bool) -> None:
    """Raise `InputError` if the class column has too many values. `is_chosen` says that the user listed them."""
    labels, heading = [outcome.labels[row] for row in rows], outcome.columns["class"]
    sizes = Counter(labels).values()
    is_numeric = not is_chosen and is_continuous(labels, outcome.source.options.decimal)
    if is_numeric and (len(sizes) > 2 * MAX_NUMERIC_CLASS_COUNT or min(sizes) < 3):
        remedy = f"To predict the number, name it as the outcome ({mark_option('outcome_column')}); or name another"
    elif len(sizes) > max(4, MAX_CLASS_PROPORTION * len(rows)):
        remedy = "Name another"
    elif len(sizes) > MAX_CLASS_COUNT:
        remedy = f"The limit is {MAX_CLASS_COUNT} classes. Choose some ({mark_option('classes')}), or name another"
    else:
        return
    likely = format_likely_classes(list_likely_classes(take_rows(free_fields, rows))) or "none"
    raise InputError(
        f"column '{heading}' has {len(sizes)} different values for {len(rows)} samples, so it can't be the class. "
        f"{remedy} class column ({mark_option('class_column')}). Likely columns: {likely}."
    )


def find_complete_samples(
    source: Source, rows: list[int], values: Float64Array, feature_layers: list[str]
) -> BoolArray:
    """Mark the samples that have values in every layer, and list the others.

    Parameters
    ----------
    source, rows
        The source, and the row in it of each sample.
    values : (sample_count, feature_count)
    feature_layers : (feature_count,)
    """
    is_complete, log = np.ones(len(rows), dtype=bool), source.log
    for name in dict.fromkeys(feature_layers):
        block = values if len(source.layers) == 1 else values[:, np.array(feature_layers) == name]
        is_blank = np.isnan(block)
        # Zeros alone are common in a table of mutations.
        if block.shape[1] >= MIN_FEATURES_FOR_ALL_ZERO and np.max(block, where=~is_blank, initial=0) > 2:
            is_blank |= block == 0
        is_empty = is_blank.all(axis=1)
        reason = f"samples that the layer '{name}' lacks" if name else "samples without values"
        log.leave_out(reason, (source.sample_ids[rows[index]] for index in np.flatnonzero(is_empty)))
        is_complete &= ~is_empty
    incomplete_count = np.count_nonzero(~is_complete)
    if len(source.layers) > 1 and incomplete_count:
        sentence = f"{incomplete_count} of {len(rows)} samples lack a layer, and are left out."
        is_many = incomplete_count >= MIN_INCOMPLETE_PROPORTION_FOR_CAUTION * len(rows)
        log.cautions.append(sentence) if is_many else log.decide("study", sentence)
    _require_samples(source, np.flatnonzero(is_complete).tolist())
    return is_complete


def _require_samples(source: Source, rows: list[int]) -> None:
    if not rows:
        reasons = " and the ".join(reason for reason in source.log.left_out if "samples" in reason)
        raise InputError(f"no sample is left after leaving out the {reasons}. Check the outcome's column.")


def _report_unmatched(source: Source, unmatched_rows: list[int]) -> None:
    if not (join := source.join):
        return
    source.require_unique_names(unmatched_rows)
    matched_indices = set(join.pairs.values())
    unmatched_names = [name for index, name in enumerate(join.names) if index not in matched_indices]
    absent_names = [source.sample_ids[row] for row in unmatched_rows]
    if absent_names and not source.options.drop_unmatched:
        hint = " It may be another study's sheet." if len(absent_names) > len(join.pairs) else ""
        raise InputError(
            f"the sample sheet ({join.source}) has no single row for {format_names(absent_names, 20)}. Unmatched in "
            f"the sheet: {format_names(unmatched_names, 20) or 'none'}.{hint} Correct the names, or leave these "
            f"samples out ({mark_option('exclude')}, or {mark_option('drop_unmatched')} for all)."
        )
    source.log.leave_out("samples that the sheet lacks", absent_names)
    source.log.leave_out("rows of the sheet that the table lacks", unmatched_names)
