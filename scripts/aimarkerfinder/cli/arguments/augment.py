"""Arguments of the augment command."""

from argparse import ArgumentParser

from aimarkerfinder.cli.arguments.common import add_description, add_inputs, add_outputs, add_settings


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_inputs(parser, "cohort")
    add_outputs(parser, "the training set (safetensors)", noisy_rows="one draw of the balanced, noisy rows, scaled")
    add_description(parser)
    add_settings(parser, "augment")
