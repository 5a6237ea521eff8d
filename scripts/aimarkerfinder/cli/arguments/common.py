"""Arguments that several commands share. Those of the method come from `config`."""

import argparse
import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aimarkerfinder.cli.wording import format_flag
from aimarkerfinder.config import PARAMETERS, PRESETS, STEP_BY_PARAMETER
from aimarkerfinder.config.resources import DEVICES

ArgumentGroup = argparse._ActionsContainer
MAX_DEFAULT_THREADS = 8
METAVARS = {int: "N", float: "X", str: "NAME"}
INPUT_HELP = {
    "cohort": "the cohort table, from prepare",
    "training_set": "from augment",
    "autoencoder": "from train",
    "model": "from classify or run",
}
# The help's section for the settings of each step, in its order.
SETTING_SECTIONS = {
    "augment": "preprocessing (augment step)",
    "select": "selection (select step)",
    "classify": "models (classify step)",
    "validate": "validation (validate step)",
    "kan": "Kolmogorov-Arnold network, KAN (classify step)",
    "train": "autoencoders (train step)",
}
SCORE_OUTPUTS = {"performance": "each metric with its interval", "confusion": "the confusion matrix"}


def add_inputs(parser: ArgumentParser, *names: str) -> None:
    """Add a positional argument for each of the earlier steps' files in `names`."""
    for name in names:
        parser.add_argument(name, type=Path, metavar=name.upper(), help=INPUT_HELP[name])


def add_outputs(parser: ArgumentParser, main_output: str, **optional_outputs: str) -> None:
    """Add --out, and a flag for each optional file. The values are help texts."""
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help=main_output)
    parser.set_defaults(output_names=("out", *optional_outputs))
    for name, meaning in optional_outputs.items():
        parser.add_argument(format_flag(name), type=Path, metavar="FILE", help=f"also write {meaning}")


def add_output_directory(parser: ArgumentGroup) -> None:
    """Add --out for a directory, and --overwrite."""
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="directory for the results")
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files that no earlier run wrote, or that were changed"
    )


def add_name_list(parser: ArgumentGroup, flag: str, meaning: str) -> None:
    """Add a repeatable flag that takes several names."""
    parser.add_argument(flag, nargs="+", action="extend", default=[], metavar="NAME", help=meaning)


def add_description(parser: ArgumentParser) -> None:
    """Add --description."""
    parser.add_argument(
        "--description", type=Path, metavar="FILE", help="from prepare: annotations, and how the table was read"
    )


def add_threads(parser: ArgumentGroup) -> None:
    """Add --threads."""
    core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    parser.add_argument(
        "--threads",
        type=_parse_count,
        default=min(core_count, MAX_DEFAULT_THREADS),
        metavar="N",
        help="maximum number of cores; results don't depend on it (default here: %(default)s)",
    )


def add_resources(parser: ArgumentGroup) -> None:
    """Add --threads and --device."""
    add_threads(parser)
    parser.add_argument(
        "--device", choices=DEVICES, default="auto", help="where the networks train (default: %(default)s)"
    )


def add_settings(parser: ArgumentParser, *steps: str) -> None:
    """Add --preset and the settings of `steps`. One that is not given takes the preset's or the input file's value."""
    parser.add_argument_group("method").add_argument(
        "--preset", choices=PRESETS, help="our method or the paper's (default: as in the step before, or else robust)"
    )
    # The help omits a group without arguments.
    groups = {section: parser.add_argument_group(title) for section, title in SETTING_SECTIONS.items()}
    preset_values = [preset.to_dict() for preset in PRESETS.values()]
    for name, parameter in PARAMETERS.items():
        if (step := STEP_BY_PARAMETER[name]) not in steps:
            continue
        group, help_text = groups["kan" if name.startswith("kan_") else step], parameter.help.replace("%", "%%")
        if parameter.value_type is tuple:
            add_name_list(group, format_flag(name), help_text)
            continue
        group.add_argument(
            format_flag(name),
            type=parameter.value_type,
            choices=parameter.choices or None,
            metavar=None if parameter.choices else METAVARS[parameter.value_type],
            help=help_text + _format_defaults(*(values[name] for values in preset_values)),
        )


def _format_defaults(robust: Any, published: Any) -> str:
    if robust != published:
        return f" (default: {robust}; published: {published})"
    return "" if robust == "" else f" (default: {robust})"


def _parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)
