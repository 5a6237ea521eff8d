"""Read the user's tables as a training dataset."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath

import numpy as np

from aimarkerfinder.data import Dataset, Provenance, StudyDesign
from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.design import InferredDesign, infer_design
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.description import Description, QcSamples, find_labels
from aimarkerfinder.io.readers.cells.limits import check_name_length
from aimarkerfinder.io.readers.cells.numbers import TEXT
from aimarkerfinder.io.readers.cells.rows import TableSource, clean_text
from aimarkerfinder.io.readers.cells.text import read_lines
from aimarkerfinder.io.readers.formats.base import Fields
from aimarkerfinder.io.readers.names import strip_decorations
from aimarkerfinder.io.readers.options import DESIGN_OPTIONS, ReaderOptions
from aimarkerfinder.io.readers.study import roles
from aimarkerfinder.io.readers.study.identities import describe_features
from aimarkerfinder.io.readers.study.layers import Layer
from aimarkerfinder.io.readers.study.quality import filter_features
from aimarkerfinder.io.readers.study.sample_types import BLANK, QC
from aimarkerfinder.io.readers.study.selection import resolve_excluded_names, select_samples
from aimarkerfinder.io.readers.study.source import Source, collect_questions, read_source
from aimarkerfinder.io.readers.study.stacking import TABLE_FIELD
from aimarkerfinder.io.readers.study.survival import get_time_unit
from aimarkerfinder.io.readers.study.variables import read_covariates, read_sample_column
from aimarkerfinder.stats.association import compute_f_test_p_values, compute_r_squared
from aimarkerfinder.stats.columns import standardize
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names

MAX_STORED_QC_CELL_COUNT = 2 * 10**6
# A doubtful feature with a larger p-value for its association with the outcome is harmless.
MAX_DOUBTFUL_P_VALUE = 0.01


def read_dataset(
    tables: Sequence[TableSource], options: ReaderOptions, log: DecisionLog | None = None
) -> tuple[Dataset, Description]:
    """Read one table, several layers, or several tables with the same features.

    Open questions raise `OpenQuestionsError`, unless `log` is given to receive them.
    """
    with collect_questions(log) as log:
        source = read_source(tables, options, log)
        description = _describe_features(source)
        excluded, zero_missing = resolve_excluded_names(source), description.provenance.zero_missing_layers
        log.leave_out("columns excluded on request", sorted(excluded.intersection(source.fields)))
        source = replace(source, fields={name: cells for name, cells in source.fields.items() if name not in excluded})
        columns = [_select_features(layer, excluded, log) for layer in source.layers]
        has_layer = np.array([layer.find_measured_samples(layer.name in zero_missing) for layer in source.layers])
        with prefix_errors(source.field_source):
            role_columns, covariate_headings = roles.find_roles(source, excluded)
            rows, outcome, control_types = select_samples(source, role_columns, excluded, has_layer.any(axis=0))
            design = StudyDesign(covariates=read_covariates(source, covariate_headings, rows))
        source.require_unique_names(rows)
        qc_rows, blank_rows = (np.flatnonzero(np.array(control_types) == kind) for kind in (QC, BLANK))
        qc, blanks = (_extract_samples(source, indices, columns, zero_missing) for indices in (qc_rows, blank_rows))
        dataset = replace(_extract_samples(source, rows, columns, zero_missing, True), outcome=outcome, design=design)
        for layer, indices, count in zip(source.layers, columns, has_layer[:, rows].sum(axis=1), strict=True):
            if layer.name:
                value = f"'{layer.name}', with {len(indices)} features and {count} of {len(rows)} samples"
                log.decide("layer", value, PurePath(layer.source).name, "layer_names")
        _review_doubtful_features(source, dataset)
        with prefix_errors(source.field_source):
            inferred, sample_columns = _infer_design(source, dataset, rows, role_columns, covariate_headings)
        if qc.sample_ids:
            qc_columns = {name: read_sample_column(source, name, qc_rows) for name in inferred.used_headings}
            qc = replace(qc, design=inferred.describe_controls(strip_decorations(qc.sample_ids), qc_columns))
        kept_columns = np.flatnonzero(filter_features(dataset, qc, blanks, options, log))
        provenance = replace(
            description.provenance,
            role_columns=role_columns | inferred.role_columns,
            subject_pattern=inferred.subject_pattern,
            time_unit=get_time_unit(role_columns, options.time_unit),
            mean_time=float(f"{np.mean(outcome.to_columns().get('time', 0)):.2g}"),
        )
        dataset = replace(dataset.take_features(kept_columns), design=inferred.design, provenance=provenance)
        log.decide("first and last feature", f"'{dataset.feature_ids[0]}', '{dataset.feature_ids[-1]}'")
        if 0 < qc.values.size <= MAX_STORED_QC_CELL_COUNT:
            qc_samples = QcSamples(qc.sample_ids, dataset.feature_ids, qc.values[:, kept_columns], qc.design)
            description = replace(description, qc_samples=qc_samples)
        return dataset, replace(
            description, sample_ids=dataset.sample_ids, sample_columns=sample_columns, provenance=provenance
        )


def read_feature_list(path: Path) -> list[str]:
    """Read a list with one name on each line."""
    with prefix_errors(path):
        names = [clean_text(line) for line in read_lines(path) if line.strip()]
        if not names:
            raise InputError("the list is empty. Write one feature name on each line.")
        check_name_length(max(names, key=len))
        return names


def _describe_features(source: Source) -> Description:
    """Return the description without what depends on the choice of samples."""
    options, layers = source.options, source.layers
    id_heading, annotations = source.read_annotations()
    pairs = list(zip(layers, annotations, strict=True))
    headings = list(dict.fromkeys(chain.from_iterable(annotations)))
    columns = [
        list(chain.from_iterable(fields.get(heading) or [""] * len(layer.feature_ids) for layer, fields in pairs))
        for heading in headings
    ]
    zero_missing = [
        layer.name
        for layer in layers
        if (options.zeros == "missing" if options.zeros else layer.matrix.format.zero_is_missing)
    ]
    if zero_missing:
        scope = f" in {format_names(zero_missing)}" if any(zero_missing) else ""
        source.log.decide("zeros", f"missing values{scope}", "", "zeros")
    provenance = Provenance(
        data_kinds={layer.name: layer.matrix.format.kind for layer in layers},
        logged_layers=[layer.name for layer in layers if layer.matrix.format.is_logged],
        zero_missing_layers=zero_missing,
        zero_measured_layers=[
            layer.name
            for layer in layers
            if layer.name not in zero_missing and (options.zeros or not layer.matrix.values.all())
        ],
        sparse_layers=[layer.name for layer in layers if layer.matrix.format.absent_is_zero],
        feature_columns={layer.name: options.feature_column for layer in layers if options.feature_column},
        feature_identities={
            layer.feature_ids[index]: identity
            for layer, fields in pairs
            for index, identity in describe_features(layer.matrix.feature_ids, fields).items()
        },
        feature_labels=find_labels(source.feature_ids, headings, columns),
        event_value=options.event_value or "",
    )
    return Description(
        layout=", ".join(dict.fromkeys(layer.matrix.format.name for layer in layers)),
        input_names=source.table_names,
        sample_ids=source.sample_ids,
        feature_ids=source.feature_ids,
        headings=[id_heading, *headings],
        annotation_columns=columns,
        sample_columns={},
        provenance=provenance,
        log=source.log,
    )


def _select_features(layer: Layer, excluded: Collection[str], log: DecisionLog) -> IntArray:
    """Return the columns that are not excluded: by their id, without their layer's prefix, or as a repeat."""
    is_kept = np.ones(len(layer.feature_ids), dtype=bool)
    for names in (layer.feature_ids, layer.matrix.feature_ids) if excluded else ():
        is_kept &= [name not in excluded and name.rpartition(" [")[0] not in excluded for name in names]
    log.leave_out("columns excluded on request", (layer.feature_ids[column] for column in np.flatnonzero(~is_kept)))
    if not is_kept.any():
        raise InputError(f"{layer.source}: no feature is left. Exclude fewer ({mark_option('exclude')}).")
    return np.flatnonzero(is_kept)


def _extract_samples(
    source: Source, rows: IntArray, columns: list[IntArray], zero_missing: list[str], is_cohort: bool = False
) -> Dataset:
    """Return the samples at `rows` with each layer's `columns`. A large row-major table is reduced in place."""
    shape, table = (len(rows), sum(map(len, columns))), source.layers[0].matrix.values
    is_reused = is_cohort and len(columns) == 1 and table.dtype == np.float32 and table.strides[0] > table.strides[1]
    values = table[: shape[0], : shape[1]] if is_reused else np.empty(shape, choose_dtype(shape[0] * shape[1]))
    feature_ids, feature_layers = list[str](), list[str]()
    for layer, indices in zip(source.layers, columns, strict=True) if len(rows) else ():
        block = values[:, len(feature_ids) : len(feature_ids) + len(indices)]
        layer.copy_values(rows, indices, layer.name in zero_missing, block)
        if is_cohort:
            layer.require_numbers(block, rows, indices)
        else:
            block[block == TEXT] = np.nan
        feature_ids += map(layer.feature_ids.__getitem__, indices.tolist())
        feature_layers += [layer.name] * len(indices) if layer.name else []
    return Dataset(values, source.get_names(rows), feature_ids, feature_layers=feature_layers or None)


def _review_doubtful_features(source: Source, dataset: Dataset) -> None:
    """Ask about each feature that may describe the samples, if it could become a marker."""
    for layer in source.layers:
        for name, evidence in layer.matrix.doubtful_features.items():
            feature_id = layer.feature_ids[layer.matrix.feature_ids.index(name)]
            if feature_id not in dataset.feature_ids:
                continue
            values, scores = dataset.values[:, dataset.feature_ids.index(feature_id)], dataset.get_outcome().scores
            values, scores = values[np.isfinite(values), None].astype(float), scores[np.isfinite(values)]
            rank = int(np.linalg.matrix_rank(scores)) if len(values) else 0
            r_squared = compute_r_squared(standardize(values), scores) if rank else np.zeros(1)
            if compute_f_test_p_values(r_squared, rank, len(values) - rank - 1)[0] > MAX_DOUBTFUL_P_VALUE:
                source.log.decide("descriptors", f"'{feature_id}' stays a feature", evidence, "exclude", False)
                continue
            source.log.ask(
                "descriptors",
                f"Is '{feature_id}' a measurement that may become a marker? It is associated with the outcome, but "
                f"{evidence}. If so, add it to {mark_option('keep')}; if it describes the samples, to "
                f"{mark_option('exclude')} or to {mark_option('covariates')}.",
                "keep",
            )


def _infer_design(
    source: Source, dataset: Dataset, rows: IntArray, role_columns: dict[str, str], covariate_headings: list[str]
) -> tuple[InferredDesign, Fields]:
    """Return the design of `dataset`, whose samples are at `rows`, and the columns that have no role."""
    log, outcome = source.log, dataset.get_outcome()
    settings = {
        name: role_columns.get(name.removesuffix("_column"), getattr(source.options, name)) for name in DESIGN_OPTIONS
    }
    unused = source.fields.keys() - {*role_columns.values(), *covariate_headings, *source.conflicts} | {
        *settings.values()
    }
    columns = {heading: read_sample_column(source, heading, rows) for heading in source.fields if heading in unused}
    tables = columns.get(TABLE_FIELD, [])
    if (
        is_table_per_class := bool(tables)
        and outcome.has_classes
        and len(set(zip(tables, outcome.levels, strict=True))) == len(set(tables))
    ):
        log.cautions.append(
            "The tables were joined, and no table holds several classes. Any difference in how the tables were "
            "measured or processed passes for a difference between the classes."
        )
    technical_headings = [] if is_table_per_class else [TABLE_FIELD]
    names = strip_decorations(dataset.sample_ids)
    inferred = infer_design(dataset, columns, log, **settings, names=names, technical_headings=technical_headings)
    columns = {heading: cells for heading, cells in columns.items() if heading not in inferred.used_headings}
    log.leave_out("columns that describe the samples", columns)
    return inferred, columns
