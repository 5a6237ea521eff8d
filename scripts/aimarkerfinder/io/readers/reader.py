"""Read the user's tables as a training dataset."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aimarkerfinder.data import Dataset, Provenance
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.description import Description, find_labels
from aimarkerfinder.io.readers import controls
from aimarkerfinder.io.readers.annotations import Annotations, read_annotations
from aimarkerfinder.io.readers.design import InferredDesign, build_design
from aimarkerfinder.io.readers.fields import Fields, could_be_classes, normalize_cells, take_rows
from aimarkerfinder.io.readers.identities import describe_features
from aimarkerfinder.io.readers.limits import check_name_length
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.outcome_columns import OutcomeCells
from aimarkerfinder.io.readers.quality import find_background_features, find_variable_features
from aimarkerfinder.io.readers.roles import Roles, find_named_roles, find_subject_heading, infer_outcome_columns
from aimarkerfinder.io.readers.sample_filter import find_complete_samples, require_few_classes, select_samples
from aimarkerfinder.io.readers.source import Source, read_source
from aimarkerfinder.io.readers.text import clean_text, read_lines
from aimarkerfinder.outcomes import SurvivalOutcome
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import split_names

ROLE_TITLES = {
    "class": "Classes",
    "outcome": "Outcome",
    "time": "Survival time",
    "event": "Event",
    "subject": "Subjects",
    "batch": "Batches",
}


def read_dataset(
    paths: Sequence[Path], options: ReaderOptions, log: DecisionLog | None = None
) -> tuple[Dataset, Description]:
    """Read one table, several layers, or several tables with the same features."""
    source = read_source(paths, options, (), log)
    annotations = read_annotations(source)
    with prefix_errors(source.name):
        excluded = _resolve_excluded_names(source)
    fields = {heading: cells for heading, cells in source.fields.items() if heading not in excluded}
    columns = _select_requested_features(source, excluded)
    source.log.leave_out("columns excluded on request", sorted(source.fields.keys() - fields.keys()))
    with prefix_errors(source.field_source):
        roles = _find_outcome_roles(source, fields, excluded)
        class_names = _resolve_class_names(source, roles)
        outcome_cells = OutcomeCells.from_source(source, fields, roles.columns, class_names)
    with prefix_errors(source.name):
        rows = select_samples(source, outcome_cells, class_names, excluded)
    if roles.outcome_kind == "categorical":
        with prefix_errors(source.field_source):
            require_few_classes(outcome_cells, rows, roles.get_free_fields(fields), bool(class_names))

    zero_missing_layers = _find_zero_missing_layers(source)
    with prefix_errors(source.name):
        source.require_unique_names(rows)
        columns = _filter_by_quality(source, outcome_cells, rows, columns, excluded, zero_missing_layers)
        if not columns:
            raise InputError("no feature is left. Give a table of measurements, and check what was left out.")
        values = source.get_values(rows, columns, zero_missing_layers)
        feature_layers = [source.feature_layers[column] for column in columns]
        if not (is_complete := find_complete_samples(source, rows, values, feature_layers)).all():
            rows, values = [rows[index] for index in np.flatnonzero(is_complete)], values[is_complete]
    with prefix_errors(source.field_source):
        dataset = Dataset(
            values=values,
            sample_ids=[source.sample_ids[row] for row in rows],
            feature_ids=[source.feature_ids[column] for column in columns],
            outcome=outcome_cells.build_outcome(rows, options.event_value),
            feature_layers=feature_layers if any(feature_layers) else None,
        )
        _report_events(source, rows, roles, dataset)
        inferred = build_design(source, rows, fields, roles, dataset)
    provenance = _build_provenance(source, dataset, inferred, annotations, zero_missing_layers)
    dataset = replace(dataset, design=inferred.design, provenance=provenance)
    unused_fields = {heading: cells for heading, cells in fields.items() if heading not in inferred.used_headings}
    return dataset, _build_description(source, dataset, inferred.roles, take_rows(unused_fields, rows), annotations)


def read_feature_list(path: Path) -> list[str]:
    """Read a list with one name on each line."""
    with prefix_errors(path):
        names = [clean_text(line) for line in read_lines(path) if line.strip()]
        if not names:
            raise InputError("the list is empty. Write one feature name on each line.")
        check_name_length(max(names, key=len))
        return names


def _get_columns(annotations: Annotations) -> list[list[str]]:
    return [list(cells) for cells in zip(*annotations.rows.values(), strict=True)]


def _resolve_excluded_names(source: Source) -> set[str]:
    if not source.options.exclude:
        return set()
    unprefixed_ids = (layer.matrix.feature_ids for layer in source.layers)
    known_names = {*source.sample_ids, *source.feature_ids, *source.fields}.union(
        *unprefixed_ids, *source.log.left_out.values()
    )
    names = set(split_names(map(clean_text, source.options.exclude), known_names))
    if unknown := names - known_names:
        raise InputError(
            f"no sample or column is called {format_names(sorted(unknown))}. Correct the name "
            f"({mark_option('exclude')})."
        )
    return names


def _select_requested_features(source: Source, excluded: Collection[str]) -> list[int]:
    """Return the columns that are not excluded: by their id, without their layer's prefix, or as a repeat."""
    unprefixed_ids = [name for layer in source.layers for name in layer.matrix.feature_ids]
    columns = []
    for column, names in enumerate(zip(source.feature_ids, unprefixed_ids, strict=True)):
        if excluded and any(name in excluded or name.rpartition(" [")[0] in excluded for name in names):
            source.log.leave_out("columns excluded on request", names[:1])
        else:
            columns.append(column)
    return columns


def _find_outcome_roles(source: Source, fields: Fields, excluded: Collection[str]) -> Roles:
    """Return the roles that the options name, with the outcome's columns."""
    roles = find_named_roles(fields, source.options, set(source.feature_ids) if source.options.include else ())
    control_types = controls.find_control_types(fields, source.sample_ids, ["?"] * len(source.sample_ids))
    rows = [
        row
        for row, name in enumerate(source.sample_ids)
        if name not in excluded and not control_types[row] and not source.control_types[row]
    ]
    free_fields = take_rows(roles.get_free_fields(fields), rows)
    free_fields.pop(find_subject_heading(free_fields) or "", None)
    columns = infer_outcome_columns(free_fields, roles, source.options, source.numeric_descriptors)
    if "class" not in columns and columns and not source.options.outcome_columns:
        kind = "a continuous outcome" if "outcome" in columns else "a survival time with its event"
        source.log.decide("study", f"{format_names(columns.values())}: read as {kind}.")
    if (roles := roles.add_columns(columns)).outcome_kind:
        return roles
    coded_headings = [heading for heading, cells in free_fields.items() if could_be_classes(cells)]
    raise InputError(
        f"no classes were found. Give a sample sheet ({mark_option('samples')}), or name the column or row that has "
        f"them ({mark_option('class_column')}) or that has a number to predict ({mark_option('outcome_column')})"
        + (f", such as {format_names(coded_headings)}" if coded_headings else "")
        + f". The samples were taken to be {format_names(source.sample_ids, 3)}; if they are not, say whether they "
        f"are in rows or in columns ({mark_option('samples_in')})."
    )


def _resolve_class_names(source: Source, roles: Roles) -> list[str]:
    labels = set(source.fields[roles.columns["class"]]) if source.options.classes else set()
    return split_names(map(clean_text, source.options.classes), labels)


def _find_zero_missing_layers(source: Source) -> list[str]:
    zeros = source.options.zeros
    names = [
        layer.name for layer in source.layers if (zeros == "missing" if zeros else layer.matrix.layout.zero_is_missing)
    ]
    if names:
        source.log.decide(
            "reading", "A zero is read as a missing value" + (f" in {format_names(names)}" if any(names) else "")
        )
    return names


def _filter_by_quality(
    source: Source,
    outcome_cells: OutcomeCells,
    rows: list[int],
    columns: list[int],
    excluded: Collection[str],
    zero_missing_layers: list[str],
) -> list[int]:
    max_variation, min_ratio = source.options.qc_variation, source.options.blank_ratio
    if max_variation is None and min_ratio is None:
        return columns
    types = [
        "" if name in excluded else kind
        for name, kind in zip(source.sample_ids, outcome_cells.control_types, strict=True)
    ]
    qc_values, blank_values = (
        source.get_values([row for row, kind in enumerate(types) if kind == expected], columns, zero_missing_layers)
        for expected in (controls.QC, controls.BLANK)
    )
    failures = {}
    if max_variation is not None:
        reason = f"features that vary by over {max_variation:g} % in the QC samples"
        failures[reason] = find_variable_features(qc_values, max_variation)
    if min_ratio is not None:
        values = qc_values if len(qc_values) else source.get_values(rows, columns, zero_missing_layers)
        reason = f"features under {min_ratio:g} times their level in the blanks"
        failures[reason] = find_background_features(blank_values, values, min_ratio)
    for reason, has_failed in failures.items():
        source.log.leave_out(reason, (source.feature_ids[columns[index]] for index in np.flatnonzero(has_failed)))
    return [columns[index] for index in np.flatnonzero(~np.any(list(failures.values()), axis=0))]


def _report_events(source: Source, rows: list[int], roles: Roles, dataset: Dataset) -> None:
    if not isinstance(outcome := dataset.outcome, SurvivalOutcome):
        return
    cells = np.array([source.fields[roles.columns["event"]][row] for row in rows])
    if not outcome.events.any():
        raise InputError(
            f"no sample has the event: column '{roles.columns['event']}' has the values "
            f"{format_names(np.unique(cells))}. Name the value that means the event ({mark_option('event_value')})."
        )
    source.log.decide(
        "reading",
        f"Read as the event: {format_names(np.unique(cells[outcome.events]))}; as censored: "
        f"{format_names(np.unique(cells[~outcome.events])) or 'none'}",
    )


def _build_provenance(
    source: Source, dataset: Dataset, inferred: InferredDesign, annotations: Annotations, zero_missing_layers: list[str]
) -> Provenance:
    options, identities = source.options, dict[str, dict[str, str]]()
    for layer, columns in zip(source.layers, annotations.by_layer, strict=True):
        feature_ids = layer.feature_ids
        identities |= {
            feature_ids[i]: value for i, value in describe_features(layer.matrix.feature_ids, columns).items()
        }
    return Provenance(
        data_kinds={layer.name: layer.matrix.layout.kind for layer in source.layers},
        logged_layers=[layer.name for layer in source.layers if layer.matrix.layout.is_logged],
        zero_missing_layers=zero_missing_layers,
        zero_measured_layers=[
            layer.name
            for layer in source.layers
            if layer.name not in zero_missing_layers and (options.zeros or (layer.matrix.values == 0).any())
        ],
        feature_columns={layer.name: options.feature_column for layer in source.layers if options.feature_column},
        feature_identities=identities,
        feature_labels=find_labels(source.feature_ids, annotations.headings[1:], _get_columns(annotations)),
        role_columns=inferred.roles.columns,
        subject_pattern=inferred.subject_pattern,
        event_value=options.event_value or "",
    )


def _build_description(
    source: Source, dataset: Dataset, roles: Roles, unused_fields: Fields, annotations: Annotations
) -> Description:
    log = source.log
    for role in filter(roles.columns.__contains__, ROLE_TITLES):
        log.decide(ROLE_TITLES[role].lower(), f"'{roles.columns[role]}'")
    if roles.covariates:
        log.decide("reading", f"Covariates: {format_names(roles.covariates)}")
    for layer in source.layers if dataset.feature_layers else ():
        log.decide("reading", f"Layer '{layer.name}': {(dataset.feature_layers or []).count(layer.name)} features")
    log.decide("reading", f"First and last feature: '{dataset.feature_ids[0]}', '{dataset.feature_ids[-1]}'")
    log.leave_out("columns that describe the samples", unused_fields)
    if numeric_headings := [heading for heading in unused_fields if heading in source.numeric_descriptors]:
        log.decide(
            "study",
            f"Not used as features, since they describe the samples: {format_names(numeric_headings)}. To use one, "
            f"name it in {mark_option('keep')} or {mark_option('covariates')}.",
        )
    return Description(
        layout=", ".join(dict.fromkeys(layer.matrix.layout.name for layer in source.layers)),
        input_names=source.table_names,
        sample_ids=dataset.sample_ids,
        headings=annotations.headings,
        feature_ids=source.feature_ids,
        annotation_columns=_get_columns(annotations),
        sample_columns={
            heading: normalize_cells(cells, source.options.decimal, DecisionLog())
            for heading, cells in unused_fields.items()
        },
        provenance=dataset.provenance,
        log=log,
    )
