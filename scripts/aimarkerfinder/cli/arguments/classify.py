"""Arguments of the classify command."""

from argparse import ArgumentParser
from pathlib import Path

from aimarkerfinder.cli.arguments.common import (
    add_description,
    add_inputs,
    add_name_list,
    add_outputs,
    add_resources,
    add_settings,
)


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_inputs(parser, "cohort")
    markers = parser.add_mutually_exclusive_group(required=True)
    markers.add_argument("--panel", type=Path, metavar="FILE", help="the panel, from select")
    add_name_list(markers, "--features", "your own features")
    markers.add_argument("--feature-list", type=Path, metavar="FILE", help="your own features, one on each line")
    add_outputs(parser, "the model (JSON)", formula="the formula as text", rules="the tree's rules as text")
    add_description(parser)
    add_resources(parser)
    add_settings(parser, "classify", "augment")
