"""Recognize a file by its content, and open it as worksheets: text, xlsx, xls, ods or Parquet."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import Any

from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.cells.limits import check_limits
from aimarkerfinder.io.readers.cells.rows import Frame, Row, TableSource, Worksheet, clean_text, format_cell
from aimarkerfinder.io.readers.cells.text import open_content, read_text
from aimarkerfinder.io.readers.names import find_heading
from aimarkerfinder.utils.formatting import format_names

ZIP_SIGNATURE, XLS_SIGNATURE, PARQUET_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
DOCUMENT_PATTERN = re.compile(rb'\s*(<!doctype html|<html|%PDF-|\{\s*")', re.IGNORECASE)
DIMENSION_PATTERN = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_worksheets(source: TableSource, memory_limit: float = inf) -> dict[str, Worksheet]:
    """Return a workbook's non-empty worksheets by name. Any other source is one worksheet with an empty name."""
    if not isinstance(source, Path):
        return {"": Worksheet(_wrap_data_frame(source.obs if hasattr(type(source), "obsm") else source))}
    with open_content(source) as stream:
        if DOCUMENT_PATTERN.match(head := stream.read(64)):
            # Galaxy proposes the newest dataset, which may be a result.
            raise InputError("this is a report or another document, not a table. Choose your table of measurements.")
        if head.startswith((ZIP_SIGNATURE, XLS_SIGNATURE)):
            return _read_workbook(io.BytesIO(head + stream.read())) or {"": Worksheet([])}
    is_parquet = head.startswith(PARQUET_SIGNATURE)
    return {"": Worksheet(_open_parquet(source)) if is_parquet else read_text(source, memory_limit)}


def find_worksheet(name: str, names: list[str], option: str) -> str:
    """Return the one of `names` that equals `name` apart from case and spacing. `option` is named in the error."""
    if (index := find_heading(name, names)) is not None:
        return names[index]
    remedy = f"Choose from {format_names(names)}" if any(names) else "It is not a workbook, so name none"
    raise InputError(f"there is no worksheet '{name}'. {remedy} ({mark_option(option)}).")


@contextmanager
def explain_library_errors(name: str) -> Iterator[None]:
    """Raise `InputError` if an optional library is missing, or a library fails on a file of the format `name`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        remedy = "Install it with: pip install 'aimarkerfinder[hdf5]'"
        raise InputError(f"reading {name} needs the library {error.name}. {remedy}") from None
    except Exception as error:
        raise InputError(f"this {name} file can't be read ({error}). Export or upload it again.") from error


def _wrap_data_frame(table: Any) -> Frame:
    """Wrap `table`. Its index becomes the first column, unless it is a sequence of unnamed row numbers."""
    if any(table.index.names) or table.index.dtype.kind not in "iu":
        import pandas as pd

        names = table.index.to_frame().set_axis([name or "" for name in table.index.names], axis=1)
        table = pd.concat([part.reset_index(drop=True) for part in (names, table)], axis=1)
    header = [clean_text(format_cell(name)) for name in table.columns]
    return Frame(header, len(table), lambda columns: table.iloc[:, columns])


def _open_parquet(path: Path) -> Frame:
    import pyarrow.parquet

    with explain_library_errors("Parquet"):
        schema = (file := pyarrow.parquet.ParquetFile(path)).schema_arrow
    # pandas stores its index after the other columns.
    index_names = [name for name in (schema.pandas_metadata or {}).get("index_columns", ()) if isinstance(name, str)]
    names = [
        name
        for name in dict.fromkeys([*index_names, *schema.names])
        if not (name.startswith("__index") and pyarrow.types.is_integer(schema.field(name).type))
    ]

    def read_columns(columns: slice) -> Any:
        with explain_library_errors("Parquet"):
            return file.read(names[columns], use_threads=False).replace_schema_metadata().to_pandas(use_threads=False)

    header = ["" if name.startswith("__index_level_") else clean_text(name) for name in names]
    return Frame(header, file.metadata.num_rows, read_columns)


def _read_workbook(content: io.BytesIO) -> dict[str, Worksheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        if zipfile.is_zipfile(content):
            _check_dimensions(zipfile.ZipFile(content))
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return {name: Worksheet(rows) for name in names if (rows := _read_worksheet(workbook, name))}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"this is no workbook that can be opened ({error}). Save it again as xlsx, without a password; "
            "unpack a zip archive."
        ) from None


def _check_dimensions(archive: zipfile.ZipFile) -> None:
    """Check the declared dimensions: calamine allocates a worksheet's whole bounding rectangle, however empty."""
    check_limits(bytes=sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        with archive.open(member) as stream:
            if dimension := DIMENSION_PATTERN.search(stream.read(4096)):
                letters, row_count = dimension[1], int(dimension[2])
                column_count = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
                check_limits(cells_in_a_worksheet=column_count * row_count)


def _read_worksheet(workbook: Any, name: str) -> list[Row]:
    import python_calamine

    # conda-forge's release lacks this option.
    keys = ["load_merged_cells"] if hasattr(python_calamine, "MergedCellsNotSupported") else []
    try:
        worksheet = workbook.get_sheet_by_name(name, **dict.fromkeys(keys, True))
        merged_ranges = worksheet.merged_cell_ranges or ()
    except python_calamine.CalamineError:
        # ods has no merged ranges.
        worksheet, merged_ranges = workbook.get_sheet_by_name(name, **dict.fromkeys(keys, False)), ()
    check_limits(cells_in_a_worksheet=worksheet.height * worksheet.width)
    rows = worksheet.to_python(skip_empty_area=False)
    # A class is often written once, in a cell that is merged across its samples.
    for (top, left), (bottom, right) in merged_ranges:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    texts = ("\t".join(map(format_cell, row)) for row in rows)
    return [(line, text) for line, text in enumerate(texts, 1) if text.strip()]
