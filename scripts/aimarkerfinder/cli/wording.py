"""Word messages for the front end: flags and paths on the command line, field labels and dataset names in Galaxy."""

import os
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from aimarkerfinder.cli.field_labels import format_field, get_field_label, is_on_form
from aimarkerfinder.cli.memory import get_address_space_limit
from aimarkerfinder.config import PARAMETERS
from aimarkerfinder.exceptions import OPTION_PATTERN, InputError, render_options

POSITIONAL_OPTIONS = ("table", "cohort", "model")
# The fields that the forms of run and prepare show only for one choice of "Outcome", by the option that it requires.
OUTCOME_FIELDS = {
    "time_column": ("time_column", "event_column", "event_value", "start_column", "time_unit", "horizon"),
    "outcome_column": ("outcome_column",),
    "class_column": ("class_column", "classes", "positive_class", "prevalence"),
}


def is_galaxy_job() -> bool:
    """Return whether Galaxy started this process."""
    return "GALAXY_SLOTS" in os.environ


def format_flag(name: str) -> str:
    """Return the flag of the option `name`."""
    return "--" + name.replace("_", "-")


def format_option(options: Namespace, name: str) -> str:
    """Return the option `name` as the user sees it: as a flag or, in Galaxy, as a quoted field label."""
    if not is_galaxy_job():
        return name.upper() if name in POSITIONAL_OPTIONS else format_flag(name)
    from aimarkerfinder.api.inputs import READER_FIELDS

    is_of_prepare = name in READER_FIELDS and name not in PARAMETERS and name not in options
    return format_field(options.command, name) + " in the tool prepare" * is_of_prepare


def format_error(error: InputError | OSError, options: Namespace) -> str:
    """Return the message for `error`. Galaxy's history shows only three short lines, so there the fields come first."""
    if isinstance(error, InputError):
        message = render_options(error.template, partial(format_option, options))
    else:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    if not is_galaxy_job():
        return f"aimarkerfinder {options.command}: {message}"
    if isinstance(error, InputError) and (names := _find_fields_to_change(error, options)):
        message = f"Check {' and '.join(format_option(options, name) for name in names)}. {message}"
    for option, value in vars(options).items():
        for path in value if isinstance(value, list) else [value]:
            if isinstance(path, Path) and len(path.parts) > 1:
                # The wrappers link the user's files under their dataset names; other inputs keep Galaxy's own paths.
                message = message.replace(str(path), get_field_label(option) if path.is_absolute() else path.name)
    return message


def format_memory_error(options: Namespace) -> str:
    """Return the message for a failed allocation, or for a worker process that was killed."""
    limit = get_address_space_limit()
    message = "ran out of memory" + (f" (ulimit -v allows {limit / 2**20:,.0f} MB of address space)" if limit else "")
    if is_galaxy_job():
        return f"The job {message}. Ask the administrator for more memory, or use a smaller table."
    fewer_threads = " or fewer --threads" if getattr(options, "threads", 1) > 1 else ""
    return (
        f"aimarkerfinder {options.command}: the job {message}. Give it more memory{fewer_threads}, or a smaller table."
    )


def format_missing_library(error: ModuleNotFoundError) -> str:
    """Return the message for a library that is not installed."""
    return f"aimarkerfinder: this job needs the module '{error.name}', which {sys.executable} lacks. Have it installed."


def _find_fields_to_change(error: InputError, options: Namespace) -> list[str]:
    """Return the field that must change: one for each open question, or else one for the whole message."""
    option_lists = [[item.setting, *OPTION_PATTERN.findall(item.text)] for item in getattr(error, "questions", ())]
    fields = (_choose_field(names, options) for names in option_lists or [OPTION_PATTERN.findall(error.template)])
    return list(dict.fromkeys(filter(None, fields)))


def _choose_field(names: list[str], options: Namespace) -> str:
    """Return the first of the options `names` that the form shows; else the choice that would show one; else ""."""
    names = [name for name in names if name in options and is_on_form(options.command, name)]
    if names and options.command in ("run", "prepare"):
        chosen = next((option for option in OUTCOME_FIELDS if getattr(options, option)), "class_column")
        hidden = {name for option, fields in OUTCOME_FIELDS.items() if option != chosen for name in fields}
        return next((name for name in names if name not in hidden), "outcome")
    return next(iter(names), "")
