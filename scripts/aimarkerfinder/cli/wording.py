"""Word messages for the front end: flags and paths on the command line, field labels and dataset names in Galaxy."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from aimarkerfinder.cli.field_labels import get_field_label
from aimarkerfinder.exceptions import OPTION_PATTERN, InputError, render_options


def is_galaxy_job() -> bool:
    """Return whether Galaxy started this process."""
    return "GALAXY_SLOTS" in os.environ


def format_flag(name: str) -> str:
    """Return the flag of the option `name`."""
    return "--" + name.replace("_", "-")


def word_options(message: str) -> str:
    """Replace the option placeholders in `message` with flags or, in Galaxy, with quoted field labels."""
    return render_options(message, (lambda name: f'"{get_field_label(name)}"') if is_galaxy_job() else format_flag)


def format_error(error: InputError | OSError, options: Namespace) -> str:
    """Return the message for `error`. Galaxy's history shows only three short lines, so there the field comes first."""
    if isinstance(error, InputError):
        message = word_options(error.template)
    else:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    if not is_galaxy_job():
        return f"aimarkerfinder {options.command}: {message}"
    if isinstance(error, InputError) and (first_option := OPTION_PATTERN.search(error.template)):
        message = f"Check {word_options(first_option[0])}. {message}"
    for option, value in vars(options).items():
        for path in value if isinstance(value, list) else [value]:
            if isinstance(path, Path) and len(path.parts) > 1:
                # The wrappers link the user's files under their dataset names; other inputs keep Galaxy's own paths.
                message = message.replace(str(path), get_field_label(option) if path.is_absolute() else path.name)
    return message


def format_missing_library(error: ModuleNotFoundError) -> str:
    """Return the message for a library that is not installed."""
    return f"aimarkerfinder: this job needs the module '{error.name}', which {sys.executable} lacks. Have it installed."
