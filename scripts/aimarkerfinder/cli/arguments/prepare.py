"""Arguments of the prepare command."""

from argparse import ArgumentParser

from aimarkerfinder.cli.arguments.common import add_name_list, add_outputs
from aimarkerfinder.cli.arguments.reading import add_training_table_options


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_name_list(
        add_training_table_options(parser),
        "--include",
        "columns, such as age, to keep for the augment step's --include",
    )
    add_outputs(
        parser,
        "the cohort table",
        summary="what was read and left out",
        description="the annotations and how the table was read, for later steps",
    )
