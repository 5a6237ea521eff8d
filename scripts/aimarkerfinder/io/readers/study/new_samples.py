"""Read new samples for a fitted model, in the way that its training table was read."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from aimarkerfinder.data import Dataset, Outcome, OutcomeKind, Provenance, StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.design.groupings import slice_names
from aimarkerfinder.design.hints import get_heading_hint
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.readers.cells.rows import TableSource
from aimarkerfinder.io.readers.names import fold_case, strip_decorations
from aimarkerfinder.io.readers.options import NO_COLUMN, ReaderOptions
from aimarkerfinder.io.readers.study.model_features import extract_model_features
from aimarkerfinder.io.readers.study.roles import OUTCOME_ROLES, find_field, find_named_columns, read_outcome
from aimarkerfinder.io.readers.study.sample_types import CONTROL_REASON, NORMAL, find_control_types, find_normal_tissue
from aimarkerfinder.io.readers.study.selection import EXCLUDED_REASON, resolve_excluded_names
from aimarkerfinder.io.readers.study.source import Source, collect_questions, read_source
from aimarkerfinder.io.readers.study.survival import convert_times, find_survival_columns
from aimarkerfinder.io.readers.study.variables import read_covariates, read_labels
from aimarkerfinder.outcomes import CategoricalOutcome, SurvivalOutcome
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names


def read_new_samples(
    tables: Sequence[TableSource],
    options: ReaderOptions,
    *,
    feature_ids: Sequence[str],
    optional_feature_ids: Sequence[str] = (),
    class_names: Sequence[str] = (),
    outcome_kind: OutcomeKind = "categorical",
    provenance: Provenance,
    covariate_names: Sequence[str] = (),
    log: DecisionLog | None = None,
) -> tuple[Dataset, DecisionLog]:
    """Read every sample, with its values of `feature_ids` and of those `optional_feature_ids` that the tables have.

    The dataset has an outcome of `outcome_kind`, which may be unknown. A class is spelled as in `class_names`. The
    subjects are case-folded; a sample without one has a tab and its own id. A sample that a layer lacks is NaN in all
    of the layer's features. Open questions raise `OpenQuestionsError`, unless `log` is given to receive them.
    """
    all_ids = list(dict.fromkeys([*feature_ids, *optional_feature_ids]))
    stored_headings = [name for name in provenance.role_columns.values() if name not in feature_ids]
    options = replace(options, covariates=[*covariate_names, *stored_headings])
    with collect_questions(log) as log:
        source = None
        if not options.feature_column and (heading := next(iter(provenance.feature_columns.values()), None)):
            # The new tables may have other headings than the training table.
            with suppress(InputError):
                source = read_source(tables, replace(options, feature_column=heading), log, all_ids)
        source = source or read_source(tables, options, log, all_ids)
        rows = _select_study_samples(source)
        dataset = extract_model_features(source, rows, set(feature_ids), all_ids, provenance)
        with prefix_errors(source.field_source):
            stored = {
                role: heading
                for role, name in provenance.role_columns.items()
                if (heading := find_field(name, source.fields))
            }
            columns = stored | find_named_columns(source)
            if not options.event_value and "event" in stored and columns["event"] == stored["event"]:
                source = replace(source, options=replace(source.options, event_value=provenance.event_value))
            outcome = _read_outcome(source, rows, columns, outcome_kind, class_names, provenance)
            design = _read_design(source, rows, columns, provenance, covariate_names)
        return replace(dataset, outcome=outcome, design=design, provenance=provenance), log


def _select_study_samples(source: Source) -> IntArray:
    """Return the rows that are not excluded, control samples by their format, or QC samples that share a name."""
    name_counts = Counter(source.sample_ids)
    triples = zip(
        source.sample_ids, source.control_types, find_control_types(source, [""] * len(source.sample_ids)), strict=True
    )
    is_control = np.array([bool(stated or (inferred and name_counts[name] > 1)) for name, stated, inferred in triples])
    source.log.leave_out_samples(CONTROL_REASON, source.get_names(np.flatnonzero(is_control)))
    is_excluded = np.isin(source.sample_ids, list(resolve_excluded_names(source)))
    source.log.leave_out_samples(EXCLUDED_REASON, source.get_names(np.flatnonzero(is_excluded & ~is_control)))
    if (is_control | is_excluded).all():
        raise InputError(
            f"{source.layers[0].source}: there are only QC, control or excluded samples. Give study samples."
        )
    source.require_unique_names(rows := np.flatnonzero(~is_control & ~is_excluded))
    return rows


def _read_outcome(
    source: Source,
    rows: IntArray,
    known: dict[str, str],
    kind: OutcomeKind,
    class_names: Sequence[str],
    model: Provenance,
) -> Outcome:
    """Read the outcome from the `known` columns, or from the only ones that fit. Without any, it is unknown."""
    roles, spellings = OUTCOME_ROLES[kind], {fold_case(name): name for name in class_names}
    columns = {role: heading for role in roles if (heading := known.get(role) or find_field(role, source.fields))}
    if "time" in roles:
        start = {"start": known["start"]} if "start" in known else {}
        candidates = [pair | start for pair in find_survival_columns(source.fields, columns)]
    else:
        headings = {
            tuple(map(fold_case, cells)): heading
            for heading, cells in source.fields.items()
            if not columns
            and len(spellings.keys() & map(fold_case, set(cells))) > 1
            and heading not in source.numeric_fields
        }
        candidates = [columns] if columns else [{"class": heading} for heading in headings.values()]
    if len(candidates) != 1:
        blank_source = replace(source, fields={"": [""] * len(source.sample_ids)}, log=DecisionLog())
        return read_outcome(blank_source, dict.fromkeys(roles, ""), rows, ())
    columns = candidates[0]
    is_normal = find_normal_tissue(
        source, columns, read_labels(source, columns[roles[-1]]), [NORMAL] * ("time" in roles)
    )[rows]
    if is_normal.any():
        source.log.decide("outcome", f"not used for {is_normal.sum()} samples of normal tissue")
    outcome = read_outcome(source, columns, np.where(is_normal, -1, rows), class_names)
    if isinstance(outcome, SurvivalOutcome):
        return convert_times(source, columns, outcome, model)
    if isinstance(outcome, CategoricalOutcome):
        spellings |= {f"{name}.0": spelling for name, spelling in spellings.items() if name.isdecimal()}
        return CategoricalOutcome([spellings.get(fold_case(label), label) for label in outcome.classes])
    return outcome


def _read_design(
    source: Source, rows: IntArray, columns: dict[str, str], model: Provenance, covariate_names: Sequence[str]
) -> StudyDesign:
    sample_ids, subjects = source.get_names(rows), [""] * len(rows)
    columns = {
        hint: name
        for name in reversed(source.fields)
        if (hint := get_heading_hint(name)) and name not in source.conflicts
    } | columns
    if source.options.subject_column != NO_COLUMN:
        if "subject" in columns:
            subjects = read_labels(source, columns["subject"], rows)
        elif model.subject_pattern:
            subjects = slice_names(strip_decorations(sample_ids), model.subject_pattern)
    headings = {name: find_field(name, source.fields) for name in covariate_names}
    if absent := [name for name, heading in headings.items() if heading is None]:
        raise InputError(
            f"the model needs the covariate(s) {format_names(absent)}. Add them to the table, or give a sample sheet "
            f"that has them ({mark_option('samples')})."
        )
    covariates = read_covariates(source, list(filter(None, headings.values())), rows)
    has_batches = "batch" in columns and source.options.batch_column != NO_COLUMN
    return StudyDesign(
        subjects=[fold_case(subject) or f"\t{name}" for name, subject in zip(sample_ids, subjects, strict=True)],
        batches=read_labels(source, columns["batch"], rows) if has_batches else None,
        covariates=dict(zip(covariate_names, covariates.values(), strict=True)),
    )
