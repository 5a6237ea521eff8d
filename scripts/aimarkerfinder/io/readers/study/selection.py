"""Choose the samples that are analyzed, with their outcome, and list the others by reason."""

from collections.abc import Collection, Iterable

import numpy as np

from aimarkerfinder.data import Outcome
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells.rows import clean_text
from aimarkerfinder.io.readers.names import fold_case
from aimarkerfinder.io.readers.study.roles import read_outcome, require_few_classes
from aimarkerfinder.io.readers.study.sample_types import CONTROL_REASON, NORMAL, find_control_types, find_normal_tissue
from aimarkerfinder.io.readers.study.source import Source
from aimarkerfinder.io.readers.study.variables import read_labels
from aimarkerfinder.utils.arrays import BoolArray, IntArray
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

EXCLUDED_REASON = "samples excluded on request"


def resolve_excluded_names(source: Source) -> set[str]:
    """Return the names in the option `exclude`, each of which must be a sample, a feature or a column."""
    if not source.options.exclude:
        return set()
    unprefixed_ids = (layer.matrix.feature_ids for layer in source.layers)
    known_names = {NORMAL, *source.sample_ids, *source.feature_ids, *source.fields}
    known_names.update(*unprefixed_ids, *source.log.left_out.values())
    names = set(split_names(map(clean_text, source.options.exclude), known_names))
    if unknown := format_names(sorted(names - known_names)):
        raise InputError(f"no sample or column is called {unknown}. Correct the name ({mark_option('exclude')}).")
    return names


def select_samples(
    source: Source, columns: dict[str, str], excluded: Collection[str], is_measured: BoolArray
) -> tuple[IntArray, Outcome, list[str]]:
    """Return the rows of the study samples, their outcome, and the control type of each sample of `source`.

    `columns` has the outcome's headings by role, and `is_measured` marks the samples that have a value.
    """
    options, sample_ids, is_kept = source.options, source.sample_ids, np.ones(len(source.sample_ids), dtype=bool)

    def leave_out(reason: str, flags: Iterable[object]) -> None:
        rows = np.flatnonzero(is_kept & np.fromiter(flags, bool, len(is_kept)))
        source.log.leave_out_samples(reason, source.get_names(rows))
        is_kept[rows] = False
        if not is_kept.any():
            reasons = " and the ".join(source.log.left_out_samples)
            raise InputError(f"no sample is left after leaving out the {reasons}. Check the outcome's column.")

    heading = columns.get("class") or columns.get("outcome") or columns["event"]
    class_names = split_names(map(clean_text, options.classes), set(source.fields[heading]))
    labels, chosen = read_labels(source, heading, kept=class_names), set(map(fold_case, class_names))
    if unknown := [name for name in class_names if fold_case(name) not in set(map(fold_case, set(labels)))]:
        choices = format_names(sorted(set(labels) - {""}))
        raise InputError(
            f"there is no class {format_names(unknown)}. Choose from {choices} ({mark_option('classes')})."
        )
    kept_ids = set(split_names(options.keep, set(sample_ids)))
    types = [
        "" if name in excluded or (label and (name in kept_ids or fold_case(label) in chosen)) else control_type
        for name, label, control_type in zip(sample_ids, labels, find_control_types(source, labels), strict=True)
    ]
    leave_out(EXCLUDED_REASON, (name in excluded for name in sample_ids))
    leave_out(CONTROL_REASON, types)
    is_normal = find_normal_tissue(source, columns, labels, excluded)
    leave_out("samples of normal tissue", is_normal & np.array([name not in kept_ids for name in sample_ids]))
    if join := source.join:
        is_unmatched = is_kept & np.array([not match for match in join.matches])
        source.require_unique_names(np.flatnonzero(is_unmatched))
        if is_unmatched.any() and not options.drop_unmatched:
            source.log.ask(
                "unmatched samples",
                f"The sample sheet ({join.sheet.source}) has no single row for "
                f"{format_names(source.get_names(np.flatnonzero(is_unmatched)), 20)}. Should they be left out? If so, "
                f"set {mark_option('drop_unmatched')}; if not, correct the names, or give another sheet "
                f"({mark_option('samples')})."
                + (f" Only the sheet has {format_names(join.unmatched_names, 20)}." if join.unmatched_names else ""),
                "drop_unmatched",
            )
        leave_out("samples that the sheet lacks", is_unmatched)
        source.log.leave_out("rows of the sheet that the table lacks", join.unmatched_names)
    leave_out("samples of other classes", (chosen and label and fold_case(label) not in chosen for label in labels))
    leave_out("samples without values", ~is_measured)
    rows = np.flatnonzero(is_kept)
    outcome = read_outcome(source, columns, rows, class_names)
    reason = f"samples without {'a class' if outcome.has_classes else 'an outcome'}"
    leave_out(reason, np.isin(np.arange(len(is_kept)), rows[~outcome.is_known]))
    if outcome.has_classes:
        require_few_classes(source, heading, [labels[row] for row in np.flatnonzero(is_kept)])
    return np.flatnonzero(is_kept), outcome.take(np.flatnonzero(outcome.is_known)), types
