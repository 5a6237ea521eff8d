"""The formats and containers of this package's modules, in the order of the modules' names."""

import importlib
import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType

from aimarkerfinder.data.decisions import DecisionLog
from aimarkerfinder.exceptions import InputError
from aimarkerfinder.io.readers import formats
from aimarkerfinder.io.readers.cells import TableSource, open_content
from aimarkerfinder.io.readers.formats.base import PLAIN, Container, Format
from aimarkerfinder.io.readers.options import ReaderOptions

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


@cache
def list_formats() -> list[Format]:
    """Return all formats. The first that matches a table applies."""
    return [entry for module in _load_modules() for entry in getattr(module, "FORMATS", ())]


def recognize_format(header: Sequence[str], first_cells: Sequence[str] = ()) -> Format:
    """Return the first format that matches `header` and the `first_cells` of the rows below it, or `PLAIN`."""
    return next((entry for entry in list_formats() if entry.matches_table(header, first_cells)), PLAIN)


def find_container(source: TableSource, options: ReaderOptions, log: DecisionLog) -> Container | None:
    """Return the content of `source` if a module's `read_container` recognizes it, given its first bytes."""
    head = b""
    if isinstance(source, Path):
        with open_content(source) as stream:
            head = stream.read(4096)
    for module in _load_modules():
        if hasattr(module, "read_container") and (container := module.read_container(source, head, options, log)):
            return container
    if head.startswith(HDF5_SIGNATURE):
        raise InputError("this HDF5 file is neither AnnData nor BIOM. Save the table as .h5ad, .biom or text.")
    return None


@contextmanager
def explain_library_errors(name: str) -> Iterator[None]:
    """Raise `InputError` if an optional library is missing, or fails on a file of the format `name`."""
    try:
        yield
    except InputError:
        raise
    except ImportError as error:
        raise InputError(
            f"reading {name} needs the library {error.name}. Install it with: pip install 'aimarkerfinder[hdf5]'"
        ) from None
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(f"this {name} file can't be read ({error}). Export or upload it again.") from error


@cache
def _load_modules() -> list[ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules(formats.__path__))
    return [importlib.import_module(f"{formats.__name__}.{name}") for name in names]
