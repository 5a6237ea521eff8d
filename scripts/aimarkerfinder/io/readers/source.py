"""The user's files as layers of values and fields of text, with the sample sheets joined to them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR
from aimarkerfinder.io.readers.descriptors import find_descriptor_columns
from aimarkerfinder.io.readers.fields import Fields, add_field
from aimarkerfinder.io.readers.matrix import Matrix, take_block
from aimarkerfinder.io.readers.matrix_file import read_matrix
from aimarkerfinder.io.readers.names import find_heading, normalize_sample_name, strip_decoration, undouble_names
from aimarkerfinder.io.readers.numerals import TEXT
from aimarkerfinder.io.readers.options import NO_COLUMN, ReaderOptions
from aimarkerfinder.io.readers.sample_sheets import (
    SWAP_REMEDY,
    join_sheets,
    log_join,
    read_sample_sheets,
    require_not_swapped,
    resolve_column_numbers,
)
from aimarkerfinder.io.readers.sheets import Join, Sheet, build_usable_sheets, find_best_join
from aimarkerfinder.io.readers.tables import (
    Layer,
    Table,
    align_layers,
    group_tables,
    merge_layer_fields,
    name_layers,
    stack_tables,
)
from aimarkerfinder.io.readers.text import clean_text, open_content
from aimarkerfinder.utils.arrays import Float64Array, IntArray
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import list_possible_names, split_names

NON_TABLE_PATTERN = re.compile(rb'\s*(<!doctype html|<html|%PDF-|\{\s*")', re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Source:
    """What the files hold, before any sample or feature is left out.

    Attributes
    ----------
    name, field_source
        The prefixes of error messages: the tables' paths, and the paths of the files that supply the fields.
    fields
        The columns of the tables and sheets that describe samples. `numeric_descriptors` names those that were found
        among the features.
    conflicts
        An error message for each field that has contradicting cells for one sample.
    options
        The user's options, with headings in place of Galaxy's column numbers.
    other_sheets
        The other worksheets of the tables' workbooks.
    """

    name: str
    field_source: str
    table_names: list[str]
    sample_ids: list[str]
    layers: list[Layer]
    fields: Fields
    numeric_descriptors: set[str]
    conflicts: dict[str, str]
    join: Join | None
    other_sheets: list[Sheet]
    options: ReaderOptions
    log: DecisionLog

    @cached_property
    def feature_ids(self) -> list[str]:
        """The features of all layers, in order."""
        return [name for layer in self.layers for name in layer.feature_ids]

    @cached_property
    def feature_layers(self) -> list[str]:
        """The layer name of each of `feature_ids`."""
        return [layer.name for layer in self.layers for _ in layer.matrix.feature_ids]

    @cached_property
    def control_types(self) -> list[str]:
        """Each sample's control type according to its table's layout; empty for a study sample."""
        types = [""] * len(self.sample_ids)
        for layer in self.layers:
            for index, row in enumerate(layer.rows if layer.matrix.control_types else ()):
                types[index] = types[index] or ("" if row is None else layer.matrix.control_types[row])
        return types

    def get_values(
        self, rows: Sequence[int], columns: Sequence[int], zero_missing_layers: Collection[str]
    ) -> Float64Array:
        """Return a new array of shape (len(rows), len(columns)). A sample is NaN in a layer that lacks it."""
        indices, start = np.array(columns, dtype=np.int64), 0
        blocks = []
        for layer in self.layers:
            is_in_layer = (indices >= start) & (indices < start + len(layer.matrix.feature_ids))
            block = _extract_values(layer, rows, indices[is_in_layer] - start)
            if layer.name in zero_missing_layers:
                block[block == 0] = np.nan
            blocks.append((is_in_layer, block))
            start += len(layer.matrix.feature_ids)
        if len(blocks) == 1:
            return blocks[0][1]
        values = np.empty((len(rows), len(columns)))
        for is_in_layer, block in blocks:
            values[:, is_in_layer] = block
        return values

    def require_unique_names(self, rows: Sequence[int]) -> None:
        """Raise `InputError` if one of the samples at `rows` has no name, or shares it within a layer."""
        for layer in self.layers:
            matrix, locations = layer.matrix, dict[str, str]()
            matrix_rows = [row for index in rows if (row := layer.rows[index]) is not None]
            if len(self.layers) > 1:
                # A repeated name is not matched between layers, so its rows are not among `rows`.
                names = {self.sample_ids[index] for index in rows}
                matrix_rows = [row for row, name in enumerate(matrix.sample_ids) if name in names]
            for name, location in ((matrix.sample_ids[row], matrix.sample_locations[row]) for row in matrix_rows):
                if not name:
                    raise InputError(f"{location} has no sample name. Name the sample, or remove it.")
                if locations.setdefault(name, location) != location:
                    raise InputError(
                        f"the sample name '{name}' is in {locations[name]} and in {location}. Give each sample its "
                        f"own name, or name the column that has them ({mark_option('sample_column')})."
                    )

    def get_field(self, heading: str) -> list[str]:
        """Return the cells of a field that has a role, and must therefore be free of contradictions."""
        if heading in self.conflicts:
            raise InputError(self.conflicts[heading])
        return self.fields[heading]


def read_source(
    paths: Sequence[Path],
    options: ReaderOptions,
    required_features: Collection[str] = (),
    log: DecisionLog | None = None,
) -> Source:
    """Read the tables at `paths` and the sheets in `options`. `required_features` must be read as features."""
    log, sheets = log or DecisionLog(), read_sample_sheets(paths, options)
    if repeated_paths := [path for path, count in Counter(path.resolve() for path in paths).items() if count > 1]:
        raise InputError(
            f"the table {format_names(path.name for path in repeated_paths)} is given twice. Give it once."
        )
    options = resolve_column_numbers(options, sheets)
    tables, other_sheets, numeric_descriptors = _read_tables(paths, options, sheets, required_features, log)
    source_name = ", ".join(map(str, paths[:3])) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
    with prefix_errors(source_name):
        if len(tables) == 1 and tables[0].matrix.is_single_sample and not required_features:
            raise InputError("this file holds one sample. Give the files of all samples, or a collection of them.")
        sample_ids, layers, featureless_layers = _build_layers(tables, options, log)
    if not required_features:
        require_not_swapped(source_name, layers, sheets, options)
    table_fields, differing_ids = merge_layer_fields([*layers, *featureless_layers])
    conflicts = {
        heading: f"the tables disagree on '{heading}' for {format_names(names)}. Correct it, or give samples that "
        "differ their own names."
        for heading, names in differing_ids.items()
    }

    joins = join_sheets(sheets, sample_ids, options) if sheets else []
    if not sheets and table_fields.keys() <= numeric_descriptors:
        # Without fields of its own, the table may have them in another worksheet.
        joins = list(filter(None, [find_best_join(other_sheets, sample_ids, options.sample_column)]))
    fields: Fields = {}
    for join in joins:
        log_join(join, sample_ids if join is joins[0] else [], log)
        for heading, cells in join.align_fields(len(sample_ids)).items():
            add_field(fields, heading, cells)
        conflicts |= {
            heading: f"the sample sheet has several rows for {format_names(names)} that differ in "
            f"'{heading}'. Give each sample one value."
            for heading, names in join.conflicts.items()
        }
    for heading, cells in table_fields.items():
        add_field(fields, heading, cells)
    sheet_names = list(map(str, options.sheet_paths))
    return Source(
        name=source_name,
        field_source=", ".join([*([source_name] if table_fields or not sheet_names else []), *sheet_names]),
        table_names=[table.name for table in tables],
        sample_ids=sample_ids,
        layers=layers,
        fields=fields,
        numeric_descriptors=numeric_descriptors,
        conflicts=conflicts,
        join=joins[0] if joins else None,
        other_sheets=other_sheets,
        options=options,
        log=log,
    )


def _read_tables(
    paths: Sequence[Path],
    options: ReaderOptions,
    sheets: list[Sheet],
    required_features: Collection[str],
    log: DecisionLog,
) -> tuple[list[Table], list[Sheet], set[str]]:
    """Return the tables, their workbooks' other worksheets, and the descriptors found among their features."""
    feature_names = _add_unprefixed_names(required_features)
    matrix_options = replace(options, keep=sorted(_add_unprefixed_names(list_possible_names(options.keep))))
    kept_names = {*map(clean_text, matrix_options.keep), *feature_names}
    known_samples = set[str]().union(*(sheet.normalized_cells for sheet in sheets))
    tables, other_sheets, numeric_descriptors = list[Table](), list[Sheet](), set[str]()
    for path, name in zip(paths, _get_table_names(paths, options), strict=True):
        table_log = DecisionLog()
        with prefix_errors(path):
            _require_table_file(path)
            matrix, worksheets = read_matrix(path, matrix_options, known_samples, feature_names, table_log)
        matrix, moved_headings = _move_descriptors(matrix, options, kept_names)
        sample_ids = [strip_decoration(name) or name] if matrix.is_single_sample else undouble_names(matrix.sample_ids)
        tables.append(Table(name, replace(matrix, sample_ids=sample_ids)))
        numeric_descriptors.update(moved_headings)
        other_sheets += build_usable_sheets(worksheets)
        _merge_log(log, table_log, f"{name}: " if len(paths) > 1 and not matrix.is_single_sample else "")
        if not sheets and not matrix.is_single_sample:
            # These names reveal the orientation of a later layer that has no classes of its own.
            known_samples.update(map(normalize_sample_name, sample_ids))
    return tables, other_sheets, numeric_descriptors


def _require_table_file(path: Path) -> None:
    """Refuse an HTML, PDF or JSON file. Galaxy proposes the newest dataset, which may be a result."""
    with open_content(path) as stream:
        if NON_TABLE_PATTERN.match(stream.read(64)):
            raise InputError("this is a report or another document, not a table. Choose your table of measurements.")


def _add_unprefixed_names(names: Collection[str]) -> set[str]:
    """Add `feature` for each `layer:feature`, as the layer's own table calls it."""
    return {*names, *(name.partition(LAYER_SEPARATOR)[2] for name in names)} - {""}


def _get_table_names(paths: Sequence[Path], options: ReaderOptions) -> list[str]:
    """Return the file names; or the directory names where those alone differ, as with Salmon's `quant.sf`."""
    if options.file_names:
        if len(options.file_names) != len(paths):
            raise InputError(
                f"there are {len(paths)} table(s), but {len(options.file_names)} name(s) for them. Give one name "
                f"per table ({mark_option('file_names')})."
            )
        return [clean_text(name) for name in options.file_names]
    names, directory_names = [path.name for path in paths], [path.absolute().parent.name for path in paths]
    is_named_by_directory = len(paths) > 1 and len(set(names)) == 1 and len(set(directory_names)) > 1
    return [clean_text(name) for name in (directory_names if is_named_by_directory else names)]


def _move_descriptors(matrix: Matrix, options: ReaderOptions, kept_names: set[str]) -> tuple[Matrix, list[str]]:
    """Move the features that describe samples, or that have a role, to the fields. Also return their headings."""
    headings, columns = matrix.feature_ids, set[int]()
    if matrix.layout.kind == "auto" and not matrix.is_single_sample:
        columns.update(find_descriptor_columns(headings, matrix.values, kept_names))
    covariates = split_names(options.covariates, {*headings, *matrix.sample_fields}) if options.covariates else []
    for name in replace(options, covariates=covariates).role_columns:
        is_field = name == NO_COLUMN or find_heading(name, list(matrix.sample_fields)) is not None
        if not is_field and name not in kept_names and (column := find_heading(name, headings)) is not None:
            columns.add(column)
    if not columns:
        return matrix, []
    fields, moved = dict(matrix.sample_fields), sorted(columns)
    for column in moved:
        add_field(
            fields, headings[column], [_get_cell_text(matrix, row, column) for row in range(len(matrix.sample_ids))]
        )
    reduced = replace(matrix, sample_fields=fields).take_features([i for i in range(len(headings)) if i not in columns])
    return reduced, [headings[column] for column in moved]


def _get_cell_text(matrix: Matrix, row: int, column: int) -> str:
    """Return the cell as typed if it is a code, and else the number that the table's decimal mark gives."""
    value = float(matrix.values[row, column])
    return repr(value) if np.isfinite(value) and not value.is_integer() else matrix.get_cell(row, column)[1]


def _merge_log(log: DecisionLog, table_log: DecisionLog, prefix: str) -> None:
    for decision in table_log.decisions:
        log.decide(decision.topic, prefix + decision.value, decision.evidence, decision.setting, decision.is_certain)
    log.cautions += [prefix + caution for caution in table_log.cautions if prefix + caution not in log.cautions]
    for reason, names in table_log.left_out.items():
        listed_names = set(log.left_out.get(reason, ()))
        log.leave_out(reason, [name for name in names if name not in listed_names])


def _build_layers(
    tables: list[Table], options: ReaderOptions, log: DecisionLog
) -> tuple[list[str], list[Layer], list[Layer]]:
    """Return the sample ids, the layers, and the tables that only describe samples."""
    measured = [table for table in tables if table.matrix.feature_ids]
    if not measured:
        raise InputError(
            f"there are no measurements, only the columns {format_names(tables[0].matrix.sample_fields)}, which "
            f"describe samples. {SWAP_REMEDY} ({mark_option('samples')}); or name the columns that are features "
            f"({mark_option('keep')})."
        )
    groups, described = group_tables(measured), [table for table in tables if not table.matrix.feature_ids]
    names = name_layers(measured, groups, split_names(options.layer_names))
    matrices = [*(stack_tables(group, log) for group in groups), *(table.matrix for table in described)]
    sample_ids, layers = align_layers([*names, *(table.name for table in described)], matrices)
    return sample_ids, layers[: len(groups)], layers[len(groups) :]


def _extract_values(layer: Layer, rows: Sequence[int], columns: IntArray) -> Float64Array:
    matrix = layer.matrix
    is_absent = np.array([layer.rows[row] is None for row in rows], dtype=bool)
    matrix_rows = np.array([layer.rows[row] or 0 for row in rows], dtype=np.int64)
    if (np.diff(matrix_rows) > 0).all() and (np.diff(columns) > 0).all():
        values = np.array(take_block(matrix.values, matrix_rows.tolist(), columns.tolist()), order="C")
    else:
        values = np.ascontiguousarray(matrix.values[np.ix_(matrix_rows, columns)])
    values[is_absent] = np.nan
    if (is_text := values == TEXT).any():
        row, column = divmod(int(is_text.argmax()), len(columns))
        row, column = int(matrix_rows[row]), int(columns[column])
        location, text = matrix.get_cell(row, column)
        raise InputError(
            f"{location}, sample '{matrix.sample_ids[row]}', feature '{layer.feature_ids[column]}': '{text}' is not "
            f"a plain number ({is_text.sum()} such cell(s) in all). Write numbers without brackets or units, and NA "
            f"for a missing value; name the decimal mark ({mark_option('decimal')}); or leave the sample or the "
            f"feature out ({mark_option('exclude')})."
        )
    return values
