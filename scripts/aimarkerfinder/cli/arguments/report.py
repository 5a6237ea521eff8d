"""Arguments of the report command."""

from argparse import ArgumentParser
from pathlib import Path

from aimarkerfinder.cli.arguments.common import add_description, add_inputs, add_output_directory, add_threads


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_inputs(parser, "cohort", "model")
    add_output_directory(parser)
    parser.add_argument("--validation", type=Path, metavar="FILE", help="from validate or merge")
    parser.add_argument("--autoencoder", type=Path, metavar="FILE", help="from train")
    add_description(parser)
    add_threads(parser)
