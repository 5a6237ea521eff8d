"""Arguments of the select command."""

from argparse import ArgumentParser

from aimarkerfinder.cli.arguments.common import add_description, add_inputs, add_outputs, add_resources, add_settings


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_inputs(parser, "training_set", "autoencoder")
    add_outputs(
        parser,
        "the panel (JSON)",
        markers="the ranked candidates",
        variable_metadata="the annotations with the scores added, for Workflow4Metabolomics",
        data_matrix="the markers' raw values, for Workflow4Metabolomics",
    )
    add_description(parser)
    add_resources(parser)
    add_settings(parser, "select")
