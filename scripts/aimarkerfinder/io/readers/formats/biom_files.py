"""BIOM tables of version 1 (JSON) and 2 (HDF5), and QIIME 2's artifacts, which are zip archives with one of them."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

from aimarkerfinder.data.dataset import choose_dtype
from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.cells.files import explain_library_errors
from aimarkerfinder.io.readers.cells.limits import check_limits, check_table_size
from aimarkerfinder.io.readers.cells.rows import TableSource
from aimarkerfinder.io.readers.cells.text import open_content
from aimarkerfinder.io.readers.formats.base import Container, Format
from aimarkerfinder.io.readers.formats.registry import HDF5_SIGNATURE
from aimarkerfinder.io.readers.formats.taxonomy import TaxonomicFormat
from aimarkerfinder.io.readers.options import ReaderOptions

BIOM = Format(name="BIOM", kind="auto", absent_is_zero=True)
# MetaPhlAn's BIOM files have rows for all ranks.
BIOM_PROFILE = TaxonomicFormat(name="BIOM", kind="auto")
JSON_PATTERN = re.compile(rb'\s*\{.*("matrix_(element_)?type"|Biological Observation|biom-format)', re.DOTALL)
# An artifact's members are in one directory, which is named by a UUID.
ARTIFACT_PATTERN = re.compile(rb"PK\x03\x04.{26}[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/", re.DOTALL)


def read_container(source: TableSource, head: bytes, options: ReaderOptions, log: DecisionLog) -> Container | None:
    """Return the content of a BIOM file or of an artifact with a feature table."""
    is_json, is_artifact = JSON_PATTERN.match(head), ARTIFACT_PATTERN.match(head)
    if not isinstance(source, Path) or not (is_json or is_artifact or head.startswith(HDF5_SIGNATURE)):
        return None
    with explain_library_errors("BIOM"), open_content(source) as stream:
        import biom
        import h5py
        import msgspec

        if is_json:
            table = biom.Table.from_json(msgspec.json.decode(stream.read()))
        else:
            with h5py.File(_extract_table(stream) if is_artifact else stream) as file:
                if "observation" not in file:
                    raise InputError("this HDF5 file is neither AnnData nor BIOM. Save it as .h5ad, .biom or text.")
                table = biom.Table.from_hdf5(file)
    check_table_size(cell_count := table.shape[0] * table.shape[1], options.memory_limit)
    samples, features = (_tabulate_metadata(table, axis) for axis in ("sample", "observation"))
    has_ranks = BIOM_PROFILE.matches_table([], list(features.index[:100]))
    values = table.matrix_data.astype(choose_dtype(cell_count)).T.toarray()
    return Container(BIOM_PROFILE if has_ranks else BIOM, values, samples, features)


def _extract_table(stream: io.BufferedIOBase) -> io.BytesIO:
    archive = zipfile.ZipFile(stream)
    for member in archive.infolist():
        if member.filename.split("/")[1:] == ["data", "feature-table.biom"]:
            check_limits(bytes=member.file_size)
            return io.BytesIO(archive.read(member))
    raise InputError("this QIIME 2 artifact holds no feature table. Give one of the type FeatureTable.")


def _tabulate_metadata(table: Any, axis: str) -> Any:
    """Return a data frame of the metadata of `axis`, with a list such as a lineage joined to one cell."""
    import pandas as pd

    records = [
        {key: "; ".join(map(str, value)) if isinstance(value, list | tuple) else value for key, value in entry.items()}
        for entry in table.metadata(axis=axis) or ()
    ]
    return pd.DataFrame(records or None, index=table.ids(axis))


CONTAINER_READERS = (read_container,)
