"""The formats and containers of this package's modules, in the order of the modules' names."""

import importlib
import pkgutil
from collections.abc import Sequence
from functools import cache
from typing import Any

from aimarkerfinder.io.readers import formats
from aimarkerfinder.io.readers.formats.base import PLAIN, Format

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


@cache
def collect_entries(name: str) -> list[Any]:
    """Return the entries of the sequence `name`, `FORMATS` or `CONTAINER_READERS`, of every module that defines it."""
    names = sorted(module.name for module in pkgutil.iter_modules(formats.__path__))
    modules = (importlib.import_module(f"{formats.__name__}.{module_name}") for module_name in names)
    return [entry for module in modules for entry in getattr(module, name, ())]


def recognize_format(header: Sequence[str], first_cells: Sequence[str] = ()) -> Format:
    """Return the first format that matches `header` and the `first_cells` of the rows below it, or `PLAIN`."""
    return next((entry for entry in collect_entries("FORMATS") if entry.matches_table(header, first_cells)), PLAIN)
