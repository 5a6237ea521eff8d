"""Convert the tables and reading options that a Python caller passes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aimarkerfinder.config import PARAMETERS
from aimarkerfinder.config.base import convert_names, describe_unknown_name
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers.options import ReaderOptions

if TYPE_CHECKING:
    import pandas as pd
    from anndata import AnnData

type Table = str | os.PathLike[str] | pd.DataFrame | AnnData
# One table, several, or several by layer name.
type Tables = Table | Sequence[Table] | Mapping[str, Table]

READER_FIELDS = {field.name: field for field in fields(ReaderOptions)}


def convert_inputs(tables: Tables, options: Mapping[str, Any]) -> tuple[list[Any], ReaderOptions]:
    """Return the readers' arguments. An option that is None is not given."""
    values = {name: _convert_option(name, value) for name, value in options.items() if value is not None}
    if isinstance(tables, Mapping):
        names = dict.fromkeys(("layer_names", "file_names"), convert_names(tables))
        tables, values = list(tables.values()), names | values
    if not (sources := _convert_tables("tables", tables)):
        raise InputError("tables is empty. Give at least one table.")
    return sources, ReaderOptions(**values)


def list_input_paths(sources: Sequence[Any], options: ReaderOptions) -> list[Path]:
    """Return the files among the results of `convert_inputs`."""
    sheets = _convert_tables("samples", options.samples or [])
    return [source.absolute() for source in (*sources, *sheets, options.annotations) if isinstance(source, Path)]


def is_anndata(value: object) -> bool:
    """Return whether `value` is an AnnData, without importing that optional library."""
    return hasattr(value, "obs_names") and hasattr(value, "var_names")


def _convert_option(name: str, value: Any) -> Any:
    if name not in READER_FIELDS:
        if name in PARAMETERS:
            raise InputError(f"'{name}' is a setting of the analysis. Pass it to run_analysis.")
        raise InputError(f"there is no reading option {describe_unknown_name(name, READER_FIELDS)}")
    if name == "samples":
        return _convert_tables(name, value)
    if name == "annotations":
        return _convert_table(name, value)
    if READER_FIELDS[name].default == ():
        return convert_names(value)
    # A cell or a heading may be given as a number, as in event_value=1.
    return str(value) if READER_FIELDS[name].type == str | None else value


def _convert_tables(name: str, value: Any) -> list[Any]:
    return [_convert_table(name, item) for item in (value if isinstance(value, list | tuple) else [value])]


def _convert_table(name: str, value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return Path(value).expanduser()
    if is_anndata(value):
        return value
    import pandas as pd

    if isinstance(value, pd.Series):
        return value.to_frame()
    if not isinstance(value, pd.DataFrame):
        raise InputError(
            f"{name} has the type {type(value).__name__}. Give a path, a pandas DataFrame or an AnnData, which name "
            "their samples and features."
        )
    return value
