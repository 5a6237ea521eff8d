"""Word messages for the front end: flags and paths on the command line, field labels and dataset names in Galaxy."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from aimarkerfinder.exceptions import OPTION_PATTERN, InputError, render_options

# The labels in tools/*.xml that are not the option's name with spaces and a capital.
FIELD_LABELS = {
    "annotations": "Feature annotations",
    "attention_cut": "Selection",
    "baselines": "Compare with",
    "blank_ratio": "Minimum ratio to the blanks",
    "chosen_elsewhere": "Features were chosen on other samples",
    "classes": "Classes to compare",
    "classifier": "Predict with",
    "cohort": "Cohort table",
    "decimal": "Decimal mark",
    "description": "Description of the cohort",
    "drop_unmatched": "Leave out unmatched samples",
    "event_value": "Value that means an event",
    "exclude": "Leave out",
    "feature_column": "Feature name column",
    "feature_list": "List of features",
    "fill": "A missing value means",
    "hold_out": "Test on",
    "include": "Always include",
    "kind": "Kind of data",
    "least_detected": "Minimum detection rate",
    "least_rows": "Minimum number of noisy rows",
    "least_score": "Paper's rounds: minimum score",
    "log": "Take logarithms",
    "normalise": "Normalisation",
    "pairing": "Paired samples",
    "panel_rule": "Panel size rule",
    "panel_size": "Most markers",
    "permutations": "Shuffles",
    "positive_class": "Class to detect",
    "preset": "Method",
    "qc_variation": "Maximum CV in the QC samples (%)",
    "rank": "Taxonomic rank",
    "reference": "Reference samples",
    "rounds": "Paper's rounds: maximum number",
    "sample_column": "Sample name column",
    "samples": "Sample sheet",
    "samples_in": "Samples are in",
    "samples_worksheet": "Worksheet with the samples",
    "seed": "Random seed",
    "worksheet": "Worksheet with the measurements",
    "zeros": "A zero means",
}


def is_galaxy_job() -> bool:
    """Return whether Galaxy started this process."""
    return "GALAXY_SLOTS" in os.environ


def format_flag(name: str) -> str:
    """Return the flag of the option `name`."""
    return "--" + name.replace("_", "-")


def get_field_label(name: str) -> str:
    """Return the label of the option `name` in Galaxy's forms."""
    return FIELD_LABELS.get(name, name.replace("_", " ").capitalize())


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
