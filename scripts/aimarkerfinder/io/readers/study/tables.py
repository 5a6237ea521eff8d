"""Read the user's tables of measurements, and name the sample of each file that holds one."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option, prefix_errors
from aimarkerfinder.io.cohort_table import LAYER_SEPARATOR
from aimarkerfinder.io.readers.cells.rows import TableSource, clean_text
from aimarkerfinder.io.readers.names import normalize_sample_name, strip_decorations
from aimarkerfinder.io.readers.options import ReaderOptions
from aimarkerfinder.io.readers.study.matching import undouble_names
from aimarkerfinder.io.readers.study.sheets import Sheet, build_usable_sheets
from aimarkerfinder.io.readers.study.stacking import Table
from aimarkerfinder.io.readers.table.matrix import Matrix, Request
from aimarkerfinder.io.readers.table.reader import harmonize_matrices, read_matrix
from aimarkerfinder.utils.formatting import format_names
from aimarkerfinder.utils.names import list_possible_names


def read_tables(
    sources: Sequence[TableSource],
    options: ReaderOptions,
    sheets: list[Sheet],
    features: Collection[str],
    log: DecisionLog,
) -> tuple[list[Table], list[Sheet]]:
    """Return the tables, and their workbooks' other worksheets. A model's `features` must be read as features."""
    known_samples = set[str]().union(*(sheet.normalized_names for sheet in sheets))
    names = _name_tables(sources, options)
    features, kept_names = _add_unprefixed_names(features), _add_unprefixed_names(list_possible_names(options.keep))
    request = Request(options, known_samples, features, set(map(clean_text, features | kept_names)), log)
    labels = [str(source) if isinstance(source, Path) else name for source, name in zip(sources, names, strict=True)]
    matrices, other_sheets = list[Matrix](), list[Sheet]()
    for source, name, label in zip(sources, names, labels, strict=True):
        with prefix_errors(label):
            matrix, worksheets = read_matrix(source, replace(request, log=(table_log := DecisionLog())))
        matrices.append(matrix := replace(matrix, sample_ids=undouble_names(matrix.sample_ids)))
        other_sheets += build_usable_sheets(worksheets)
        log.merge(table_log, f"{name}: " if len(sources) > 1 and not matrix.is_single_sample else "")
        if not sheets and not matrix.is_single_sample and len(matrices) < len(sources):
            # These names reveal the orientation of a later layer that has no classes of its own.
            known_samples.update(map(normalize_sample_name, matrix.sample_ids))
    if features and _are_layers_of_one_sample(matrices):
        matrices = [replace(matrix, is_single_sample=False) for matrix in matrices]
    tables, option = list[Table](), mark_option("table")
    for name, label, matrix in zip(names, labels, harmonize_matrices(matrices, request), strict=True):
        is_file_listed = request.is_known_sample(name)
        listed_count = sum(map(request.is_known_sample, matrix.sample_ids))
        # The file's name is the sample's, unless the sheet has only the values' heading, or there is one file.
        if matrix.is_single_sample and (is_file_listed or not matrix.sample_ids[0] or (names[1:] and not listed_count)):
            matrix = replace(matrix, sample_ids=strip_decorations([name]))
        elif sheets and names[1:] and is_file_listed and 2 * listed_count <= len(matrix.sample_ids):
            raise InputError(
                f"{label}: this file's format is not recognized ({option}). The sample sheet lists the file as one "
                f"sample, but it has values for {format_names(matrix.sample_ids, 4)}. Keep only the feature names and "
                "one column of values in each file."
            )
        tables.append(Table(name, label, matrix))
    if not any(table.matrix.feature_ids for table in tables):
        raise InputError(
            f"{labels[0]}: there are no measurements, only the columns {format_names(matrices[0].sample_fields)}, "
            f"which describe samples. Give your measurements as the table ({option}), and this file as the sheet "
            f"({mark_option('samples')}); or name the columns that are features ({mark_option('keep')})."
        )
    if len(tables) == 1 and matrices[0].is_single_sample and not features:
        remedy = f"Give the files of all samples, or a collection of them ({option})."
        raise InputError(f"{labels[0]}: this file holds one sample. {remedy}")
    return tables, other_sheets


def _are_layers_of_one_sample(matrices: list[Matrix]) -> bool:
    if len(matrices) < 2 or any(matrix.sample_ids != matrices[0].sample_ids[:1] for matrix in matrices):
        return False
    feature_ids = [name for matrix in matrices for name in matrix.feature_ids]
    return all(matrices[0].sample_ids) and len(set(feature_ids)) == len(feature_ids)


def _add_unprefixed_names(names: Collection[str]) -> set[str]:
    """Add `feature` for each `layer:feature`, as the layer's own table calls it."""
    return {*names, *(name.partition(LAYER_SEPARATOR)[2] for name in names)} - {""}


def _name_tables(sources: Sequence[TableSource], options: ReaderOptions) -> list[str]:
    """Return the file names; or the directory names where those alone differ, as with Salmon's `quant.sf`."""
    paths = [source if isinstance(source, Path) else Path(f"table {i}") for i, source in enumerate(sources, 1)]
    if repeated := [path.name for path, count in Counter(map(Path.resolve, paths)).items() if count > 1]:
        raise InputError(f"the table {format_names(repeated)} is given twice. Give it once.")
    if len(options.file_names or paths) != len(paths):
        remedy = f"Give one name per table ({mark_option('file_names')})."
        raise InputError(f"there are {len(paths)} table(s), but {len(options.file_names)} name(s) for them. {remedy}")
    names, directory_names = [path.name for path in paths], [path.absolute().parent.name for path in paths]
    is_named_by_directory = len(set(names)) == 1 and len(set(directory_names)) > 1
    return list(map(clean_text, options.file_names or (directory_names if is_named_by_directory else names)))
