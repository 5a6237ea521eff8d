"""Convert the parsed options to the arguments of the Python interface."""

import os
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from aimarkerfinder.config import PARAMETERS, PRESETS, Resources
from aimarkerfinder.exceptions import InputError, mark_option
from aimarkerfinder.io.readers.options import COLUMN_NUMBER_PATTERN, COLUMN_OPTIONS, ReaderOptions
from aimarkerfinder.utils.formatting import format_names


def get_setting_changes(options: Namespace, first_step: str) -> dict[str, Any]:
    """Return the values of the named preset from `first_step` on, if any, overridden by the single settings."""
    given = {name: value for name, value in vars(options).items() if name in PARAMETERS and value not in (None, [])}
    return (PRESETS[options.preset].to_dict(first_step) if options.preset else {}) | given


def get_memory_limit() -> float:
    """Return the bytes that Galaxy gave the job; infinity if it set no limit."""
    return float(os.environ.get("GALAXY_MEMORY_MB") or "inf") * 2**20


def get_resources(options: Namespace) -> Resources:
    """Return the device, the thread count and the memory limit."""
    return Resources(options.device, options.threads, get_memory_limit())


def get_reading_options(options: Namespace) -> dict[str, Any]:
    """Return the fields of `ReaderOptions`. Galaxy may give a column both by number and by heading."""
    values = {field.name: getattr(options, field.name, None) for field in fields(ReaderOptions)}
    picked_columns = {}
    for option in COLUMN_OPTIONS:
        names = list(dict.fromkeys(filter(None, values[option] or ())))
        numbers = [name for name in names if COLUMN_NUMBER_PATTERN.fullmatch(name)]
        if len(names) == 2 and numbers:
            picked_columns[option] = numbers[0]
            names.remove(numbers[0])
        if len(names) > 1:
            raise InputError(f"{mark_option(option)} names several columns, {format_names(names)}. Give one.")
        values[option] = names[0] if names else None
    return values | {"picked_columns": picked_columns, "memory_limit": get_memory_limit()}


def get_output_paths(options: Namespace) -> dict[str, Path]:
    """Return the requested outputs, by the name of their option."""
    return {name: path for name in options.output_names if (path := getattr(options, name))}


def list_input_paths(options: Namespace) -> list[Path]:
    """Return every path among `options` that is not an output."""
    values = (value for name, value in vars(options).items() if name not in options.output_names)
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if isinstance(item, Path)]
