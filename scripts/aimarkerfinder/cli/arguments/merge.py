"""Arguments of the merge command."""

from argparse import ArgumentParser
from pathlib import Path

from aimarkerfinder.cli.arguments.common import add_description, add_inputs, add_outputs
from aimarkerfinder.cli.arguments.validate import VALIDATION_OUTPUTS


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_inputs(parser, "cohort", "model")
    parser.add_argument("parts", type=Path, nargs="+", metavar="PART", help="from validate --part")
    add_outputs(parser, "the validation (JSON)", **VALIDATION_OUTPUTS)
    add_description(parser)
