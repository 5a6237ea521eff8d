"""The user's files as layers of values and fields of text, with the sample sheets joined to them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR
from aimarkerfinder.io.readers.cells import TableSource, clean_text
from aimarkerfinder.io.readers.names import normalize_sample_name, strip_decorations
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study import sample_sheets
from aimarkerfinder.io.readers.study.layers import Layer, Table, build_layers, merge_layer_fields, summarize_sources
from aimarkerfinder.io.readers.study.matching import parse_barcode, undouble_names
from aimarkerfinder.io.readers.study.sheets import Join, Sheet, build_usable_sheets, find_best_join, read_sheets
from aimarkerfinder.io.readers.table import Fields, Matrix, add_field, describe_column, harmonize_matrices, read_matrix
from aimarkerfinder.utils.arrays import IntArray
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import list_possible_names

# The field with the patient part of the barcodes, if a patient has several samples.
PATIENT_FIELD = "patient"


@dataclass(frozen=True, kw_only=True)
class Source:
    """What the files hold, before any sample or feature is left out.

    Attributes
    ----------
    name, field_source
        The prefixes of error messages: the tables' paths, and the paths of the files that supply the fields.
    fields
        The columns of the tables and sheets that describe samples. `numeric_fields` were found among the features.
    conflicts
        An error message for each field that has contradicting cells for one sample.
    join
        The sheet that has the most samples.
    other_sheets
        The other worksheets of the tables' workbooks.
    options
        The user's options, with headings in place of Galaxy's column numbers.
    """

    name: str
    field_source: str
    table_names: list[str]
    sample_ids: list[str]
    layers: list[Layer]
    fields: Fields
    numeric_fields: set[str]
    conflicts: dict[str, str]
    join: Join | None
    other_sheets: list[Sheet]
    options: ReaderOptions
    log: DecisionLog

    @property
    def delimiter(self) -> str:
        """The delimiter of the sample sheet; empty unless that is text."""
        return self.join.sheet.delimiter if self.join else ""

    @cached_property
    def feature_ids(self) -> list[str]:
        """The features of all layers, in order."""
        return list(chain.from_iterable(layer.feature_ids for layer in self.layers))

    @cached_property
    def control_types(self) -> list[str]:
        """Each sample's control type according to its table's format; empty for a study sample."""
        types = np.full(len(self.sample_ids), "", object)
        for layer in filter(lambda layer: layer.matrix.control_types, self.layers):
            types = np.where(types == "", np.array([*layer.matrix.control_types, ""], object)[layer.rows], types)
        return list(types)

    def get_names(self, rows: IntArray) -> list[str]:
        """Return the ids of the samples at `rows`."""
        return [self.sample_ids[row] for row in rows.tolist()]

    def get_field(self, heading: str) -> list[str]:
        """Return the cells of a field that has a role, and must therefore be free of contradictions."""
        if heading in self.conflicts:
            raise InputError(self.conflicts[heading])
        return self.fields[heading]

    def require_unique_names(self, rows: IntArray) -> None:
        """Raise `InputError` if one of the samples at `rows` has no name, or shares it within a layer."""
        names = set(self.get_names(rows))
        for layer in self.layers:
            matrix, locations = layer.matrix, dict[str, str]()
            # A repeated name is not matched between layers, so its rows may not be among `rows`.
            named_rows = (row for row, name in enumerate(matrix.sample_ids) if name in names)
            for row in named_rows if len(self.layers) > 1 else rows.tolist():
                name, location = matrix.sample_ids[row], matrix.sample_locations[row]
                if not name:
                    raise InputError(f"{layer.source}: {location} has no sample name. Name the sample, or remove it.")
                if locations.setdefault(name, location) != location:
                    raise InputError(
                        f"{layer.source}: the sample name '{name}' is in {locations[name]} and in {location}. Give "
                        f"each sample its own name, or name the column that has them ({mark_option('sample_column')})."
                    )

    def read_annotations(self) -> tuple[str, list[Fields]]:
        """Return the heading of the feature ids, and each layer's annotations: its own, and those of a joined table."""
        path = self.options.annotations
        sheets = self.other_sheets if path is None else read_sheets(path)
        id_heading, by_layer, joined_count = self.layers[0].matrix.feature_id_header, [], 0
        for layer in self.layers:
            by_layer.append(columns := dict(layer.matrix.annotations))
            join = find_best_join(sheets, layer.matrix.feature_ids)
            if join and (path is not None or all(join.matches)):
                id_heading, joined_count = join.heading, joined_count + join.match_count
                columns |= {f"{name} [2]" if name in columns else name: cells for name, cells in join.fields.items()}
        if joined_count:
            self.log.decide("annotations", f"for {joined_count} features, from a table of their own", "", "annotations")
        elif path is not None:
            raise InputError(
                f"{sheets[0].source}: the annotations have none of the features {format_names(self.feature_ids, 4)}. "
                f"Use the same names in both ({mark_option('annotations')})."
            )
        return id_heading if len(self.layers) == 1 else "feature", by_layer


@contextmanager
def collect_questions(caller_log: DecisionLog | None) -> Iterator[DecisionLog]:
    """Yield the log to read with, and raise its questions at the end, unless the caller will with `caller_log`.

    They also replace an `InputError`, which may be the consequence of a provisional answer.
    """
    log = DecisionLog() if caller_log is None else caller_log
    try:
        yield log
    except InputError:
        log.require_answers()
        raise
    if caller_log is None:
        log.require_answers()


def read_source(
    sources: Sequence[TableSource], options: ReaderOptions, log: DecisionLog, required_features: Collection[str] = ()
) -> Source:
    """Read the tables in `sources` and the sheets in `options`. `required_features` must be read as features."""
    paths = Counter(source.resolve() for source in sources if isinstance(source, Path))
    if repeated_names := [path.name for path, count in paths.items() if count > 1]:
        raise InputError(f"the table {format_names(repeated_names)} is given twice. Give it once.")
    sources, options = sample_sheets.correct_swap(sources, options, required_features, log)
    if (sheet_groups := sample_sheets.read_sample_sheets(sources, options)) and len(sheet_groups[0]) == 1:
        options = sample_sheets.resolve_column_numbers(options, sheet_groups[0][0])
    sheets = list(chain.from_iterable(sheet_groups))
    tables, other_sheets = _read_tables(sources, options, sheets, required_features, log)
    sample_ids, layers, featureless_layers = build_layers(tables, options, log)
    table_fields, differing_ids = merge_layer_fields([*layers, *featureless_layers])
    conflicts = {
        heading: f"the tables disagree on '{heading}' for {format_names(names)}. Correct it, or give samples that "
        "differ their own names."
        for heading, names in differing_ids.items()
    }
    numeric_fields = set[str]().union(*(table.matrix.numeric_fields for table in tables))
    joins = sample_sheets.join_sheets(sheet_groups, sample_ids, options) if sheets else []
    if not sheets and table_fields.keys() <= numeric_fields:
        # Without fields of its own, the table may have them in another worksheet.
        joins = list(filter(None, [find_best_join(other_sheets, sample_ids, options.sample_column)]))
    fields: Fields = {}
    for join in joins:
        matches = zip(sample_ids, join.matches, strict=True) if join is joins[0] else ()
        loose_pairs = format_names((f"{name} = {match}" for name, match in matches if match not in ("", name)), 3)
        evidence = loose_pairs and f"despite other spellings: {loose_pairs}"
        log.decide("sample sheet", f"joined by name on {describe_column(join.heading)}", evidence, "sample_column")
        conflicts |= {
            heading: f"the sample sheet has several rows for {format_names(names)} that differ in '{heading}'. Give "
            "each sample one value."
            for heading, names in join.conflicts.items()
        }
    for heading, cells in chain(*(join.fields.items() for join in joins), table_fields.items()):
        add_field(fields, heading, cells)
    if all(patients := [parse_barcode(name)[0] for name in sample_ids]) and len(set(patients)) < len(patients):
        fields.setdefault(PATIENT_FIELD, patients)
    name = summarize_sources(tables)
    return Source(
        name=name,
        field_source=", ".join([name] * bool(table_fields or not joins) + [join.sheet.source for join in joins]),
        table_names=[table.name for table in tables],
        sample_ids=sample_ids,
        layers=layers,
        fields=fields,
        numeric_fields=numeric_fields,
        conflicts=conflicts,
        join=joins[0] if joins else None,
        other_sheets=other_sheets,
        options=options,
        log=log,
    )


def _read_tables(
    sources: Sequence[TableSource],
    options: ReaderOptions,
    sheets: list[Sheet],
    required_features: Collection[str],
    log: DecisionLog,
) -> tuple[list[Table], list[Sheet]]:
    """Return the tables, and their workbooks' other worksheets."""
    feature_names = _add_unprefixed_names(required_features)
    options = replace(options, keep=sorted(_add_unprefixed_names(list_possible_names(options.keep))))
    known_samples = set[str]().union(*(sheet.normalized_names for sheet in sheets))
    tables, other_sheets = list[Table](), list[Sheet]()
    for source, name in zip(sources, _get_table_names(sources, options), strict=True):
        table_log, label = DecisionLog(), str(source) if isinstance(source, Path) else name
        with prefix_errors(label):
            matrix, worksheets = read_matrix(source, options, known_samples, feature_names, table_log)
            if len(sources) > 1 and len(matrix.feature_ids) == 1 and normalize_sample_name(name) in known_samples:
                # The sheet lists this file as a sample, so its one column of values is no feature.
                table_log, transposed = DecisionLog(), replace(options, samples_in=options.samples_in or "columns")
                matrix, worksheets = read_matrix(source, transposed, known_samples, feature_names, table_log)
        tables.append(Table(name, label, matrix := replace(matrix, sample_ids=undouble_names(matrix.sample_ids))))
        other_sheets += build_usable_sheets(worksheets)
        _merge_log(log, table_log, f"{name}: " if len(sources) > 1 and not matrix.is_single_sample else "")
        if not sheets and not matrix.is_single_sample and len(tables) < len(sources):
            # These names reveal the orientation of a later layer that has no classes of its own.
            known_samples.update(map(normalize_sample_name, matrix.sample_ids))
    matrices = [table.matrix for table in tables]
    if required_features and _are_layers_of_one_sample(matrices):
        matrices = [replace(matrix, is_single_sample=False) for matrix in matrices]
    matrices = harmonize_matrices(matrices, options, log)
    for index, (table, matrix) in enumerate(zip(tables, matrices, strict=True)):
        # The file's name is the sample's, unless the sheet has only the values' heading, or there is one file.
        is_listed = [normalize_sample_name(name) in known_samples for name in (table.name, *matrix.sample_ids[:1])]
        if matrix.is_single_sample and not (
            matrix.sample_ids[0] and not is_listed[0] and (is_listed[1] or len(tables) == 1)
        ):
            matrix = replace(matrix, sample_ids=strip_decorations([table.name]))
        tables[index] = replace(table, matrix=matrix)
    if not any(matrix.feature_ids for matrix in matrices):
        raise InputError(
            f"{tables[0].source}: there are no measurements, only the columns {format_names(matrices[0].sample_fields)}"
            f", which describe samples. Give your measurements as the table ({mark_option('table')}), and this file as "
            f"the sheet ({mark_option('samples')}); or name the columns that are features ({mark_option('keep')})."
        )
    if len(tables) == 1 and matrices[0].is_single_sample and not required_features:
        raise InputError(
            f"{tables[0].source}: this file holds one sample. Give the files of all samples, or a collection of them "
            f"({mark_option('table')})."
        )
    sample_sheets.require_one_sample_each(tables, known_samples if sheets else ())
    return tables, other_sheets


def _are_layers_of_one_sample(matrices: list[Matrix]) -> bool:
    if len(matrices) < 2 or any(matrix.sample_ids != matrices[0].sample_ids[:1] for matrix in matrices):
        return False
    feature_ids = [name for matrix in matrices for name in matrix.feature_ids]
    return all(matrices[0].sample_ids) and len(set(feature_ids)) == len(feature_ids)


def _add_unprefixed_names(names: Collection[str]) -> set[str]:
    """Add `feature` for each `layer:feature`, as the layer's own table calls it."""
    return {*names, *(name.partition(LAYER_SEPARATOR)[2] for name in names)} - {""}


def _get_table_names(sources: Sequence[TableSource], options: ReaderOptions) -> list[str]:
    """Return the file names; or the directory names where those alone differ, as with Salmon's `quant.sf`."""
    if options.file_names and len(options.file_names) != len(sources):
        raise InputError(
            f"there are {len(sources)} table(s), but {len(options.file_names)} name(s) for them. Give one name per "
            f"table ({mark_option('file_names')})."
        )
    paths = [source if isinstance(source, Path) else Path(f"table {i}") for i, source in enumerate(sources, 1)]
    names, directory_names = [path.name for path in paths], [path.absolute().parent.name for path in paths]
    is_named_by_directory = len(set(names)) == 1 and len(set(directory_names)) > 1
    return list(map(clean_text, options.file_names or (directory_names if is_named_by_directory else names)))


def _merge_log(log: DecisionLog, table_log: DecisionLog, prefix: str) -> None:
    for decision in table_log.decisions:
        log.decide(decision.topic, prefix + decision.value, decision.evidence, decision.setting, decision.is_certain)
    for question in table_log.questions:
        if prefix or all(other.topic != question.topic for other in log.questions):
            log.ask(question.topic, prefix + question.text, question.setting)
    log.cautions += [prefix + caution for caution in table_log.cautions if prefix + caution not in log.cautions]
    for reason, names in table_log.left_out.items():
        listed_names = set(log.left_out.get(reason, ()))
        leave_out = log.leave_out_samples if reason in table_log.sample_reasons else log.leave_out
        leave_out(reason, [name for name in names if name not in listed_names])
