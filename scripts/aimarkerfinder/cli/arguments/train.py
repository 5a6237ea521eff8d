"""Arguments of the train command."""

from argparse import ArgumentParser

from aimarkerfinder.cli.arguments.common import add_inputs, add_outputs, add_resources, add_settings


def add_arguments(parser: ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    add_inputs(parser, "training_set")
    add_outputs(
        parser,
        "the autoencoder (safetensors)",
        attention="each feature's attention",
        embeddings="each sample's embedding",
        variance="the explained variance before and after",
        loss="loss by step",
    )
    add_resources(parser)
    add_settings(parser, "train")
