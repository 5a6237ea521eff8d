"""The parser, with a module per command. Nothing here imports a heavy library."""

from argparse import ArgumentParser
from importlib import import_module

from aimarkerfinder import __version__

COMMANDS = {
    "run": "All steps, from a table to markers and a formula.",
    "prepare": "Read the tables, and write the cohort table.",
    "augment": "Normalise, scale and augment the cohort table.",
    "train": "Train the attention autoencoders.",
    "select": "Select the markers.",
    "classify": "Fit the formula, Kolmogorov-Arnold network (KAN), forest and tree.",
    "validate": "Cross-validate the whole pipeline.",
    "merge": "Join the parts of a validation.",
    "report": "Write the PDF, the HTML page, the workbook and the plots.",
    "predict": "Predict new samples.",
}


def build_parser() -> ArgumentParser:
    """Return the parser of all commands."""
    parser = ArgumentParser(
        prog="aimarkerfinder", description="A few markers and a readable formula from an omics table."
    )
    parser.add_argument("--version", action="version", version=f"aimarkerfinder {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        command.set_defaults(output_names=("out",))
        import_module(f"{__name__}.{name}").add_arguments(command)
    return parser
