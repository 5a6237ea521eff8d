"""Read new samples for a fitted model, in the way that its training table was read."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from aimarkerfinder.data import Dataset, Outcome, OutcomeKind, Provenance, StudyDesign
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.readers.annotations import read_annotations
from aimarkerfinder.io.readers.controls import find_control_types
from aimarkerfinder.io.readers.design import read_covariates
from aimarkerfinder.io.readers.feature_lookup import find_feature_columns, get_layer_name
from aimarkerfinder.io.readers.fields import BATCH_PATTERN, is_missing, take_rows
from aimarkerfinder.io.readers.groupings import slice_names
from aimarkerfinder.io.readers.names import fold_case
from aimarkerfinder.io.readers.options import NO_COLUMN, ReaderOptions
from aimarkerfinder.io.readers.outcome_columns import OutcomeCells
from aimarkerfinder.io.readers.patterns import matches_pattern
from aimarkerfinder.io.readers.roles import find_field, find_named_roles, find_subject_heading, find_survival_columns
from aimarkerfinder.io.readers.source import Source, read_source
from aimarkerfinder.io.readers.tables import Layer
from aimarkerfinder.outcomes import CategoricalOutcome, ContinuousOutcome, SurvivalOutcome
from aimarkerfinder.utils.formatting import format_names

OUTCOME_ROLES = {"categorical": ["class"], "continuous": ["outcome"], "survival": ["time", "event"]}


def read_new_samples(
    paths: Sequence[Path],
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

    The dataset has an outcome of `outcome_kind`, in which an empty class name, or NaN as the value or the time, is
    unknown. A class is spelled as in `class_names`. The subjects are case-folded; a sample without one has a tab and
    its own id. A sample that a layer lacks is NaN in all of the layer's features.
    """
    required_ids = set(feature_ids)
    optional_ids = [name for name in optional_feature_ids if name not in required_ids]
    source = _read_like_training(paths, options, [*feature_ids, *optional_ids], provenance, covariate_names, log)
    layer_annotations = read_annotations(source).by_layer
    with prefix_errors(source.name):
        rows = _select_study_samples(source)
        columns = find_feature_columns(source, layer_annotations, feature_ids, optional_ids, provenance)
        values = source.get_values(rows, list(columns.values()), ())
        feature_layers = [get_layer_name(name, provenance) for name in columns]
        is_zero_missing = [
            _is_zero_missing(source.layers, source.feature_layers[column], layer_name, options, provenance)
            for column, layer_name in zip(columns.values(), feature_layers, strict=True)
        ]
        if any(is_zero_missing):
            values[(values == 0) & is_zero_missing] = np.nan
            source.log.decide("reading", "A zero is read as a missing value")
        for layer in source.layers:
            if absent_ids := [source.sample_ids[row] for row in rows if layer.rows[row] is None]:
                source.log.cautions.append(f"The layer '{layer.name}' lacks the samples {format_names(absent_ids)}.")

        named_columns = find_named_roles(source.fields, replace(source.options, covariates=(), include=())).columns
        stored_columns = {role: find_field(name, source.fields) for role, name in provenance.role_columns.items()}
        role_columns = {role: heading for role, heading in stored_columns.items() if heading} | named_columns
        event_value = options.event_value
        if "event" in role_columns and role_columns["event"] == stored_columns.get("event"):
            event_value = event_value or provenance.event_value
        dataset = Dataset(
            values=values,
            sample_ids=[source.sample_ids[row] for row in rows],
            feature_ids=list(columns),
            outcome=_read_outcome(source, rows, role_columns, outcome_kind, class_names, event_value),
            design=_read_design(source, rows, role_columns, provenance, covariate_names),
            feature_layers=feature_layers if any(feature_layers) else None,
            provenance=provenance,
        )
    return dataset, source.log


def _read_like_training(
    paths: Sequence[Path],
    options: ReaderOptions,
    feature_ids: list[str],
    provenance: Provenance,
    covariate_names: Sequence[str],
    log: DecisionLog | None,
) -> Source:
    """Read the source with the training table's column of feature names, if the new tables have it."""
    stored_columns = [name for name in provenance.role_columns.values() if name not in feature_ids]
    options = replace(options, covariates=[*covariate_names, *stored_columns])
    if not options.feature_column and (heading := next(iter(provenance.feature_columns.values()), None)):
        with suppress(InputError):
            return read_source(paths, replace(options, feature_column=heading), feature_ids, log)
    return read_source(paths, options, feature_ids, log)


def _select_study_samples(source: Source) -> list[int]:
    """Return the rows without the layout's control samples, and without QC or blank samples that share a name."""
    name_counts = Counter(source.sample_ids)
    types = find_control_types(source.fields, source.sample_ids, [""] * len(source.sample_ids))
    rows = []
    for row, name in enumerate(source.sample_ids):
        if source.control_types[row] or (types[row] and name_counts[name] > 1):
            source.log.leave_out("QC, blank and pool samples", [name])
        else:
            rows.append(row)
    if not rows:
        raise InputError("the table has only QC, blank and control samples. Give a table of study samples.")
    source.require_unique_names(rows)
    return rows


def _is_zero_missing(
    layers: list[Layer], new_layer_name: str, layer_name: str, options: ReaderOptions, provenance: Provenance
) -> bool:
    if options.zeros:
        return options.zeros == "missing"
    if layer_name in (*provenance.zero_missing_layers, *provenance.zero_measured_layers):
        return layer_name in provenance.zero_missing_layers
    return next(layer.matrix.layout.zero_is_missing for layer in layers if layer.name == new_layer_name)


def _read_outcome(
    source: Source,
    rows: list[int],
    role_columns: dict[str, str],
    kind: OutcomeKind,
    class_names: Sequence[str],
    event_value: str | None,
) -> Outcome:
    spellings = {fold_case(name): name for name in class_names}
    roles = OUTCOME_ROLES[kind]
    headings = {role: role_columns.get(role) or find_field(role, source.fields) for role in roles}
    columns = {role: heading for role, heading in headings.items() if heading}
    if kind == "survival":
        pairs = find_survival_columns(source.fields, columns, source.options.decimal)
        columns = pairs[0] if len(pairs) == 1 else {}
    elif kind == "categorical" and not columns:
        candidates = {
            tuple(map(fold_case, cells)): heading
            for heading, cells in source.fields.items()
            if len(spellings.keys() & map(fold_case, cells)) > 1 and heading not in source.numeric_descriptors
        }
        columns = {"class": next(iter(candidates.values()))} if len(candidates) == 1 else {}
    if columns:
        outcome = OutcomeCells.from_source(source, source.fields, columns, list(class_names)).build_outcome(
            rows, event_value
        )
        if not isinstance(outcome, CategoricalOutcome):
            return outcome
        spellings |= {f"{name}.0": spelling for name, spelling in spellings.items() if name.isdecimal()}
        return CategoricalOutcome([spellings.get(fold_case(label), label) for label in outcome.classes])
    if kind == "categorical":
        return CategoricalOutcome([""] * len(rows))
    unknown = np.full(len(rows), np.nan)
    return ContinuousOutcome(unknown) if kind == "continuous" else SurvivalOutcome(unknown, np.zeros(len(rows), bool))


def _read_design(
    source: Source,
    rows: list[int],
    role_columns: dict[str, str],
    provenance: Provenance,
    covariate_names: Sequence[str],
) -> StudyDesign:
    sample_ids, fields = [source.sample_ids[row] for row in rows], take_rows(source.fields, rows)
    subjects = [""] * len(sample_ids)
    if source.options.subject_column != NO_COLUMN:
        if heading := role_columns.get("subject") or find_field("subject", fields) or find_subject_heading(fields):
            subjects = [source.get_field(heading)[row] for row in rows]
        elif provenance.subject_pattern:
            subjects = slice_names(sample_ids, provenance.subject_pattern)
    batch_heading = role_columns.get("batch") or next(
        (name for name in fields if matches_pattern(BATCH_PATTERN, name)), None
    )
    headings = {name: find_field(name, fields) for name in covariate_names}
    if absent := [name for name, heading in headings.items() if heading is None]:
        raise InputError(
            f"the model needs the covariate(s) {format_names(absent)}. Add them to the table, or give a sample sheet "
            f"that has them ({mark_option('samples')})."
        )
    covariates = read_covariates(source, rows, list(filter(None, headings.values())))
    return StudyDesign(
        subjects=[
            f"\t{name}" if is_missing(subject) else fold_case(subject)
            for name, subject in zip(sample_ids, subjects, strict=True)
        ],
        batches=fields[batch_heading] if batch_heading else None,
        covariates=dict(zip(covariate_names, covariates.values(), strict=True)),
    )
