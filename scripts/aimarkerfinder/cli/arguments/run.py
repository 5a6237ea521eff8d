"""Arguments of the run command."""

from argparse import ArgumentParser, BooleanOptionalAction

from aimarkerfinder.cli.arguments.common import add_output_directory, add_resources, add_settings
from aimarkerfinder.cli.arguments.reading import add_training_table_options
from aimarkerfinder.config import STEPS


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_training_table_options(parser)
    add_output_directory(parser)
    add_resources(parser)
    parser.add_argument(
        "--validate",
        action=BooleanOptionalAction,
        help="measure the held-out performance (default: yes, but for the published preset only with a GPU)",
    )
    parser.add_argument("--no-report", action="store_true", help="write only the tables and the model")
    add_settings(parser, *STEPS)
