"""AnnData, in memory or as an .h5ad file: `X` has the values, `obs` the samples and `var` the features."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells.files import explain_library_errors
from aimarkerfinder.io.readers.cells.limits import check_table_size
from aimarkerfinder.io.readers.cells.numbers import is_integer_valued
from aimarkerfinder.io.readers.cells.rows import TableSource
from aimarkerfinder.io.readers.formats.base import Container, Format
from aimarkerfinder.io.readers.formats.registry import HDF5_SIGNATURE
from aimarkerfinder.io.readers.headings import find_matches, find_sample_headings, match_pattern
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.io.readers.options import NO_COLUMN, ReaderOptions
from aimarkerfinder.utils.formatting import format_names

ANNDATA = Format(name="AnnData", shape="rows", kind="auto")
BARCODE_PATTERN = r".*(?-i:[ACGT]{12}).*"
# The columns that Scanpy and Seurat add for cells.
CELL_HEADING_PATTERN = r"n_genes(_by_counts)?|n(Count|Feature)_\w+|leiden.*|louvain.*|seurat_clusters|.*doublet.*"
# More rows than this for each sample or subject, on average, are cells and no replicates.
MAX_REPLICATE_COUNT = 50
# A column with fewer levels may be a category, such as the type of donor.
MIN_SAMPLE_COUNT = 4
CELLS_PER_BLOCK = 2**23


def read_container(source: TableSource, head: bytes, options: ReaderOptions, log: DecisionLog) -> Container | None:
    """Return the content of an AnnData object or file, with the cells of each sample pooled."""
    if not isinstance(source, Path):
        return _read_anndata(source, options, log) if hasattr(type(source), "obsm") else None
    if not head.startswith(HDF5_SIGNATURE):
        return None
    with explain_library_errors("HDF5"):
        import anndata
        import h5py

        with h5py.File(source) as file:
            if "obs" not in file:
                return None
        with closing((data := anndata.read_h5ad(source, backed="r")).file):
            return _read_anndata(data, options, log)


def _read_anndata(data: Any, options: ReaderOptions, log: DecisionLog) -> Container:
    from scipy import sparse

    samples, matrix = data.obs, data.X
    if matrix is None or 0 in data.shape:
        raise InputError("this AnnData has no values in X. Copy the layer that you want to analyze to X.")
    codes, heading = np.arange(len(samples)), _find_pooling_column(samples, options, log)
    if heading is not None:
        cells = samples[heading]
        if cells.isna().any():
            raise InputError(f"{cells.isna().sum()} cell(s) have no '{heading}'. Remove them from the AnnData.")
        codes, groups = cells.factorize()[0], samples.groupby(heading, sort=False, observed=True)
        samples = groups.first().loc[:, (groups.nunique(dropna=False) == 1).all()]
    check_table_size(cell_count := len(samples) * data.n_vars, options.memory_limit)
    values = np.zeros((len(samples), data.n_vars), choose_dtype(cell_count))
    for start in range(0, data.n_obs, step := 1 + CELLS_PER_BLOCK // data.n_vars):
        block = matrix[start : start + step]
        rows, inverse = np.unique(codes[start : start + step], return_inverse=True)
        if heading is not None:
            block = sparse.csr_array((np.ones(len(inverse)), (inverse, np.arange(len(inverse))))) @ block
        values[rows] += block.toarray() if sparse.issparse(block) else block
    if heading is not None:
        statistic = "sum" if is_integer_valued(values) else "mean"
        values /= np.bincount(codes)[:, None] if statistic == "mean" else 1
        value = f"the {statistic} of the cells of each '{heading}' is one sample"
        log.decide("study", value, f"the AnnData has {data.n_obs:,} cells", "sample_column")
    return Container(ANNDATA, values, samples, data.var)


def _find_pooling_column(samples: Any, options: ReaderOptions, log: DecisionLog) -> Any:
    """Return the column of `samples` by which its rows are pooled, or None if each row is a sample."""
    headings = list(map(str, samples.columns))
    if options.sample_column and (index := find_heading(options.sample_column, headings)) is not None:
        return None if samples.iloc[:, index].is_unique else samples.columns[index]
    keys = [headings[index] for index in find_sample_headings(headings)]
    keys = [key for key in keys if not match_pattern("(run|file|replicate).*", key)]
    has_barcodes = 2 * len(find_matches(BARCODE_PATTERN, names := list(map(str, samples.index[:100])))) > len(names)
    has_many_rows = any(MIN_SAMPLE_COUNT <= samples[key].nunique() < len(samples) / MAX_REPLICATE_COUNT for key in keys)
    has_cells = has_barcodes or has_many_rows or find_matches(CELL_HEADING_PATTERN, headings)
    if has_cells and options.subject_column != NO_COLUMN:
        log.ask_now(
            "cells",
            f"Are the {len(samples):,} rows of this AnnData single cells? If so, set {mark_option('sample_column')} "
            f"to the column of obs that names each cell's sample ({format_names(keys or headings)}), to pool the "
            f"cells. If they are independent samples, set {mark_option('subject_column')} to 'none'.",
            "sample_column",
        )
    return None


CONTAINER_READERS = (read_container,)
